package changes

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/forecast/snapshot"
)

// nesting is a nested stack in its parent's planned template.
type nesting struct {
	parent, child *Stack
	resource      *template.Resource
	change        *Change
}

// planChildren adds a stack's nested stacks, each after those whose outputs it uses.
func planChildren(s *Stack) {
	waves, _ := s.After.Waves() // plan has refused a cycle
	for _, resource := range slices.Concat(waves...) {
		if template.IsNested(resource.Type) && s.PresenceOf(resource).Exists {
			child := addChild(s, resource.ID)
			nested := nesting{parent: s, child: child, resource: resource, change: s.Change(resource)}
			nested.plan()
		}
	}
	for _, resource := range s.Leaving(template.StackType, template.ApplicationType) {
		child := addChild(s, resource.ID)
		child.retained = s.Retains(resource)
		child.Unseen = s.MayStillDeclare(resource.ID)
		child.declareHalfDeleted()
		planChildren(child)
	}
}

func addChild(parent *Stack, logicalID string) *Stack {
	var passed map[string]*tree.Node
	if old := parent.Before.Resource(logicalID); old != nil {
		passed = template.NestedParameters(parent.EvalBefore(old.Properties))
	}
	deployed := cmp.Or(parent.Deployed.Children[logicalID], snapshot.Absent())
	if parent.listed(logicalID).Imported != "" {
		deployed.Err = errors.New("it is being imported, and was not read")
	}
	child := parent.App.addStack(parent.Name(logicalID), deployed, passed)
	child.Parent = parent
	child.ReportedAbove = parent.IsUnseenChild()
	parent.Children[logicalID] = child
	return child
}

func (n nesting) plan() {
	app := n.parent.App
	nestedStacks := len(app.Stacks) - 1
	if nestedStacks > template.MaxNestedStacks {
		app.err = fmt.Errorf("%w: there are more than the limit of %d", template.ErrNesting, template.MaxNestedStacks)
	}
	if app.err != nil {
		return
	}
	n.child.Doubt = cmp.Or(n.parent.Doubt, n.parent.PresenceOf(n.resource).Doubt)
	n.child.IsEdited = n.change.Edit.Certain
	n.child.Tags = n.tags()
	n.child.declareHalfDeleted()
	if err := n.planTemplate(); err != nil {
		n.child.Unseen = err.Error()
	}
	planChildren(n.child)
}

// planTemplate gives the child its planned template, or returns why that cannot be known.
func (n nesting) planTemplate() error {
	in, err := n.incoming()
	if errors.Is(err, template.ErrNesting) {
		n.parent.App.err = err
	}
	if err := cmp.Or(n.child.Deployed.Err, err); err != nil {
		return err
	}
	if n.parent.parametersInDoubt && in.changeSet == nil {
		n.child.parametersInDoubt = n.change.Edit.Possible() && n.parent.dependsOnParameter(n.resource.Properties.Get("Parameters"))
	}
	n.child.Refusal = n.child.plan(in)
	if mistake, isMistake := errors.AsType[Mistake](n.child.Refusal); isMistake {
		n.parent.App.err = Mistake{fmt.Errorf("%s: %w", n.child.Path, mistake)}
	}
	return n.child.Refusal
}

// incoming finds the child's planned template, and what its parent passes to it.
func (n nesting) incoming() (incoming, error) {
	in, err := n.locate()
	if err != nil {
		return incoming{}, err
	}
	in.trail, err = n.parent.incoming.trail.Enter(in.source.String())
	if err != nil {
		return incoming{}, err
	}
	in.template, err = n.parent.App.Snapshot.Templates.Get(in.source)
	if err != nil {
		return incoming{}, err
	}
	n.child.OtherCopy = n.differingCopy(in)
	if passed := template.At(n.change.After, "Parameters"); passed.Kind() == tree.Unknown {
		return incoming{}, fmt.Errorf("its Parameters are not known: %s", template.Why(passed))
	}
	in.arguments.Given = n.parameters(in.changeSet)
	in.arguments.Pseudo = n.child.pseudoParameters(template.Fresh.Value("the name of the new stack %s", n.child.Path))
	return in, nil
}

// differingCopy returns a file beside the root that the child's URL ends in, unless one such file is what S3 holds.
func (n nesting) differingCopy(in incoming) string {
	app := n.parent.App
	rootFile := app.Stacks[0].incoming.source.Path
	isOnlyInS3 := in.source.Path == "" && in.source.Object.Bucket != ""
	if rootFile == "" || !isOnlyInS3 {
		return ""
	}
	files, _ := app.Snapshot.Copies.Get(snapshot.Upload{RootFile: rootFile, Object: in.source.Object})
	differing := ""
	for _, file := range files {
		local, err := app.Snapshot.Templates.Get(snapshot.Source{Location: template.Location{Path: file}})
		if err == nil && tree.Equal(local.Root, in.template.Root) {
			return ""
		}
		differing = cmp.Or(differing, file)
	}
	return differing
}

// locate returns where the child's planned template is, and its change set if it has one.
func (n nesting) locate() (incoming, error) {
	listed := n.parent.listed(n.resource.ID)
	if listed.ChangeSet != "" {
		set, err := n.parent.App.Snapshot.ChangeSets.Get(listed.ChangeSet)
		if err != nil {
			return incoming{}, err
		}
		return incoming{source: snapshot.SourceOf(set), changeSet: set}, nil
	}
	// A change set that includes nested stacks leaves out those that do not change.
	wouldBeListed := n.parent.incoming.changeSet != nil && n.parent.incoming.changeSet.IncludesNested
	if wouldBeListed && listed.Action == "" && n.child.Deployed.ID != "" {
		unchanged := &awsclient.ChangeSet{Stack: n.child.Deployed.Stack, IncludesNested: true}
		return incoming{source: snapshot.SourceOf(unchanged), changeSet: unchanged}, nil
	}
	location, err := n.parent.After.Locate(n.resource)
	if err != nil {
		return incoming{}, err
	}
	source, err := n.parent.incoming.source.Child(location)
	return incoming{source: source}, err
}

// parameters returns the texts that the child gets from its parent. own is its change set, or nil.
func (n nesting) parameters(own *awsclient.ChangeSet) map[string]*tree.Node {
	before := template.NestedParameters(n.change.Before)
	given := template.NestedParameters(n.change.After)
	for name, text := range given {
		isUnchanged := !template.Compare(before[name], text).Possible()
		switch {
		case n.parent.MayBeMasked(text):
			given[name] = n.secretParameter(own, name, text)
		case !template.Known(text) && isUnchanged && n.child.deployedTexts[name] != nil:
			given[name] = n.child.deployedTexts[name] // the child shows what its parent cannot
		case slices.Contains(template.Outcomes(text), nil):
			given[name] = template.Doubtful.Value("%s", template.Why(text))
		}
	}
	return given
}

const newSecret = "the change set may give a NoEcho parameter a new value"

// secretParameter settles a text that holds a NoEcho value, which the parent's change set may have changed.
func (n nesting) secretParameter(own *awsclient.ChangeSet, name string, text *tree.Node) *tree.Node {
	if own == nil && n.parent.listed(n.resource.ID).Action != "" {
		return template.Doubtful.Value(newSecret)
	}
	if own == nil {
		return cmp.Or(n.child.deployedTexts[name], text)
	}
	shown, isListed := own.Stack.Parameters[name]
	isHidden := shown == masked || strings.Contains(shown, "{{")
	if !isListed || isHidden {
		return text // the child's change set lists what a new value changes
	}
	return tree.String(shown)
}

func (n nesting) tags() Tags {
	own := ownTags(n.change.After)
	change := n.parent.Tags.Change.Or(template.Compare(ownTags(n.change.Before), own))
	if !change.Possible() {
		return n.child.Tags
	}
	after := map[string]string{}
	maps.Copy(after, n.parent.Tags.After)
	for _, tag := range own.Fields() {
		after[tag.Key] = tag.Value.Text()
	}
	return Tags{change, after}
}

// ownTags returns a nested stack's tags, less those that SAM's transform adds.
func ownTags(properties *tree.Node) *tree.Node {
	return template.NestedTags(properties).Rewrite(func(key string, value *tree.Node) *tree.Node {
		if key == "lambda:createdBy" || strings.HasPrefix(key, "serverlessrepo:") {
			return nil
		}
		return value
	})
}
