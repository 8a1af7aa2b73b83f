package plan_test

import (
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

func TestAnAccountThatIsNotBootstrappedIsToldSo(t *testing.T) {
	for name, remedy := range map[string]string{
		"/cdk-bootstrap/hnb659fds/version": "; run cdk bootstrap for this account and region",
		"/cdk-bootstrap/team-a/version":    "; run cdk bootstrap --qualifier team-a for this account and region",
		"/shop/cdk-bootstrap/version":      "; create it, or give the parameter another name",
	} {
		a := testkit.NewAccount(t, sandbox.Options{})
		deploy := plan.Deploy{Template: leftOut.With("/Parameters.BootstrapVersion = {Type: 'AWS::SSM::Parameter::Value<String>', Default: " + name + "}")}
		if p := forecast(t, a, deploy); !fails(p) || !strings.Contains(messages(p), remedy) {
			t.Errorf("without %s: %s", name, messages(p))
		}
		a.SetSSMValue(name, "30")
		if p := forecast(t, a, deploy); fails(p) {
			t.Errorf("with %s: %s", name, messages(p))
		}
	}
}
