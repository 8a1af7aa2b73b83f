package sandbox

import (
	"fmt"

	"github.com/headcount/headcount/pkg/cfn/template"
)

// graph lists, by logical id, the resources that each must wait for.
type graph map[string][]string

func dependencies(t *template.Template) (graph, error) {
	if _, err := t.Waves(); err != nil {
		return nil, err // a cycle
	}
	needs := graph{}
	for _, r := range t.Resources {
		for _, name := range r.Needs() {
			if t.Resource(name) != nil {
				needs[r.ID] = append(needs[r.ID], name)
			}
		}
	}
	return needs, nil
}

func (g graph) reversed() graph {
	dependents := graph{}
	for id, needed := range g {
		for _, other := range needed {
			dependents[other] = append(dependents[other], id)
		}
	}
	return dependents
}

// inOrder takes each resource that exists through step, as soon as those that it needs are
// ready. After a failure no new one starts. It returns the first failure.
func (o *operation) inOrder(def *definition, step func(*template.Scope, *template.Resource) error) error {
	scope := o.scope(o.stack, def)
	var failure error
	o.walk(def, def.needs, func(r *template.Resource) {
		if failure != nil {
			return
		}
		exists := scope.Exists(r)
		err := invalid(exists)
		if exists.Text() == "true" {
			err = step(scope, r)
		}
		if err != nil && failure == nil {
			failure = fmt.Errorf("%s: %w", r.ID, err)
			o.noteFailure(r.ID, err)
		}
	})
	return failure
}

func (o *operation) noteFailure(logicalID string, err error) {
	if o.result.FailedAt == "" {
		o.result.FailedAt = o.stack.path(logicalID)
		o.result.Reason = o.result.FailedAt + ": " + err.Error()
	}
}

// inReverseOrder visits each resource as soon as those that need it have been visited.
func (o *operation) inReverseOrder(def *definition, visit func(*template.Resource)) {
	o.walk(def, def.needs.reversed(), visit)
}

// walk visits the resources side by side, each once those that it waits for are ready.
// A visit holds the mutex.
func (o *operation) walk(def *definition, waitsFor graph, visit func(*template.Resource)) {
	o.ready = map[string]signal{}
	for _, r := range def.template.Resources {
		o.ready[r.ID] = o.clock.newSignal()
	}
	visits := taskGroup{clock: o.clock}
	for _, r := range def.template.Resources {
		visits.start(func() {
			defer o.lock()()
			for _, id := range waitsFor[r.ID] {
				o.await(o.ready[id], forever)
			}
			visit(r)
			o.ready[r.ID].fire()
		})
	}
	o.unlocked(visits.wait)
}
