package sandbox

import (
	"cmp"
	"errors"
	"maps"
	"strings"
	"time"

	"github.com/headcount/headcount/pkg/cfn/template"
)

// stepTime is the least that a step of CloudFormation takes, so that its timestamps tell
// what came first.
const stepTime = 100 * time.Millisecond

var (
	errInjected   = errors.New("an injected failure")
	errNoRollback = errors.New("replacement type updates not supported on stack with disable-rollback")
)

// operation is what a deploy does to one stack, with its rollback and cleanup.
type operation struct {
	*deploy
	stack          *stack
	wanted         *definition
	earlier        *definition          // nil for a new stack
	before         map[string]*resource // the records from before the deploy
	earlierOutputs []output

	children   map[string]*operation  // the updates of nested stacks
	changes    map[string]change      // what the deploy did, going forward
	superseded map[string][]*resource // replaced, and so due for cleanup
	ready      map[string]signal      // each fires when a resource's dependents may start
}

type change int

const (
	untouched change = iota
	created
	updatedInPlace
	replaced
)

func (d *deploy) newOperation(st *stack, wanted *definition) *operation {
	return &operation{
		deploy:         d,
		stack:          st,
		wanted:         wanted,
		earlier:        st.definition,
		earlierOutputs: st.outputs,
		before:         maps.Clone(st.resources),
		children:       map[string]*operation{},
		changes:        map[string]change{},
		superseded:     map[string][]*resource{},
	}
}

func (o *operation) createOrRollBack() {
	if err := o.create(); err != nil {
		o.enter("ROLLBACK_IN_PROGRESS")
		o.cleanUp(o.wanted, everything)
		o.enter("ROLLBACK_COMPLETE")
	}
}

func (o *operation) updateOrRollBack() {
	if err := o.update(); err == nil {
		o.finishUpdate()
		return
	}
	if o.rollbackIsOff {
		o.enter("UPDATE_FAILED")
		return
	}
	if err := o.rollBack(); err == nil {
		o.finishRollback()
	}
}

func (o *operation) create() error {
	o.stacks.set(o.stack.name, o.stack)
	o.stack.definition = o.wanted
	o.stack.created = o.Now()
	o.enter("CREATE_IN_PROGRESS")
	if err := o.goForward(); err != nil {
		return err
	}
	o.enter("CREATE_COMPLETE")
	return nil
}

// update stops short of the cleanup, after which there is no way back.
func (o *operation) update() error {
	o.stack.events.addFiller(o.options.EarlierEvents)
	o.stack.definition = o.wanted
	o.stack.updated = o.Now()
	o.enter("UPDATE_IN_PROGRESS")
	if err := o.goForward(); err != nil {
		return err
	}
	o.enter("UPDATE_COMPLETE_CLEANUP_IN_PROGRESS")
	return nil
}

func (o *operation) goForward() error {
	if o.options.HookEvents {
		o.recordHook(o.self())
	}
	point := "UPDATE"
	if o.earlier == nil {
		point = "CREATE"
	}
	if err := o.runStackHook(point, o.earlier); err != nil {
		o.result.Reason = cmp.Or(o.result.Reason, err.Error())
		return err
	}
	if err := o.inOrder(o.wanted, o.apply); err != nil {
		return err
	}
	if o.stack.root().cancelled {
		return errCancelled
	}
	outputs := evaluateOutputs(o.scope(o.stack, o.wanted))
	if err := o.checkExports(o.stack, outputs); err != nil {
		o.result.Reason = cmp.Or(o.result.Reason, err.Error())
		return err
	}
	o.setOutputs(o.stack, outputs)
	return nil
}

func (o *operation) rollingBack() bool { return strings.Contains(o.stack.status, "ROLLBACK") }

func (o *operation) finishUpdate() {
	scope := o.scope(o.stack, o.wanted)
	isDropped := func(id string) bool { return scope.Exists(o.wanted.template.Resource(id)).Text() != "true" }
	o.cleanUp(o.earlier, isDropped)
	o.enter("UPDATE_COMPLETE")
}

func (o *operation) rollBack() error {
	o.stack.definition = o.earlier
	clear(o.superseded)
	o.enter("UPDATE_ROLLBACK_IN_PROGRESS")
	if err := o.goBack(); err != nil {
		o.enter("UPDATE_ROLLBACK_FAILED")
		return err
	}
	o.setOutputs(o.stack, o.earlierOutputs)
	o.enter("UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS")
	return nil
}

func (o *operation) goBack() error {
	if o.hook.RunsInRollback {
		if err := o.runStackHook("UPDATE", o.wanted); err != nil {
			return err
		}
	}
	return o.inOrder(o.earlier, o.restore)
}

func (o *operation) finishRollback() {
	isNew := func(id string) bool { return o.before[id] == nil }
	o.cleanUp(o.wanted, isNew)
	if o.options.RollbackRestoresAttributes {
		for id, old := range o.before {
			o.stack.resources[id].attributes = old.attributes
		}
	}
	o.enter("UPDATE_ROLLBACK_COMPLETE")
}

func (o *operation) deleteAll() {
	o.enter("DELETE_IN_PROGRESS")
	o.cleanUp(o.wanted, everything)
	o.enter("DELETE_COMPLETE")
	o.setOutputs(o.stack, nil)
	o.stacks.remove(o.stack.name)
}

func everything(string) bool { return true }

// apply takes one resource forward.
func (o *operation) apply(scope *template.Scope, declared *template.Resource) error {
	if o.stack.path(declared.ID) == o.failAt {
		o.pause(stepTime)
		return errInjected
	}
	if o.stack.root().cancelled {
		return errCancelled
	}
	properties, err := o.resolve(scope, declared)
	if err != nil {
		return err
	}
	old := o.stack.resources[declared.ID]
	if o.rollbackIsOff && old != nil && o.handler(old.kind).replaces(old.properties, properties) {
		return errNoRollback
	}
	did, err := o.converge(declared, properties)
	o.changes[declared.ID] = did
	if did == updatedInPlace && !template.IsNested(declared.Type) {
		o.result.Updated = append(o.result.Updated, o.stack.path(declared.ID))
	}
	return err
}

// restore rolls one resource back to its record from before the deploy.
func (o *operation) restore(scope *template.Scope, declared *template.Resource) error {
	before := o.before[declared.ID]
	if o.changes[declared.ID] == replaced {
		o.returnTo(before)
	}
	properties := before.properties
	if o.options.RollbackUsesFreshAttributes {
		fresh, err := o.resolve(scope, declared)
		if err != nil {
			return err
		}
		properties = fresh
	}
	if o.changes[declared.ID] == updatedInPlace {
		_, err := o.updateResource(declared, properties)
		return err
	}
	_, err := o.converge(declared, properties)
	return err
}

// returnTo undoes a replacement. The old resource was never touched, and the new one is left for cleanup.
func (o *operation) returnTo(before *resource) {
	newer := o.stack.resources[before.id]
	if newer.physicalID != before.physicalID {
		o.supersede(newer)
	}
	restored := new(*before)
	o.stack.resources[before.id] = restored
	o.record(restored, "UPDATE_COMPLETE", "")
}

func (o *operation) supersede(r *resource) {
	o.superseded[r.id] = append(o.superseded[r.id], r)
}

// cleanUp deletes what was replaced, and those resources of a definition that are unwanted.
func (o *operation) cleanUp(def *definition, unwanted func(id string) bool) {
	o.inReverseOrder(def, func(declared *template.Resource) {
		o.finishChild(declared.ID)
		for _, old := range o.superseded[declared.ID] {
			o.deleteResource(old)
			o.disown(old)
		}
		r := o.stack.resources[declared.ID]
		if r == nil || !unwanted(r.id) {
			return
		}
		if declared.Node.Get("DeletionPolicy").Text() != "Retain" {
			o.deleteResource(r)
		}
		o.disown(r)
		delete(o.stack.resources, r.id)
	})
}
