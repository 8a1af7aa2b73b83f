package sandbox

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// knownAfterApply is what a change set shows for a value that only the deploy will give.
const knownAfterApply = "{{changeSet:KNOWN_AFTER_APPLY}}"

// ChangeSet asks what a Deployment would change.
type ChangeSet struct {
	Name string
	Deployment
	IncludeNestedStacks bool
	// Import maps the logical id of each resource that is imported to its physical id. Deploy does not model that.
	Import map[string]string
}

type changeSet struct {
	id             string
	name           string
	stack          *stack
	parent         *changeSet
	created        time.Time
	definition     *definition
	includesNested bool
	revertsDrift   bool
	deployment     Deployment
	isUnready      bool // its hook is running
	isExecuting    bool
	imports        map[string]string
	changes        []resourceChangeXML
}

// CreateChangeSet returns the new change set's ARN. A stack that does not exist is left in
// REVIEW_IN_PROGRESS.
func (s *Sandbox) CreateChangeSet(c ChangeSet) (string, error) {
	defer s.lock()()
	st, err := s.stackToDeploy(c.Stack)
	if err != nil {
		return "", err
	}
	if st.changeSets[c.Name] != nil {
		return "", fmt.Errorf("ChangeSet [%s] already exists", c.Name)
	}
	def, err := s.defineRoot(st, c.Deployment)
	if err != nil {
		return "", err
	}
	set := &changeSet{name: c.Name, includesNested: c.IncludeNestedStacks, imports: c.Import, deployment: c.Deployment}
	run := s.newDeploy()
	run.revertsDrift = c.RevertDrift
	if err := run.newOperation(st, def).preview(set); err != nil {
		return "", err
	}
	if err := s.runChangeSetHook(set); err != nil {
		s.forget(set)
		return "", err
	}
	return set.id, nil
}

// ExecuteChangeSet is Deploy, for the change set of that ARN.
func (s *Sandbox) ExecuteChangeSet(arn string) (Result, error) {
	defer s.lock()()
	set := s.changeSets[arn]
	if set == nil {
		return Result{}, fmt.Errorf("there is no change set %s", arn)
	}
	set.isExecuting = true
	defer s.forget(set)
	return s.execute(set.deployment, set)
}

func (s *Sandbox) forget(set *changeSet) {
	delete(set.stack.changeSets, set.name)
	delete(s.changeSets, set.id)
}

// previewWorld is the stack as the change set would leave it, as far as that can be told.
type previewWorld struct {
	world
	unsettled map[string]bool // the resources whose id or attributes may change
}

func (w previewWorld) Lookup(logicalID, attribute string) *tree.Node {
	// A nested stack's output gets a placeholder even if it does not change.
	if w.unsettled[logicalID] || strings.HasPrefix(attribute, "Outputs.") {
		return tree.String(knownAfterApply)
	}
	return w.world.Lookup(logicalID, attribute)
}

// preview lists the operation's changes in a change set.
func (o *operation) preview(set *changeSet) error {
	set.id = o.arn("cloudformation", "changeSet/"+set.name+"/"+o.unique("id"))
	set.stack = o.stack
	set.revertsDrift = o.revertsDrift
	set.definition = o.wanted
	set.created = o.Now()

	w := previewWorld{
		world:     world{o.Sandbox, o.stack, o.wanted},
		unsettled: map[string]bool{},
	}
	scope := template.NewScope(o.wanted.template, o.wanted.binding.Values, w)
	waves, err := o.wanted.template.Waves()
	if err != nil {
		return err
	}
	for _, declared := range slices.Concat(waves...) {
		if scope.Exists(declared).Text() != "true" {
			continue
		}
		if err := o.previewResource(set, w, declared, o.evaluate(scope, declared)); err != nil {
			return fmt.Errorf("%s: %w", declared.ID, err)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(o.before)) {
		if scope.Exists(o.wanted.template.Resource(id)).Text() != "true" {
			set.changes = append(set.changes, o.before[id].changeXML("Remove"))
		}
	}
	o.register(set)
	return nil
}

func (o *operation) previewResource(set *changeSet, w previewWorld, declared *template.Resource, properties *tree.Node) error {
	old := o.before[declared.ID]
	var listed resourceChangeXML
	switch {
	case old == nil:
		listed = (&resource{id: declared.ID, kind: declared.Type}).changeXML("Add")
		if physicalID, isImported := set.imports[declared.ID]; isImported {
			listed.Action = "Import"
			listed.PhysicalResourceID = physicalID
		}
		w.unsettled[declared.ID] = true
	case o.isDue(old, properties, o.wanted.tags):
		h := o.handler(declared.Type)
		_, isCustom := h.(customHandler)
		replaces := h.replaces(old.properties, properties)
		listed = old.changeXML("Modify")
		listed.Replacement = "False"
		if replaces {
			listed.Replacement = "True"
		}
		listed.Details = o.placeholderDetails(declared)
		if o.leavesCountAlone(old) {
			listed.Ignored = []ignoredXML{{Path: "/DesiredCount", Reason: "MANAGED_BY_AWS"}}
		}
		w.unsettled[declared.ID] = replaces || isCustom
	default:
		return nil
	}
	isOpaque := old != nil && old.child == nil
	if template.IsNested(declared.Type) && set.includesNested && !isOpaque {
		child := &changeSet{name: o.unique(set.name + "-" + declared.ID), parent: set, includesNested: true}
		if err := o.previewChild(child, declared.ID, properties); err != nil {
			return err
		}
		listed.ChangeSetID = child.id
		if old != nil && len(child.changes) == 0 && tree.Equal(old.properties, properties) {
			return nil
		}
	}
	set.changes = append(set.changes, listed)
	return nil
}

// placeholderDetails lists each use of a parameter that holds a placeholder as a certain change, as
// CloudFormation does. Any other edit of that resource is listed as possible. The model gives no other details.
func (o *operation) placeholderDetails(declared *template.Resource) []detailXML {
	var details, others []detailXML
	for _, f := range declared.Properties.Fields() {
		others = append(others, detailXML{"Properties", f.Key, "Dynamic", "DirectModification", ""})
		for _, name := range template.References(f.Value) {
			if strings.Contains(o.wanted.binding.Texts[name].Text(), knownAfterApply) {
				details = append(details, detailXML{"Properties", f.Key, "Static", "ParameterReference", name})
			}
		}
	}
	if details == nil {
		return nil
	}
	return append(details, others...)
}

func (o *operation) previewChild(set *changeSet, logicalID string, properties *tree.Node) error {
	st := o.newChild(logicalID)
	if old := o.before[logicalID]; old != nil {
		st = old.child
	}
	def, err := o.defineChild(st, logicalID, properties)
	if err != nil {
		return err
	}
	return o.newOperation(st, def).preview(set)
}

func (s *Sandbox) register(set *changeSet) {
	st := set.stack
	if st.definition == nil {
		st.status = "REVIEW_IN_PROGRESS"
		st.created = s.Now()
		s.stacks.set(st.name, st)
	}
	if st.changeSets == nil {
		st.changeSets = map[string]*changeSet{}
	}
	st.changeSets[set.name] = set
	s.changeSets[set.id] = set
}

func (s *Sandbox) findChangeSet(form url.Values) (*changeSet, *apiError) {
	name := form.Get("ChangeSetName")
	if set := s.changeSets[name]; set != nil {
		return set, nil
	}
	if !form.Has("StackName") {
		return nil, validationError("StackName must be specified if ChangeSetName is not specified as an ARN.")
	}
	st, err := s.namedStack(form)
	if err != nil {
		return nil, err
	}
	if st.changeSets[name] == nil {
		return nil, &apiError{http.StatusNotFound, "ChangeSetNotFound", "ChangeSet [" + name + "] does not exist"}
	}
	return st.changeSets[name], nil
}

func (s *Sandbox) describeChangeSet(form url.Values) (queryResult, *apiError) {
	set, err := s.findChangeSet(form)
	if err != nil {
		return queryResult{}, err
	}
	described := &changeSetXML{
		ChangeSetID:         set.id,
		ChangeSetName:       set.name,
		StackName:           set.stack.name,
		CreationTime:        timestamp(set.created),
		Status:              "CREATE_COMPLETE",
		ExecutionStatus:     "AVAILABLE",
		IncludeNestedStacks: set.includesNested,
		Parameters:          set.definition.parametersXML(),
		Tags:                set.definition.tagsXML(),
	}
	described.DeploymentConfig = &deploymentConfigXML{Mode: "STANDARD", DisableRollback: set.deployment.DisableRollback}
	if set.deployment.Express {
		described.DeploymentConfig.Mode = "EXPRESS"
	}
	if set.revertsDrift {
		described.DeploymentMode = "REVERT_DRIFT"
	}
	if set.parent != nil {
		described.ExecutionStatus = "UNAVAILABLE" // only its root can be executed
		described.ParentChangeSetID = set.parent.id
		described.RootChangeSetID = set.root().id
	}
	if len(set.changes) == 0 {
		described.Status = "FAILED"
		described.ExecutionStatus = "UNAVAILABLE"
		described.StatusReason = "The submitted information didn't contain changes. Submit different information to create a change set."
	}
	if set.isExecuting {
		described.ExecutionStatus = "EXECUTE_IN_PROGRESS"
	}
	if set.isUnready {
		described.Status = "CREATE_IN_PROGRESS"
		described.ExecutionStatus = "UNAVAILABLE"
		return queryResult{StackID: set.stack.id, changeSetXML: described}, nil
	}
	changes, next := page(set.changes, form.Get("NextToken"), s.options.PageSize)
	for _, listed := range changes {
		described.Changes = append(described.Changes, changeXML{Type: "Resource", ResourceChange: listed})
	}
	return queryResult{StackID: set.stack.id, changeSetXML: described, NextToken: next}, nil
}

func (set *changeSet) root() *changeSet {
	if set.parent == nil {
		return set
	}
	return set.parent.root()
}
