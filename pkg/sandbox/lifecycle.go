package sandbox

import (
	"errors"
	"fmt"
	"maps"

	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
)

var errInjected = errors.New("an injected failure")

// handler is how CloudFormation manages one type of resource.
type handler interface {
	replaces(old, properties *tree.Node) bool
	create(r *resource) error
	update(r, old *resource) error
	// settle waits for a created or updated resource to become stable.
	settle(r *resource) error
	delete(r *resource)
}

func (o *operation) handler(kind string) handler {
	base := opaque{o}
	switch kind {
	case template.ServiceType:
		return serviceHandler{base}
	case template.TaskDefinitionType:
		return taskDefinitionHandler{base}
	case template.TargetType:
		return targetHandler{base}
	case "Custom::DesiredCount", "Custom::DesiredCountHandoff":
		return customHandler{base}
	}
	return base
}

// resolve evaluates a resource's properties. Only those that the model acts on must be
// valid, since a made-up value can break an expression that is right on AWS.
func (o *operation) resolve(scope *template.Scope, r *template.Resource) (*tree.Node, error) {
	properties := asText("", scope.Eval(r.Properties))
	switch o.handler(r.Type).(type) {
	case serviceHandler:
		return properties, invalid(tree.NewList(properties.Get("DesiredCount"), properties.Get("Cluster"), properties.Get("ServiceName")))
	case targetHandler, customHandler:
		return properties, invalid(properties.With("Service", nil).With("RoleARN", nil))
	}
	return properties, nil
}

func invalid(value *tree.Node) error {
	for _, unknown := range template.Unknowns(value) {
		if unknown.Kind != template.Kept {
			return errors.New(unknown.What)
		}
	}
	return nil
}

// converge brings a resource to the given properties. Unless forced, it leaves one that
// already has them alone.
func (o *operation) converge(declared *template.Resource, properties *tree.Node, forced bool) (change, error) {
	old, h := o.stack.resources[declared.ID], o.handler(declared.Type)
	r := &resource{id: declared.ID, kind: declared.Type, properties: properties, stackTags: o.stack.definition.tags}
	switch {
	case old == nil:
		o.stack.resources[r.id] = r
		o.record(r, "CREATE_IN_PROGRESS", "")
		return untouched, o.conclude(r, "CREATE", o.make(h, r, "CREATE_IN_PROGRESS"))
	case old.kind != r.kind:
		return untouched, fmt.Errorf("update of resource type is not permitted: %s was %s", r.id, old.kind)
	case !forced && tree.Equal(old.properties, properties) && (r.kind != template.ServiceType || maps.Equal(old.stackTags, r.stackTags)):
		return untouched, nil
	}
	r.physicalID, r.attributes, o.stack.resources[r.id] = old.physicalID, old.attributes, r
	if h.replaces(old.properties, properties) {
		o.record(r, "UPDATE_IN_PROGRESS", "Requested update requires the creation of a new physical resource; hence creating one.")
		o.superseded = append(o.superseded, old)
		return replaced, o.conclude(r, "UPDATE", o.make(h, r, "UPDATE_IN_PROGRESS"))
	}
	o.record(r, "UPDATE_IN_PROGRESS", "")
	err := h.update(r, old)
	if err == nil {
		err = h.settle(r)
	}
	if r.physicalID != old.physicalID { // a custom resource asks for replacement this way
		o.superseded = append(o.superseded, old)
		return replaced, o.conclude(r, "UPDATE", err)
	}
	return updatedInPlace, o.conclude(r, "UPDATE", err)
}

func (o *operation) make(h handler, r *resource, status string) error {
	if err := h.create(r); err != nil {
		return err
	}
	o.record(r, status, "Resource creation Initiated")
	return h.settle(r)
}

func (o *operation) conclude(r *resource, verb string, err error) error {
	if err != nil {
		o.record(r, verb+"_FAILED", err.Error())
	} else {
		o.record(r, verb+"_COMPLETE", "")
	}
	return err
}

// restore rolls one resource back to its record from before the deploy.
func (o *operation) restore(scope *template.Scope, declared *template.Resource, before *resource) (err error) {
	if o.changes[before.id] == replaced {
		if newer := o.stack.resources[before.id]; newer.physicalID != before.physicalID {
			o.superseded = append(o.superseded, newer)
		}
		o.stack.resources[before.id] = new(*before)
		o.record(o.stack.resources[before.id], "UPDATE_COMPLETE", "")
	}
	properties := before.properties
	if o.options.RollbackUsesFreshAttributes {
		if properties, err = o.resolve(scope, declared); err != nil {
			return err
		}
	}
	_, err = o.converge(declared, properties, o.changes[before.id] == updatedInPlace)
	return err
}

func (o *operation) delete(record *resource) {
	r := new(*record)
	o.record(r, "DELETE_IN_PROGRESS", "")
	o.handler(r.kind).delete(r)
	o.record(r, "DELETE_COMPLETE", "")
}
