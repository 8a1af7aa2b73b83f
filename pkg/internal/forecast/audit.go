package forecast

import (
	"cmp"
	"slices"

	"github.com/headcount/headcount/pkg/internal/live"
	"github.com/headcount/headcount/pkg/internal/snapshot"
	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
	"github.com/headcount/headcount/pkg/internal/wiring"
)

// auditKinds are the findings that hold whatever else the next deploy changes.
var auditKinds = []kind{countReset, possibleReset, willFail, staleCopy, notExamined, fixedCount, noRefresh}

var auditChecks = []func(*row) []Finding{checkReset, checkStaleCopy, checkFixedCount, checkGoneService, checkNoRefresh}

// AuditCodes returns the code of every finding that Audit can give.
func AuditCodes() []string { return codesOf(auditKinds) }

// Audit forecasts a deploy of the deployed templates that gives every service a new task definition.
func Audit(snap *snapshot.Snapshot) (Result, error) {
	if snap.Root.Err != nil {
		return Result{}, snap.Root.Err
	}
	a := newApplication(snap)
	a.kinds = auditKinds
	a.checks = auditChecks
	planRelease(a.addStack("", snap.Root, nil))
	return a.forecast()
}

// planRelease plans the stack, and those under it, as deployed but for their task definitions.
func planRelease(s *stack) {
	s.incoming = incoming{template: s.deployed.Template, source: snapshot.Source{Copy: live.Copy{Stack: s.deployed.ID}}}
	released, err := template.New(s.before.Root.With("Resources", releasedResources(s)))
	if err != nil {
		s.fail(err)
		return
	}
	if s.deployed.Err != nil {
		s.unseen = s.deployed.Err.Error()
	}
	s.after = template.NewScope(released, s.deployedValues, plannedWorld{s})
	for _, r := range s.before.OfType(template.StackType, template.ApplicationType) {
		if s.deployed.Has(r.ID) {
			planRelease(addChild(s, r.ID))
		}
	}
}

// releasedResources returns the stack's resources with the edits that a release makes. It
// leaves out those that a deploy under way has not made yet.
func releasedResources(s *stack) *tree.Node {
	next := template.Fresh.Value("the next task definition")
	edited := map[string]*tree.Node{}
	for _, r := range s.before.OfType(template.ServiceType) {
		properties := s.before.Branch(r.Properties)
		if function, _ := properties.Call(); function != "" {
			continue
		}
		// CodeDeploy and external controllers release by themselves, so another property stands in.
		key := "TaskDefinition"
		if controller := s.before.Eval(properties.Get("DeploymentController", "Type")).Text(); cmp.Or(controller, "ECS") != "ECS" {
			key = "Tags"
		}
		edited[r.ID] = r.Node.With("Properties", properties.With(key, next))
		if wired := wiring.Of(s.before, r); wired.Mode == wiring.Attribute {
			edited[wired.Helper.ID] = releasedHelper(s, wired.Helper, key, properties.Get(key), next)
		}
	}
	return s.before.Root.Get("Resources").Rewrite(func(id string, node *tree.Node) *tree.Node {
		if !s.deployed.Has(id) {
			return nil
		}
		return cmp.Or(edited[id], node)
	})
}

// releasedHelper returns a Custom::DesiredCount as it follows an edit of its service, if it does.
func releasedHelper(s *stack, h *template.Resource, key string, written, next *tree.Node) *tree.Node {
	node := h.Node
	if serviceCopy := h.Properties.Get("Service"); serviceCopy != nil && tree.Equal(serviceCopy.Get(key), written) {
		node = node.WithAt([]string{"Properties", "Service", key}, next)
	}
	isEditedToo := func(name string) bool { return slices.Contains(template.References(written), name) }
	if slices.ContainsFunc(template.References(h.Properties.Get("Refresh")), isEditedToo) || wakesOnEveryDeploy(s, h) {
		node = node.WithAt([]string{"Properties", "Refresh"}, next)
	}
	return node
}

// wakesOnEveryDeploy reports whether a deployed Custom::DesiredCount gets a new Refresh each time.
func wakesOnEveryDeploy(s *stack, h *template.Resource) bool {
	refresh := h.Properties.Get("Refresh")
	for _, name := range template.References(refresh) {
		if s.deployed.Parameters[name] == wiring.RefreshParameter {
			return true
		}
	}
	// The macro's request id is plain text, alone or at the end of an Fn::Join.
	mayHoldRequestID := refresh.Kind() == tree.Scalar || refresh.Get("Fn::Join") != nil
	return mayHoldRequestID && s.usesMacro()
}

func checkNoRefresh(r *row) []Finding {
	source := r.countSource()
	if source == nil || wakesOnEveryDeploy(r.stack, r.stack.before.Resource(source.ID)) {
		return nil
	}
	return noRefresh.say("%s does not run on every deploy, so a change of stack tags, or the deploy after a rollback, may send an old count; %s",
		source.ID, refreshRemedy(r))
}
