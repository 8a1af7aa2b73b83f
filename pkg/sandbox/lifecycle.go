package sandbox

import (
	"fmt"
	"maps"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// handler is how CloudFormation manages one type of resource.
type handler interface {
	replaces(old, properties *tree.Node) bool
	create(r *resource) error
	// stabilize waits for a resource that has just been created.
	stabilize(r *resource) error
	update(r, old *resource) error
	delete(r *resource)
}

func (o *operation) handler(kind string) handler {
	base := opaque{o}
	switch kind {
	case template.ServiceType:
		return serviceHandler{base}
	case template.TaskDefinitionType:
		return taskDefinitionHandler{base}
	case template.ClusterType:
		return clusterHandler{base}
	case template.StackType, template.ApplicationType:
		return stackHandler{base}
	case template.TargetType:
		return targetHandler{base}
	case template.PolicyType:
		return policyHandler{registeredHandler{base, registry[kind]}}
	case template.ScheduleType:
		return scheduleHandler{registeredHandler{base, registry[kind]}}
	case "Custom::DesiredCount", "Custom::DesiredCountHandoff":
		return customHandler{base}
	}
	if createOnly, found := registry[kind]; found {
		return registeredHandler{base, createOnly}
	}
	return base
}

// converge brings a resource to the given properties, and leaves alone one that has them.
func (o *operation) converge(declared *template.Resource, properties *tree.Node) (change, error) {
	old := o.stack.resources[declared.ID]
	if old == nil {
		r := o.newRecord(declared, properties)
		o.begin(r, "CREATE_IN_PROGRESS", "")
		err := o.createPhysical(r)
		o.conclude(r, "CREATE", err)
		return created, err
	}
	if old.kind != declared.Type {
		return untouched, fmt.Errorf("update of resource type is not permitted: %s was %s", old.id, old.kind)
	}
	if !o.isDue(old, properties, o.stack.definition.tags) {
		return untouched, nil
	}
	return o.updateResource(declared, properties)
}

// isDue reports whether CloudFormation has reason to update a resource.
func (o *operation) isDue(old *resource, properties *tree.Node, stackTags map[string]string) bool {
	if old.child != nil {
		return !o.rollingBack() // only the child can tell whether anything in it changes
	}
	retagged := old.kind == template.ServiceType && !maps.Equal(old.stackTags, stackTags)
	return retagged || !tree.Equal(old.properties, properties)
}

// updateResource updates or replaces a resource, whether or not its properties differ.
func (o *operation) updateResource(declared *template.Resource, properties *tree.Node) (change, error) {
	old := o.stack.resources[declared.ID]
	r := o.newRecord(declared, properties)
	r.physicalID = old.physicalID
	r.attributes = old.attributes
	r.service = old.service
	r.child = old.child

	h := o.handler(r.kind)
	if h.replaces(old.properties, properties) {
		o.begin(r, "UPDATE_IN_PROGRESS", "Requested update requires the creation of a new physical resource; hence creating one.")
		o.supersede(old)
		err := o.createPhysical(r)
		o.conclude(r, "UPDATE", err)
		return replaced, err
	}
	o.begin(r, "UPDATE_IN_PROGRESS", "")
	err := h.update(r, old)
	o.conclude(r, "UPDATE", err)
	if r.physicalID != old.physicalID { // a custom resource asks for replacement this way
		o.supersede(old)
		return replaced, err
	}
	return updatedInPlace, err
}

func (o *operation) newRecord(declared *template.Resource, properties *tree.Node) *resource {
	r := &resource{id: declared.ID, kind: declared.Type, properties: properties, stackTags: o.stack.definition.tags}
	o.stack.resources[r.id] = r
	return r
}

func (o *operation) createPhysical(r *resource) error {
	h := o.handler(r.kind)
	if err := h.create(r); err != nil {
		return err
	}
	o.record(r, r.status, "Resource creation Initiated")
	return h.stabilize(r)
}

func (o *operation) deleteResource(record *resource) {
	r := new(*record)
	o.begin(r, "DELETE_IN_PROGRESS", "")
	o.handler(r.kind).delete(r)
	o.conclude(r, "DELETE", nil)
}

func (o *operation) begin(r *resource, status, reason string) {
	o.record(r, status, reason)
	if o.options.HookEvents {
		o.recordHook(*r)
	}
	o.pause(stepTime)
}

func (o *operation) conclude(r *resource, verb string, failure error) {
	if failure != nil {
		o.record(r, verb+"_FAILED", failure.Error())
		return
	}
	o.record(r, verb+"_COMPLETE", "")
}
