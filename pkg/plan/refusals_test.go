package plan_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/cfn/cdkout"
	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

var (
	exportingName = leftOut.With("/Outputs.Name = {Value: !GetAtt Web.Name, Export: {Name: web}}", "/Conditions.Never = !Equals [a, b]")
	importingName = testkit.Template("Resources: {Alarm: {Type: AWS::SQS::Queue, Properties: {Tags: [{Key: of, Value: !ImportValue web}]}}}")
	notImporting  = importingName.With("Alarm.Tags =")
)

func importedBy(stacks ...string) func(*testkit.Account) {
	return func(a *testkit.Account) {
		for _, stack := range stacks {
			a.Try(sandbox.Deployment{Stack: stack, Template: importingName})
		}
	}
}

func TestAnExportThatIsInUseCannotChange(t *testing.T) {
	const (
		refused = "Web none 100>100; will-fail"
		quiet   = "Web none 100>100"
	)
	watched := importedBy("alarms")
	wired := exportingName.Protected()
	replaced := exportingName.With(newName).Protected()
	freed := func(a *testkit.Account) {
		watched(a)
		a.Try(sandbox.Deployment{Stack: "alarms", Template: notImporting})
	}
	hidden := func(a *testkit.Account) {
		watched(a)
		a.Fail("cloudformation:ListImports", sandbox.Deny)
	}
	pair := parent.With("Alarms = "+holding("alarms"), "Alarms/DependsOn = App")
	dropped := exportingName.With("/Outputs =")
	scenarios := map[string]scenario{
		"a replacement":          {before: wired, after: replaced, then: watched, want: "Web replace 100>100; will-fail", words: "take that import out of alarms"},
		"a rename":               {before: wired, after: exportingName.Renamed("Web", "Site").Protected(), then: watched, want: "Site create ?>100; Web delete 100>0; will-fail"},
		"by change set":          {before: wired, after: replaced, then: watched, changeSet: true, want: "Web replace 100>100; will-fail"},
		"the remedy":             {before: wired, after: replaced, then: freed, want: "Web replace 100>100"},
		"nobody imports it":      {before: wired, after: replaced, want: "Web replace 100>100"},
		"importers out of sight": {before: wired, after: replaced, then: hidden, want: "Web replace 100>100; will-fail?", words: "cloudformation:ListImports"},
		"an update in place":     {after: exportingName.With(newImage), then: hidden, want: "Web update 100>100"},
		"it goes":                {after: dropped, then: importedBy("a", "b", "c"), want: refused, words: "a and b and c"},
		"it gets another name":   {after: exportingName.With("/Outputs.Name.Export.Name = site"), then: watched, want: refused},
		"it is switched off":     {after: exportingName.With("/Outputs.Name.Condition = Never"), then: watched, want: refused},
		"its output is renamed":  {after: dropped.With("/Outputs.Other = {Value: !Sub '${Web.Name}', Export: {Name: web}}"), then: watched, want: quiet},
		"in a nested stack": {
			before: parent, after: parent, service: "App/Web", children: children{"app": exportingName}, childrenAfter: children{"app": dropped},
			then: watched, want: "App/Web none 100>100; will-fail",
		},
		"a sibling lets go of it": {
			before: pair, after: pair.With("Alarms/DependsOn =", "App/DependsOn = Alarms"), service: "App/Web", want: "App/Web none 100>100; will-fail?",
			children: children{"app": exportingName, "alarms": importingName}, childrenAfter: children{"app": dropped, "alarms": notImporting},
		},
	}
	for name, s := range scenarios {
		if s.before == nil {
			s.before = exportingName
		}
		t.Run(name, s.run)
	}
}

func TestAnAppFreesAnExportOnlyIfTheImporterGoesFirst(t *testing.T) {
	stack := func(name string, template testkit.Template, after ...*cdkout.Stack) *cdkout.Stack {
		file := filepath.Join(t.TempDir(), name)
		check(os.WriteFile(file, template, 0o600))
		return &cdkout.Stack{Name: name, Path: name, TemplateFile: file, Dependencies: after}
	}
	dropped := exportingName.With("/Outputs =")
	a := testkit.NewAccount(t, sandbox.Options{}).Running(exportingName, 100)
	importedBy("alarms")(a)
	freeing := stack("alarms", notImporting)
	keeping := stack("alarms", importingName)
	for name, c := range map[string]struct {
		stacks []*cdkout.Stack
		want   string
	}{
		"it goes first":               {[]*cdkout.Stack{stack(testkit.Stack, dropped, freeing), freeing}, "Web none 100>100"},
		"first, and it still imports": {[]*cdkout.Stack{stack(testkit.Stack, dropped, keeping), keeping}, "Web none 100>100; will-fail"},
		"nothing orders the two":      {[]*cdkout.Stack{stack(testkit.Stack, dropped), freeing}, "Web none 100>100; will-fail"},
	} {
		if p := plan.RunApp(t.Context(), a.Config(), plan.App{Stacks: c.stacks})[0]; summary(p) != c.want {
			t.Errorf("%s: %s", name, messages(p))
		}
	}
}

func TestAReplacementNeedsRollback(t *testing.T) {
	express := sandbox.Deployment{Express: true}
	withQueue := leftOut.With("Queue = {Type: AWS::SQS::Queue, Properties: {QueueName: a}}").Protected()
	for name, c := range map[string]struct {
		mode    sandbox.Deployment
		edit    string
		refused string
	}{
		"a service":              {express, newName, "Web"},
		"a task definition":      {express, newImage, "Task"},
		"any other resource":     {express, "Queue.QueueName = b", "Queue"},
		"standard, no rollback":  {sandbox.Deployment{DisableRollback: new(true)}, newImage, "Task"},
		"an update in place":     {mode: express, edit: newTag},
		"a new resource":         {mode: express, edit: "Topic/Type = AWS::SNS::Topic"},
		"Express, with rollback": {mode: sandbox.Deployment{Express: true, DisableRollback: new(false)}, edit: newName},
		"standard":               {edit: newName},
	} {
		t.Run(name, func(t *testing.T) {
			a := testkit.NewAccount(t, sandbox.Options{}).Running(withQueue, 100)
			c.mode.Stack = testkit.Stack
			c.mode.Template = withQueue.With(c.edit)
			p := forecast(t, a, plan.Deploy{ChangeSet: createChangeSet(t, a, c.mode)})
			isNamed := strings.Contains(messages(p), "the change set replaces "+c.refused+",")
			if passes(p) != (c.refused == "") || passes(p) == isNamed {
				t.Fatal(messages(p))
			}
			bearOut(t, a, p, c.mode)
		})
	}
}
