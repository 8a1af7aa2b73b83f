// Package forecast works out what a deploy will do to each ECS service of a stack and its nested
// stacks. It does no I/O: it computes from a snapshot, under snapshot.Reader.Settle.
//
// A forecast takes four steps:
//
//  1. Each stack gets two scopes, in which expressions are evaluated: before, for the deployed
//     template, and after, for the planned one (stack.go, nested.go, worlds.go, outside.go).
//  2. A resource's change is the difference between its properties in the two (change.go). It is
//     certain, or only possible, and then its Doubt says why.
//  3. Each service gets a row, with its action and its count (rows.go, actions.go, counts.go).
//     The count depends on its helper, which is the Headcount resource that names it (helpers.go),
//     and on its scalable target (targets.go).
//  4. Checks read the rows, and give the findings. findings.go lists them, and remedies.go says what to do.
//
// To trace a finding, look for its code in findings.go, and then for the uses of that variable.
package forecast

import (
	"cmp"

	"github.com/headcount/headcount/pkg/internal/live"
	"github.com/headcount/headcount/pkg/internal/snapshot"
	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/wiring"
)

// Deploy is the deploy to forecast.
type Deploy struct {
	Stack      string
	Template   *template.Template
	Source     snapshot.Source   // where Template came from
	Parameters map[string]string // those left out keep their deployed values
	Tags       map[string]string // nil keeps the deployed ones
	ChangeSet  *live.ChangeSet   // if set, Template is its processed one, and it brings the parameters and tags
	Macro      template.Macro
}

// Result is a forecast.
type Result struct {
	Services []Service
	Findings []Finding // about no one service
}

// Action is what a deploy does to a service.
type Action string

// The actions.
const (
	Create       Action = "create"
	None         Action = "none"
	Update       Action = "update"
	Replace      Action = "replace"
	MaybeReplace Action = "maybe-replace"
	Delete       Action = "delete"
	Unknown      Action = "unknown"
)

// Service is the forecast for one service. A count that cannot be known is nil.
type Service struct {
	NestedStack string // the logical ids down to its stack, as App/Api
	LogicalID   string
	Action      Action
	LiveCount   *int
	CountAfter  *int
	Reason      string
	Findings    []Finding

	// Of the deployed service, where there is one.
	ARN     string
	Cluster string
	Range   *live.Range // nil without a scalable target

	Daemon bool
	Wiring wiring.Mode // after the deploy
}

// Run forecasts a deploy.
func Run(snap *snapshot.Snapshot, deploy Deploy) (Result, error) {
	a := newApplication(snap)
	a.macro = deploy.Macro
	a.kinds = planKinds
	a.checks = planChecks
	root := a.addStack("", snap.Root, nil)
	err := root.planRoot(deploy)
	if err := cmp.Or(err, a.err); err != nil {
		return Result{}, err
	}
	return a.forecast()
}

// application is a root stack with its nested stacks, before and after a deploy.
type application struct {
	snap   *snapshot.Snapshot
	macro  template.Macro
	kinds  []kind
	checks []func(*row) []Finding // run on each ordinary service of a planned template
	err    error                  // ends the whole forecast

	stacks   []*stack                  // parents first
	exports  map[string]comingExport   // by the export's name
	writers  map[string]storeWriter    // by the name in Parameter Store
	secrets  map[template.Unknown]bool // what stands for each NoEcho parameter
	rows     []*row
	targets  []*target
	owners   map[live.Address]owner
	findings []Finding
}

func newApplication(snap *snapshot.Snapshot) *application {
	return &application{
		snap:    snap,
		exports: map[string]comingExport{},
		writers: map[string]storeWriter{},
		secrets: map[template.Unknown]bool{},
	}
}

// unseenStack returns a stack whose planned template cannot be known, or nil.
func (a *application) unseenStack() *stack {
	for _, s := range a.stacks {
		if s.unseen != "" {
			return s
		}
	}
	return nil
}

// forecast goes from the planned stacks to the result.
func (a *application) forecast() (Result, error) {
	for _, s := range a.stacks {
		a.rows = append(a.rows, s.rows()...)
	}
	a.findTargets()
	for _, r := range a.rows {
		r.forecastCount()
	}
	for _, r := range a.rows {
		checkService(r)
	}
	for _, t := range a.targets {
		a.report(t.row, t.check())
	}
	a.report(nil, a.removedTargets())
	for _, s := range a.stacks {
		checkHelpers(s)
		a.report(nil, checkStack(s))
	}
	if err := a.stacks[0].err; err != nil {
		return Result{}, err
	}
	result := Result{Findings: a.shown(a.findings)}
	for _, r := range a.rows {
		result.Services = append(result.Services, r.result())
	}
	return result, nil
}

// report files findings under a service, or under none where r is nil.
func (a *application) report(r *row, findings []Finding) {
	if r == nil {
		a.findings = append(a.findings, findings...)
		return
	}
	r.Findings = append(r.Findings, findings...)
}
