package sandbox

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/internal/template"
)

// Deployment creates a stack, or updates it.
type Deployment struct {
	Stack      string
	Template   []byte
	Parameters map[string]string // those left out keep their value
	Tags       map[string]string // nil keeps the stack's tags
	// FailAt is the logical id of a resource that fails when its turn comes, changed or not.
	FailAt string
	// Meanwhile runs beside the deploy, in the model's time.
	Meanwhile func()
}

// Result is how a deploy ended.
type Result struct {
	Status  string   // the stack's
	Reason  string   // the first failure
	Updated []string // the logical ids that it updated in place, going forward
	Answers []Answer // one for each request to the provider
}

// Succeeded reports whether the deploy went through.
func (r Result) Succeeded() bool {
	return r.Status == "CREATE_COMPLETE" || r.Status == "UPDATE_COMPLETE"
}

// operation is one deploy, with its rollback and cleanup.
type operation struct {
	*Sandbox
	stack      *stack
	result     Result
	changes    map[string]change // what the deploy did, going forward
	superseded []*resource       // replaced, and so due for cleanup
	background int               // invocations still running
}

type change int

const (
	untouched change = iota
	updatedInPlace
	replaced
)

// Deploy returns when the stack is at rest and every invocation has ended. An error means
// that CloudFormation would have refused the deploy before it began.
func (s *Sandbox) Deploy(d Deployment) (Result, error) {
	defer s.lock()()
	st := s.findStack(d.Stack)
	if st == nil {
		id := fmt.Sprintf("arn:aws:cloudformation:%s:%s:stack/%s/%s", s.options.Region, s.options.AccountID, d.Stack, s.unique("id"))
		st = &stack{name: d.Stack, id: id, resources: map[string]*resource{}}
	} else if !slices.Contains([]string{"CREATE_COMPLETE", "UPDATE_COMPLETE", "UPDATE_ROLLBACK_COMPLETE"}, st.status) {
		return Result{}, fmt.Errorf("stack %s is in %s state and can not be updated", st.name, st.status)
	}
	def, err := s.define(st, d)
	if err != nil {
		return Result{}, err
	}
	s.stacks[st.name] = st
	o := &operation{Sandbox: s, stack: st, changes: map[string]change{}}
	if d.Meanwhile != nil {
		o.inBackground(d.Meanwhile)
	}
	if st.definition == nil {
		o.create(def, d.FailAt)
	} else {
		o.update(def, d.FailAt)
	}
	return o.finish(), nil
}

func (s *Sandbox) findStack(nameOrID string) *stack {
	if parts := strings.Split(nameOrID, "/"); len(parts) == 3 {
		nameOrID = parts[1]
	}
	return s.stacks[nameOrID]
}

func (o *operation) finish() Result {
	o.waitUntil(math.MaxInt64, func() bool { return o.background == 0 })
	o.result.Status = o.stack.status
	for _, id := range slices.Sorted(maps.Keys(o.changes)) {
		if o.changes[id] == updatedInPlace {
			o.result.Updated = append(o.result.Updated, id)
		}
	}
	return o.result
}

func (o *operation) inBackground(work func()) {
	o.background++
	o.clock.spawn(func() {
		work()
		defer o.lock()()
		o.background--
	})
}

func (o *operation) create(def *definition, failAt string) {
	o.stack.definition = def
	o.enter("CREATE_IN_PROGRESS")
	if o.forward(failAt) {
		o.enter("CREATE_COMPLETE")
		return
	}
	o.enter("ROLLBACK_IN_PROGRESS")
	o.cleanUp(def, func(*resource) bool { return true })
	o.enter("ROLLBACK_COMPLETE")
}

func (o *operation) update(def *definition, failAt string) {
	earlier, before := o.stack.definition, maps.Clone(o.stack.resources)
	o.stack.definition = def
	o.enter("UPDATE_IN_PROGRESS")
	if o.forward(failAt) {
		o.enter("UPDATE_COMPLETE_CLEANUP_IN_PROGRESS")
		scope := o.scope(o.stack, def)
		o.cleanUp(earlier, func(r *resource) bool { return scope.Exists(def.template.Resource(r.id)).Text() != "true" })
		o.enter("UPDATE_COMPLETE")
		return
	}
	o.stack.definition, o.superseded = earlier, nil
	o.enter("UPDATE_ROLLBACK_IN_PROGRESS")
	if !o.inWaves(func(scope *template.Scope, r *template.Resource) error { return o.restore(scope, r, before[r.ID]) }) {
		o.enter("UPDATE_ROLLBACK_FAILED")
		return
	}
	o.enter("UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS")
	o.cleanUp(def, func(r *resource) bool { return before[r.id] == nil })
	for id, r := range before {
		if o.options.RollbackRestoresAttributes {
			o.stack.resources[id].attributes = r.attributes
		}
	}
	o.enter("UPDATE_ROLLBACK_COMPLETE")
}

func (o *operation) forward(failAt string) bool {
	return o.inWaves(func(scope *template.Scope, r *template.Resource) error {
		if r.ID == failAt {
			return errInjected
		}
		properties, err := o.resolve(scope, r)
		if err == nil {
			o.changes[r.ID], err = o.converge(r, properties, false)
		}
		return err
	})
}

// inWaves takes the resources that exist through step, side by side where they do not
// depend on each other, and reports whether all succeeded.
func (o *operation) inWaves(step func(*template.Scope, *template.Resource) error) bool {
	scope, failed := o.scope(o.stack, o.stack.definition), false
	for _, wave := range o.stack.definition.waves {
		pending := len(wave)
		for _, r := range wave {
			o.clock.spawn(func() {
				defer o.lock()()
				err := invalid(scope.Exists(r))
				if scope.Exists(r).Text() == "true" {
					err = step(scope, r)
				}
				if pending--; err != nil {
					failed, o.result.Reason = true, cmp.Or(o.result.Reason, r.ID+": "+err.Error())
				}
			})
		}
		if o.waitUntil(math.MaxInt64, func() bool { return pending == 0 }); failed {
			return false
		}
	}
	return true
}

// cleanUp deletes what was replaced, and those resources of a definition that are unwanted.
func (o *operation) cleanUp(def *definition, unwanted func(*resource) bool) {
	for _, r := range slices.Backward(o.superseded) {
		o.delete(r)
	}
	for _, declared := range slices.Backward(slices.Concat(def.waves...)) {
		if r := o.stack.resources[declared.ID]; r != nil && unwanted(r) {
			if declared.Node.Get("DeletionPolicy").Text() != "Retain" {
				o.delete(r)
			}
			delete(o.stack.resources, r.id)
		}
	}
}

func (s *Sandbox) deleteStack(name string) {
	defer s.lock()()
	if st := s.findStack(name); st != nil {
		o := &operation{Sandbox: s, stack: st}
		o.enter("DELETE_IN_PROGRESS")
		o.cleanUp(st.definition, func(*resource) bool { return true })
		o.finish()
		delete(s.stacks, st.name)
	}
}
