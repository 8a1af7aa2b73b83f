package sandbox

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

type stack struct {
	id             string
	name           string
	status         string
	detailedStatus string
	cancelled      bool // its update has been cancelled, and has not stopped yet
	created        time.Time
	updated        time.Time   // when the latest update began
	definition     *definition // nil while the stack is only under review
	beforeHook     *definition // the one that it is leaving, while a hook runs
	resources      map[string]*resource
	events         eventLog
	outputs        []output
	changeSets     map[string]*changeSet // by name

	parent    *stack // nil for a root
	logicalID string // in the parent
}

// resource is CloudFormation's record of a resource. A step of a deploy makes a new record,
// so that a rollback finds the old one as it was.
type resource struct {
	id         string
	kind       string
	physicalID string
	properties *tree.Node
	service    *ecsService // what an AWS::ECS::Service created
	child      *stack      // what a nested stack created
	attributes map[string]string
	stackTags  map[string]string
	status     string
	reason     string
	updated    time.Time
}

func (s *Sandbox) newStack(name string) *stack {
	return &stack{
		id:        s.arn("cloudformation", "stack/"+name+"/"+s.unique("id")),
		name:      name,
		resources: map[string]*resource{},
	}
}

func (s *Sandbox) findStack(nameOrID string) *stack { return s.stacks.get(stackName(nameOrID)) }

func stackName(nameOrID string) string {
	parts := strings.Split(nameOrID, "/")
	if len(parts) == 3 {
		return parts[1]
	}
	return nameOrID
}

// findResource follows a path of logical ids down through nested stacks.
func (s *Sandbox) findResource(stackName, path string) *resource {
	r := &resource{child: s.findStack(stackName)}
	for id := range strings.SplitSeq(path, "/") {
		if r == nil || r.child == nil {
			return nil
		}
		r = r.child.resources[id]
	}
	return r
}

// path returns the way from the root to one of the stack's resources.
func (st *stack) path(logicalID string) string {
	if st.parent == nil {
		return logicalID
	}
	return st.parent.path(st.logicalID) + "/" + logicalID
}

func (st *stack) root() *stack {
	if st.parent == nil {
		return st
	}
	return st.parent.root()
}

func (st *stack) checkUpdatable() error {
	updatable := []string{"REVIEW_IN_PROGRESS", "CREATE_COMPLETE", "UPDATE_COMPLETE", "UPDATE_ROLLBACK_COMPLETE"}
	if !slices.Contains(updatable, st.status) {
		return fmt.Errorf("stack %s is in %s state and can not be updated", st.name, st.status)
	}
	return nil
}

// record gives a resource a status, and the stack the event.
func (o *operation) record(r *resource, status, reason string) {
	r.status = status
	r.reason = reason
	r.updated = o.Now()
	o.stack.events.add(event{resource: *r})
	if r.physicalID != "" {
		o.owners[r.physicalID] = o.stack
	}
}

// disown makes the stack forget a resource that it has deleted or retained.
func (o *operation) disown(r *resource) {
	if o.owners[r.physicalID] == o.stack {
		delete(o.owners, r.physicalID)
	}
}

// enter gives the stack a status.
func (o *operation) enter(status string) {
	o.stack.status = status
	o.stack.detailedStatus = ""
	o.stack.cancelled = false
	o.recordStack()
	o.pause(stepTime)
}

func (o *operation) recordStack() {
	o.stack.events.add(event{resource: o.self(), detailedStatus: o.stack.detailedStatus})
}

// self is the stack as its own events show it.
func (o *operation) self() resource {
	st := o.stack
	return resource{id: st.name, kind: template.StackType, physicalID: st.id, status: st.status, updated: o.Now()}
}

// recordHook adds a hook's events for a resource, or for the stack itself. The last has no hook fields.
func (o *operation) recordHook(subject resource) {
	subject.properties = nil
	subject.updated = o.Now()
	subject.reason = ""
	o.stack.events.add(event{resource: subject, hookType: "Private::Sandbox::Hook"})
	subject.reason = "Hook invocations complete.  Resource creation initiated"
	o.stack.events.add(event{resource: subject})
}

// recordConfigured says that a resource is configured, though not yet stable. With the first
// such resource of a deploy, the stack says the same of itself.
func (o *operation) recordConfigured(r *resource) {
	const configured = "CONFIGURATION_COMPLETE"
	r.updated = o.Now()
	o.stack.events.add(event{resource: *r, detailedStatus: configured})

	if !o.rollingBack() && o.stack.detailedStatus == "" {
		o.stack.detailedStatus = configured
		o.recordStack()
	}
}
