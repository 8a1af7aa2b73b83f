package rehearse

import (
	"slices"
	"time"

	"github.com/headcount/headcount/pkg/sandbox"
)

// settleTime lets the tasks of a scale-out start.
const settleTime = time.Minute

// step is a row of a report. Each update gets a stack of its own, because one deploy can hide
// what the next would have done.
type step struct {
	name     string
	take     func(t trial, aws *sandbox.Sandbox) (Result, error)
	passesOn bool // it deploys nothing, so the next step takes over its stack
}

// The steps that make a new service.
const (
	replacement = "replacement"
	rename      = "rename"
)

var steps = []step{
	{name: "create", take: trial.created, passesOn: true},
	{name: "scale out", take: trial.scaledOut, passesOn: true},
	{name: "new image", take: afterScaleOut(update{edit: withImage("rehearsal:2")})},
	{name: "service tags", take: afterScaleOut(update{edit: withTag})},
	{name: "stack tags", take: afterScaleOut(update{tags: map[string]string{"rehearsal": "yes"}})},
	{name: "failed deploy", take: afterScaleOut(update{edit: withImage(sandbox.BrokenImage), mayFail: true})},
	{name: replacement, take: afterScaleOut(update{edit: withNewName})},
	{name: "count edit", take: trial.countEdited},
	{name: rename, take: afterScaleOut(update{edit: withNewIDs})},
}

// update is a deploy of a stack that exists.
type update struct {
	edit    func(d *draft, running sandbox.Service)
	tags    map[string]string
	mayFail bool // a broken image fails, unless no task is wanted
}

// trial is one service in one wiring.
type trial struct {
	app     *application
	subject *subject
	bundle  bundle
}

// perform returns a result for each step.
func (t trial) perform() Results {
	var results Results
	var aws *sandbox.Sandbox
	for _, s := range steps {
		if aws == nil {
			aws = t.app.newAccount()
			if err := deploy(aws, t.app.deployment(t.bundle), "CREATE_COMPLETE"); err != nil {
				return failedColumn(err)
			}
		}
		result, err := s.take(t, aws)
		if err != nil {
			result = Result{Problem: err.Error()}
		}
		results = append(results, result)
		if !s.passesOn {
			aws = nil
		}
	}
	return results
}

func failedColumn(cause error) Results {
	return slices.Repeat(Results{{Problem: cause.Error()}}, len(steps))
}

func (t trial) service(aws *sandbox.Sandbox) sandbox.Service {
	service, _ := aws.Service(stackName, t.subject.path())
	return service
}

func (t trial) created(aws *sandbox.Sandbox) (Result, error) {
	service := t.service(aws)
	lowest := service.Count()
	for _, change := range service.History {
		lowest = min(lowest, change.Count)
	}
	return Result{Count: new(service.Count()), Lowest: &lowest}, nil
}

func (t trial) scaledOut(aws *sandbox.Sandbox) (Result, error) {
	if err := aws.Scale(t.service(aws), t.subject.peak); err != nil {
		return Result{}, err
	}
	count := t.service(aws).Count()
	return Result{Count: &count, Lowest: &count}, nil
}

func afterScaleOut(u update) func(trial, *sandbox.Sandbox) (Result, error) {
	return func(t trial, aws *sandbox.Sandbox) (Result, error) {
		if _, err := t.scaledOut(aws); err != nil {
			return Result{}, err
		}
		d := t.draft()
		if u.edit != nil {
			u.edit(d, t.service(aws))
		}
		return t.update(aws, d, u)
	}
}

// countEdited raises the count of a service that has not scaled, where it shows whether the edit acts.
func (t trial) countEdited(aws *sandbox.Sandbox) (Result, error) {
	count := t.service(aws).Count()
	asked := min(doubled(count), t.subject.maximum)
	d := t.draft()
	d.setCount(asked)
	if asked <= count || !d.changes(t.bundle) {
		return Result{}, nil
	}
	result, err := t.update(aws, d, update{})
	result.Asked = asked
	return result, err
}

func (t trial) update(aws *sandbox.Sandbox, d *draft, u update) (Result, error) {
	aws.Sleep(settleTime)
	before := t.service(aws)
	expected := []string{"UPDATE_COMPLETE"}
	if u.mayFail {
		expected = append(expected, "UPDATE_ROLLBACK_COMPLETE")
	}
	deployment := t.app.deployment(d.bundle)
	deployment.Tags = u.tags
	if err := deploy(aws, deployment, expected...); err != nil {
		return Result{}, err
	}
	after, _ := aws.Service(stackName, d.servicePath())
	if after.ARN != before.ARN {
		return measureReplacement(before.Count(), aws.Reread(before), after), nil
	}
	return measureKept(before, after), nil
}
