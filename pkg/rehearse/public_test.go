package rehearse_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/rehearse"
	"github.com/headcount/headcount/pkg/wire/match"
	"github.com/headcount/headcount/test/testkit"
)

// bareWirings are the ways to protect a template with nothing else said.
var bareWirings = map[string]func(testkit.Template) testkit.Template{
	"wire": testkit.Template.Protected,
	"macro": func(source testkit.Template) testkit.Template {
		root := testkit.Value(string(source))
		transforms := append(root.Get("Transform").Texts(), template.HeadcountTransform)
		return root.With("Transform", tree.Strings(transforms...)).JSON()
	},
}

// switchesOn has the parameters that create a template's other autoscaled service.
var switchesOn = map[string]map[string]string{
	"PRX__Infrastructure__exchange.yml":                       {"RegionMode": "Primary"},
	"PRX__Infrastructure__wordpress.yml":                      {"DeploymentType": "Fargate"},
	"aws-samples__startup-kit-templates__fargate-service.yml": {"RegisterServiceWithAlb": "false"},
}

// knownHarms is all that bare wiring does not prevent.
var knownHarms = map[string][]string{
	// It must start at 0, so it has the attribute, whose old answer a rollback sends again.
	"awslabs__aws-saas-boost__tenant-onboarding-app.yaml": {"ECSService dips in failed deploy"},
}

// releasedByCodeDeploy is autoscaled, and cannot be rehearsed.
const releasedByCodeDeploy = "govuk-one-login__di-account-management-frontend__deploy-template.yaml"

// harms lists what goes wrong, as they are written, with a report's autoscaled services.
func harms(report *rehearse.Report) []string {
	var found []string
	for _, service := range autoscaled(report) {
		for _, result := range service.Results.Column(rehearse.AsWritten) {
			switch {
			case result.Problem != "":
				found = append(found, fmt.Sprintf("%s fails in %s: %s", service.Path(), result.Step, result.Problem))
			case result.Lost:
				found = append(found, service.Path()+" loses in "+result.Step)
			case result.DipSeconds > 0:
				found = append(found, service.Path()+" dips in "+result.Step)
			}
		}
	}
	return found
}

func autoscaled(report *rehearse.Report) []rehearse.Service {
	return slices.DeleteFunc(slices.Clone(report.Services), func(s rehearse.Service) bool { return s.Scaling == nil })
}

func hasTarget(t *testing.T, source []byte) bool {
	t.Helper()
	parsed, err := template.Parse(source)
	if err != nil {
		t.Fatal(err)
	}
	return len(match.Targets(parsed)) > 0
}

// TestBareWiringProtectsPublicTemplates holds the tally in docs/figures.md.
func TestBareWiringProtectsPublicTemplates(t *testing.T) {
	for way, protect := range bareWirings {
		t.Run(way, func(t *testing.T) {
			if way == "wire" {
				testkit.NightlyOnly(t)
			}
			t.Parallel()
			rehearsed := map[string]bool{}
			for name, source := range testkit.PublicTemplates(t) {
				if !hasTarget(t, source) || name == releasedByCodeDeploy {
					continue
				}
				runs := []rehearse.Options{{}}
				if parameters := switchesOn[name]; parameters != nil {
					runs = append(runs, rehearse.Options{Parameters: parameters})
				}
				for _, options := range runs {
					report := run(t, protect(source), options)
					if diff := cmp.Diff(knownHarms[name], harms(report)); diff != "" {
						t.Errorf("%s: %s", name, diff)
					}
					for _, service := range autoscaled(report) {
						rehearsed[name+" "+service.LogicalID] = true
					}
				}
			}
			if len(rehearsed) != 23 {
				t.Errorf("%d autoscaled services were rehearsed: %v", len(rehearsed), rehearsed)
			}
		})
	}
}

func TestBareWiringProtectsAPublicApplication(t *testing.T) {
	application := os.DirFS(testkit.Public(t, "nested/ecs-refarch"))
	for way, protect := range bareWirings {
		dir := t.TempDir()
		if err := os.CopyFS(dir, application); err != nil {
			t.Fatal(err)
		}
		file := filepath.Join(dir, "services/website-service/service.yaml")
		source, _ := open(t, file)
		if err := os.WriteFile(file, protect(source), 0o600); err != nil {
			t.Fatal(err)
		}
		root, options := open(t, filepath.Join(dir, "master.yaml"))
		if report := run(t, root, options); len(autoscaled(report)) != 1 || harms(report) != nil {
			t.Errorf("by %s: %s", way, report)
		}
	}
}

func TestProtectKeepsTheCDKExamplesTasks(t *testing.T) {
	t.Parallel()
	source, options := synthesize(t, string(testkit.Read(t, "template/cdk/app.js")))
	report := expectLines(t, source, options, "create | 4 (1) | 2 (1) | 4 (1)", "replacement | 50 | 2 (1) ! | 50", "count edit | 8 | - | 8")
	if len(autoscaled(report)) != 1 || harms(report) != nil {
		t.Error(report)
	}
}
