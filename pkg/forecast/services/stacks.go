package services

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/forecast/changes"
	"github.com/headcount/headcount/pkg/forecast/snapshot"
	"github.com/headcount/headcount/pkg/schema"
)

// Stack is the forecast for one stack as a whole.
type Stack struct {
	*changes.Outline
	Planned *template.Template
	// Written returns the planned template before any transform. It may cost a read.
	Written func() *template.Template

	RevertsDrift  bool    // the deploy is a drift-aware change set
	MayHoldTasks  bool    // it, or a stack under it, may run or scale a service now
	LacksMacro    bool    // it needs the macro, which is not installed, and has no Headcount resource to say so
	HiddenTargets []Owner // the deployed targets that only CloudFormation can find in the planned template
	PartlyHidden  string  // what only CloudFormation knows of its templates

	stack *changes.Stack
}

// RefusedExports may cost reads, which only a plan needs to make.
func (s *Stack) RefusedExports() []changes.RefusedExport { return s.stack.RefusedExports() }

// RefusedReplacements returns those of a deploy with rollback off.
func (s *Stack) RefusedReplacements() []changes.RefusedReplacement {
	return s.stack.RefusedReplacements()
}

func (f *Forecast) completeStack(stack *Stack) {
	s := stack.stack
	stack.PartlyHidden = s.PartlyHidden()
	stack.MayHoldTasks = (s.Unseen != "" || s.Deployed.Err != nil) && f.mayHoldTasks(s)
	for _, old := range s.Leaving(template.TargetType) {
		if holder, scalesService := ownerOf(s, old); scalesService && holder.Doubt != "" {
			stack.HiddenTargets = append(stack.HiddenTargets, holder)
		}
	}
	if s.RunsMacro() && len(s.Existing(schema.AttributeType, schema.HandoffType)) == 0 {
		provider, err := s.App.Snapshot.Provider.Get(snapshot.Only{})
		stack.LacksMacro = err == nil && !provider.Installed
	}
}

func (f *Forecast) providerFault() error {
	// An older macro wires a service otherwise, even where this one would change nothing.
	isWiredByMacro := func(c *CustomResource) bool { return c.stack.RunsMacro() }
	if !slices.ContainsFunc(f.CustomResources, (*CustomResource).MayRun) && !slices.ContainsFunc(f.CustomResources, isWiredByMacro) {
		return nil
	}
	provider, err := f.app.Snapshot.Provider.Get(snapshot.Only{})
	if err != nil {
		return fmt.Errorf("cannot tell whether the provider is up to date: %w", err)
	}
	return provider.CheckRevision()
}

func (f *Forecast) mayHoldTasks(s *changes.Stack) bool {
	for _, r := range f.Services {
		mayRun := r.Live.ARN != "" && !r.Live.IsGone && (r.Live.Service == nil || r.IsRunning())
		if r.stack == s && mayRun {
			return true
		}
	}
	for _, holder := range f.owners {
		if holder.stack == s {
			return true
		}
	}
	isUnreadable := s.Deployed.Err != nil && !errors.Is(s.Deployed.Err, awsclient.ErrNoStack)
	return isUnreadable || slices.ContainsFunc(slices.Collect(maps.Values(s.Children)), f.mayHoldTasks)
}
