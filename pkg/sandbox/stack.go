package sandbox

import (
	"strings"
	"time"

	"github.com/headcount/headcount/pkg/internal/tree"
)

const stackType = "AWS::CloudFormation::Stack"

type stack struct {
	id             string
	name           string
	status         string
	detailedStatus string
	created        time.Time
	updated        time.Time // when the latest update began
	definition     *definition
	resources      map[string]*resource
	events         eventLog
}

// resource is CloudFormation's record of a resource. A step of a deploy makes a new record,
// so that a rollback finds the old one as it was.
type resource struct {
	id         string
	kind       string
	physicalID string
	properties *tree.Node
	service    *ecsService // what an AWS::ECS::Service created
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

func (s *Sandbox) findStack(nameOrID string) *stack {
	parts := strings.Split(nameOrID, "/")
	if len(parts) == 3 {
		return s.stacks[parts[1]]
	}
	return s.stacks[nameOrID]
}

// record gives a resource a status, and the stack the event.
func (o *operation) record(r *resource, status, reason string) {
	r.status = status
	r.reason = reason
	r.updated = o.Now()
	o.stack.events.add(event{resource: *r})
}

// enter gives the stack a status.
func (o *operation) enter(status string) {
	o.stack.status = status
	o.stack.detailedStatus = ""
	o.recordStack()
	o.pause(stepTime)
}

func (o *operation) recordStack() {
	st := o.stack
	self := resource{id: st.name, kind: stackType, physicalID: st.id, status: st.status, updated: o.Now()}
	st.events.add(event{resource: self, detailedStatus: st.detailedStatus})
}

// recordConfigured says that a resource is configured, though not yet stable. With the first
// such resource of a deploy, the stack says the same of itself.
func (o *operation) recordConfigured(r *resource) {
	const configured = "CONFIGURATION_COMPLETE"
	r.updated = o.Now()
	o.stack.events.add(event{resource: *r, detailedStatus: configured})

	rollingBack := strings.Contains(o.stack.status, "ROLLBACK")
	if !rollingBack && o.stack.detailedStatus == "" {
		o.stack.detailedStatus = configured
		o.recordStack()
	}
}
