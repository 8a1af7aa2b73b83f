package rehearse_test

import (
	"testing"

	"github.com/headcount/headcount/pkg/rehearse"
	"github.com/headcount/headcount/test/testkit"
)

func TestEveryReferenceFollowsARename(t *testing.T) {
	for name, edits := range map[string][]string{
		"Fn::Sub with variables": {"Scaling.ResourceId = !Sub ['service/${C}/${Web.Name}', {C: !Ref Cluster}]"},
		"a variable of its name": {"Scaling.ResourceId = !Sub ['service/${Cluster}/${Web}', {Web: !GetAtt Web.Name}]"},
		"Fn::GetAtt as a list":   {"Scaling.ResourceId = !Join [/, [service, !Ref Cluster, {'Fn::GetAtt': [Web, Name]}]]"},
		"Fn::Sub of the task":    {"Web.TaskDefinition = !Sub '${Task}'"},
		"DependsOn and a name":   {"Web.ServiceName = web", "Scaling.ResourceId = service/prod/web", "Scaling/DependsOn = Web", "Web/DependsOn = [Task]"},
		"Service Connect":        {"Web.ServiceConnectConfiguration = {Enabled: true, Services: [{PortName: http}]}"},
	} {
		t.Run(name, func(t *testing.T) {
			expectLines(t, testkit.Shop.With(edits...), rehearse.Options{}, "rename | 4 ! | 2 (1) ! | 100")
		})
	}
}

func TestWiringInTheFileFollowsARename(t *testing.T) {
	for _, wiring := range []string{"Attribute", "Handoff"} {
		wired := testkit.Shop.With("Web/Metadata.Headcount = {OnReplacement: Live, Wiring: " + wiring + "}").Wired()
		expectLines(t, wired, rehearse.Options{}, "rename | 100 | 2 (1) ! | 100")
	}
}

func TestARenameThatNoSettingSurvivesIsNamed(t *testing.T) {
	// An empty list turns the search for the predecessor off.
	expectLines(t, protected.With("Web/Metadata.Headcount.PreviousLogicalIds = []"), rehearse.Options{},
		"rename | 4 ! | 2 (1) ! | 4 !",
		webShrinks,
		"To protect Web, when you rename it, set PreviousLogicalIds: [Web] in the service's Metadata.Headcount.")
	expectConclusion(t, protected.With("Web/Metadata.Headcount.PreviousLogicalIds = [Web]"), webKeeps, nextPlan)
}
