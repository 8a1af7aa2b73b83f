package contract_test

import (
	"strconv"
	"testing"

	"github.com/headcount/headcount/pkg/forecast/snapshot"
)

func TestTheProviderHasTheRevisionThatPlanAssumes(t *testing.T) {
	if got := providerTemplate(t).Get("/Outputs.Revision.Value").Text(); got != strconv.Itoa(snapshot.ProviderRevision) {
		t.Errorf("template.yaml has revision %q", got)
	}
}
