package sandbox_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	cfn "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

// deep has the shop two levels down, with its count passed down and its name passed up.
var deep = files{
	"root.yaml": testkit.Template(`Transform: AWS::Serverless-2016-10-31
Resources:
  App: {Type: AWS::Serverless::Application, Properties: {Location: app/app.yaml, Parameters: {Count: 7}, Tags: {team: a}}}
  Last: {Type: AWS::SQS::Queue, DependsOn: App}
Outputs:
  Name: {Value: !GetAtt App.Outputs.Name}
`),
	"app/app.yaml": testkit.Template(`Parameters: {Count: {Type: Number}}
Resources:
  Api: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: ../api.yaml, Parameters: {Count: !Ref Count}}}
Outputs:
  Name: {Value: !Sub "${Api.Outputs.Name}"}
`),
	"api.yaml": shop.With("/Parameters.Count.Type = Number", "Web.DesiredCount = !Ref Count", "/Outputs.Name.Value = !GetAtt Web.Name"),
}

// siblings has the service in one child, and its target in another.
var siblings = files{
	"root.yaml": testkit.Template(`Resources:
  App: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: app.yaml}}
  Scaling: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: scaling.yaml, Parameters: {Name: !GetAtt App.Outputs.Name}}}
  Last: {Type: AWS::SQS::Queue, DependsOn: Scaling}
`),
	"app.yaml":     shop.With("Scaling =", "/Outputs.Name.Value = !GetAtt Web.Name"),
	"scaling.yaml": shop.With("Cluster =", "Task =", "Web =", "/Parameters.Name.Type = String", "Scaling.ResourceId = !Sub service/prod/${Name}"),
}

func (a account) childID(path string) string {
	child, _ := a.Resource(testkit.Stack, path)
	return child.PhysicalID
}

func TestValuesPassDownAndUp(t *testing.T) {
	a := newAccount(t, sandbox.Options{})
	d := deep.deployment()
	d.Tags = map[string]string{"env": "prod"}
	a.succeeds(d)
	a.Expect("App/Api/Web", 7)
	root := a.stack(testkit.Stack)
	expect(t, *root.Outputs[0].OutputValue, a.Get("App/Api/Web").Name)

	api := a.stack(a.childID("App/Api"))
	expect(t, []string{*api.ParentId, *api.RootId}, []string{a.childID("App"), *root.StackId})
	expect(t, []string{*api.Tags[0].Key, *api.Tags[1].Key}, []string{"env", "team"})
	target, _ := a.Target(a.Get("App/Api/Web"))
	expect(t, target, "App/Api/Scaling")

	expect(t, a.succeeds(d).Updated, nil)
	d.Tags = map[string]string{}
	expect(t, a.succeeds(d).Updated, []string{"App/Api/Web"})
}

func TestAParentsRollbackReachesChildrenThatHadFinished(t *testing.T) {
	a := newAccount(t, sandbox.Options{})
	a.succeeds(deep.deployment())
	before := a.Get("App/Api/Web")
	d := deep.with("api.yaml", deep["api.yaml"].With("Web.ServiceName = next")).deployment()
	d.FailAt = "Last"
	a.RollsBack(d)

	expect(t, a.Get("App/Api/Web").History, before.History)
	expect(t, *a.stack(testkit.Stack).Outputs[0].OutputValue, before.Name)
	api := *a.stack(a.childID("App/Api")).StackName
	expectOrder(t, a.steps(api), "Web UPDATE_COMPLETE", api+" UPDATE_COMPLETE_CLEANUP_IN_PROGRESS", api+" UPDATE_ROLLBACK_IN_PROGRESS",
		api+" UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS", "Web DELETE_COMPLETE", api+" UPDATE_ROLLBACK_COMPLETE")
}

func TestChildrenGoWithTheirParent(t *testing.T) {
	a := newAccount(t, sandbox.Options{})
	failed := a.Try(deep.with("api.yaml", deep["api.yaml"].Broken()).deployment())
	expect(t, []string{failed.Status, failed.FailedAt}, []string{"ROLLBACK_COMPLETE", "App/Api/Web"})
	expect(t, len(must(a.stacks.ListStacks(ctx, &cloudformation.ListStacksInput{})).StackSummaries), 2)
}

func TestChildFromS3(t *testing.T) {
	a := newAccount(t, sandbox.Options{})
	root := testkit.Template("Resources: {App: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: 'https://b.s3.amazonaws.com/app.yaml'}}}")
	a.succeeds(sandbox.Deployment{Stack: "opaque", Template: root})
	_, found := a.Service("opaque", "App/Web")
	expect(t, found, false)

	a.PutObject("b", "app.yaml", shop)
	a.Succeeds(root)
	a.Expect("App/Web", 4)
}

func TestEndlessNestingIsRefused(t *testing.T) {
	holds := func(path string) string {
		return fmt.Sprintf("{Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: %s}}", path)
	}
	for reason, child := range map[string]string{
		"cycle":          "Resources: {A: " + holds("a.yaml") + "}",
		"deeper":         "Resources: {A: " + holds("down/a.yaml") + "}",
		"more than 2000": "Resources: {A: " + holds("left/a.yaml") + ", B: " + holds("right/a.yaml") + "}",
	} {
		everyFile := func(string) ([]byte, error) { return []byte(child), nil }
		result := newAccount(t, sandbox.Options{}).Try(sandbox.Deployment{Template: []byte(child), Files: everyFile})
		expectText(t, result.Reason, reason)
	}
}

func TestBothWiringsKeepTheirCountsInAChild(t *testing.T) {
	for _, layout := range []struct {
		name    string
		files   files
		file    string
		service string
	}{
		{name: "target beside it", files: deep, file: "api.yaml", service: "App/Api/Web"},
		{name: "target in a sibling", files: siblings, file: "app.yaml", service: "App/Web"},
	} {
		for _, wiring := range []string{"Attribute", "Handoff"} {
			t.Run(layout.name+"/"+wiring, func(t *testing.T) {
				wired := layout.files[layout.file].With("Web/Metadata.Headcount = {OnReplacement: Live, Wiring: " + wiring + "}").ByMacro()
				deployment := func(child testkit.Template) sandbox.Deployment {
					return layout.files.with(layout.file, child).deployment()
				}
				a := newAccount(t, sandbox.Options{})
				a.succeeds(deployment(wired))
				scale := func(count int) {
					a.Scale(a.Get(layout.service), count)
					a.Sleep(time.Minute)
				}

				scale(50)
				a.succeeds(deployment(wired.Image("shop:2")))
				a.Expect(layout.service, 50)

				scale(60)
				a.RollsBack(deployment(wired.Broken()))
				a.Expect(layout.service, 60)

				for count, child := range []testkit.Template{wired.Image("shop:3"), wired.With("Web.ServiceName = next")} {
					scale(70 + count)
					failsAfterTheChild := deployment(child)
					failsAfterTheChild.FailAt = "Last"
					a.RollsBack(failsAfterTheChild)
					a.Expect(layout.service, 70+count)
				}

				scale(80)
				a.succeeds(deployment(wired.With("Web.ServiceName = last")))
				a.Expect(layout.service, 80)
				_, _, hasTarget := a.Range(a.Get(layout.service))
				expect(t, hasTarget, true)
			})
		}
	}
}

// changes returns a change set, and its changes by logical id.
func (a account) changes(id string) (*cloudformation.DescribeChangeSetOutput, map[string]cfn.ResourceChange) {
	var last *cloudformation.DescribeChangeSetOutput
	changes := map[string]cfn.ResourceChange{}
	for pages := cloudformation.NewDescribeChangeSetPaginator(a.stacks, &cloudformation.DescribeChangeSetInput{ChangeSetName: &id}); pages.HasMorePages(); {
		last = must(pages.NextPage(ctx))
		for _, change := range last.Changes {
			changes[*change.ResourceChange.LogicalResourceId] = *change.ResourceChange
		}
	}
	return last, changes
}

func TestNestedChangeSets(t *testing.T) {
	a := newAccount(t, sandbox.Options{PageSize: 1})
	a.succeeds(siblings.deployment())
	d := siblings.with("app.yaml", siblings["app.yaml"].With("Web.ServiceName = next", "Queue/Type = AWS::SQS::Queue")).deployment()
	d.Tags = map[string]string{"k": "v"}
	id := must(a.CreateChangeSet(sandbox.ChangeSet{Name: "next", Deployment: d, IncludeNestedStacks: true}))

	root, changes := a.changes(id)
	expect(t, []string{string(root.Status), *root.StackName, *root.Tags[0].Key}, []string{"CREATE_COMPLETE", testkit.Stack, "k"})
	app, appChanges := a.changes(*changes["App"].ChangeSetId)
	expect(t, []string{*app.StackId, *app.ParentChangeSetId}, []string{a.childID("App"), id})
	expect(t, appChanges["Web"].Replacement, "True")
	expect(t, appChanges["Queue"].Action, "Add")
	expectText(t, *must(a.stacks.GetTemplate(ctx, &cloudformation.GetTemplateInput{ChangeSetName: app.ChangeSetId})).TemplateBody, "ServiceName: next")
	scaling, _ := a.changes(*changes["Scaling"].ChangeSetId)
	expect(t, *scaling.Parameters[0].ParameterValue, "{{changeSet:KNOWN_AFTER_APPLY}}")
	expect(t, slices.Contains(a.steps(testkit.Stack), "shop UPDATE_IN_PROGRESS"), false)
}

func TestChangeSetOfANewStackAndOfNoChange(t *testing.T) {
	a := newAccount(t, sandbox.Options{})
	d := sandbox.Deployment{Stack: testkit.Stack, Template: shop}
	must(a.CreateChangeSet(sandbox.ChangeSet{Name: "first", Deployment: d}))
	expect(t, a.stack(testkit.Stack).StackStatus, "REVIEW_IN_PROGRESS")
	expect(t, a.succeeds(d).Status, "CREATE_COMPLETE")

	must(a.CreateChangeSet(sandbox.ChangeSet{Name: "same", Deployment: d}))
	same := must(a.stacks.DescribeChangeSet(ctx, &cloudformation.DescribeChangeSetInput{StackName: &d.Stack, ChangeSetName: new("same")}))
	expectText(t, string(same.Status)+" "+*same.StatusReason, "FAILED The submitted information didn't contain changes")
	_, err := a.stacks.DescribeChangeSet(ctx, &cloudformation.DescribeChangeSetInput{StackName: &d.Stack, ChangeSetName: new("other")})
	expect(t, code(err), "ChangeSetNotFound")
}
