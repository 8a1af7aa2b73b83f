// Package changes works out what a deploy does to each resource of a stack and its nested stacks.
// It does no I/O: it computes from a snapshot, under snapshot.Reader.Settle.
//
// Each stack gets two scopes, in which expressions are evaluated: Before, for the deployed template,
// and After, for the planned one. A resource's Change is the difference between its properties in
// the two. It is certain, or only possible, and then its Doubt says why.
package changes

import (
	"cmp"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/cdkout"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/forecast/snapshot"
	"github.com/headcount/headcount/pkg/wire"
)

// Deploy is the deploy to forecast.
type Deploy struct {
	Stack      string
	Template   *template.Template
	Source     snapshot.Source      // where Template came from
	Parameters map[string]string    // those left out keep their deployed values
	Tags       map[string]string    // nil keeps the deployed ones
	ChangeSet  *awsclient.ChangeSet // if set, it brings the parameters and tags
	Outputs    *cdkout.Outputs      // set for a stack of a CDK app
	// Previous is set for a deploy that has begun. It is the template that the deploy replaces, as written.
	Previous *template.Template
}

// Answer returns the DesiredCount that a Custom::DesiredCount will hold after the deploy.
type Answer func(*Stack, *template.Resource) *tree.Node

// Application is a root stack with its nested stacks, before and after a deploy.
type Application struct {
	Snapshot *snapshot.Snapshot
	Stacks   []*Stack // parents first

	macro   template.Macro
	earlier cdkout.Outputs // what the stacks that are deployed first will change
	answer  Answer
	err     error                     // ends the whole forecast
	exports map[string]comingExport   // by the export's name
	writers map[string]ssmWriter      // by the name in Parameter Store
	secrets map[template.Unknown]bool // what stands for each NoEcho parameter
}

// Of follows a deploy through the stacks.
func Of(snap *snapshot.Snapshot, deploy Deploy, answer Answer) (*Application, error) {
	a := newApplication(snap, answer)
	a.macro = template.Macro{Invoke: wire.Macro{}.Invoke, RequestID: "the next deploy"}
	if deploy.Outputs != nil {
		a.earlier = *deploy.Outputs
	}
	root := a.addStack("", snap.Root, nil)
	if deploy.Previous != nil {
		if err := root.declarePrevious(deploy.Previous); err != nil {
			return a, err
		}
	}
	err := root.planRoot(deploy)
	if deploy.Outputs != nil && err == nil {
		deploy.Outputs.Changed = root.changedOutputs(deploy.Stack)
		deploy.Outputs.Dropped = a.droppedImports()
	}
	return a, cmp.Or(err, a.err)
}

// OfRelease follows a deploy of the deployed templates that gives every service a new task definition.
func OfRelease(snap *snapshot.Snapshot, answer Answer) (*Application, error) {
	a := newApplication(snap, answer)
	planRelease(a.addStack("", snap.Root, nil), nil)
	return a, snap.Root.Err
}

func newApplication(snap *snapshot.Snapshot, answer Answer) *Application {
	return &Application{
		Snapshot: snap,
		answer:   answer,
		exports:  map[string]comingExport{},
		writers:  map[string]ssmWriter{},
		secrets:  map[template.Unknown]bool{},
	}
}

// UnseenStack returns a stack whose planned template cannot be known, or nil.
func (a *Application) UnseenStack() *Stack {
	for _, s := range a.Stacks {
		if s.Unseen != "" {
			return s
		}
	}
	return nil
}
