package audit_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/audit"
	"github.com/headcount/headcount/pkg/sandbox"
)

func TestAKeyInTheWrongCaseIsReported(t *testing.T) {
	e := newEstate(t, sandbox.Options{})
	e.running("shop", leftOut.With("Web/Metadata.headcount = {}"), 50)
	if report := fmt.Sprintf("%+v", e.audit(t, audit.Options{})); !strings.Contains(report, "spell it Headcount") {
		t.Error(report)
	}
}
