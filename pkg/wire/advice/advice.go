// Package advice says what to do about a service, given how wire would treat it. plan, audit,
// rehearse and wire take their words from here, so that they agree. It does no I/O.
package advice

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// Settings, as they are written in Metadata.Headcount.
const (
	KeepLiveCount = "OnReplacement: Live"
	ApplyEdits    = "OnCountEdit: Apply"
	AlwaysRefresh = "Refresh: EveryDeploy"

	byAttribute = "Wiring: Attribute"
	byHandoff   = "Wiring: Handoff"
)

// UnusedSettings is what to say of a service that IgnoresSettings.
const UnusedSettings = "Metadata.Headcount asks for wiring that the service lacks, since neither the macro nor wire has acted on it"

// Service is a service as its author wrote it.
type Service struct {
	*template.Resource
	Written   *template.Template // before any transform
	HasTarget bool               // a scalable target in that template points at it
	IsPicked  bool               // a Headcount resource in that template names it, or wire's options do

	Attribute  string // the logical id of its Custom::DesiredCount, if it has one
	HasHandoff bool
}

// MayStartAtZero reports whether the service must be able to start with no tasks, which takes the attribute.
func (s Service) MayStartAtZero() bool {
	initial := cmp.Or(
		s.settings().Get("InitialDesiredCount"),
		s.Properties.Get("InitialDesiredCount"),
		s.Written.Root.Get("Metadata", "Headcount", "InitialDesiredCount"),
		s.Properties.Get("DesiredCount"),
	)
	return s.Written.MayBe("0", initial)
}

// CanBeWired reports whether any setting gets the service wired.
func (s Service) CanBeWired() bool { return s.Obstacle() == "" || s.Obstacle().Yields() }

// Wire says how to protect a service that is not wired, with any settings beyond the defaults.
func (s Service) Wire(more Edit) string {
	entries := s.EntriesToWire(more)
	switch {
	case s.NeedsProtect():
		return s.protect(more)
	case entries != nil:
		return s.setInMetadata(entries...)
	case s.isMadeByLoop():
		return addMacroAfterLoops
	}
	return "add Headcount to the template's Transform, or run headcount wire -w FILE"
}

// EntriesToWire returns what Wire says to write in the service's Metadata.Headcount.
func (s Service) EntriesToWire(more Edit) []string {
	entries := more.Entries()
	macroPassesOver := entries == nil && s.Written.UsesMacro() && !s.isMadeByLoop()
	if s.LeftAlone() != "" || macroPassesOver { // it must be picked out
		return slices.Insert(entries, 0, s.wiring())
	}
	return entries
}

func (s Service) wiring() string {
	if s.MayStartAtZero() {
		return byAttribute
	}
	return byHandoff
}

// Act says how to put into effect the settings that a template already states.
func (s Service) Act() string {
	switch {
	case s.NeedsProtect():
		return "move those settings into a call of Headcount.protect"
	case s.isMadeByLoop():
		return addMacroAfterLoops
	}
	return "run headcount wire -w, or add Headcount to the template's Transform"
}

// Accept says how to accept a finding about the service, or other resource, at a path from the root template.
func Accept(root *template.Template, path, code string) string {
	if isMadeByCDK(root) {
		return fmt.Sprintf("call Headcount.accept(stack, %q, %q)", path, code)
	}
	where := "template"
	if strings.Contains(path, "/") {
		where = "root template"
	}
	return fmt.Sprintf("put %s: [%s] in the %s's Metadata.HeadcountAccept", path, code, where)
}

// IgnoresSettings reports whether Metadata.Headcount asks for wiring that the service lacks.
// custom is the Headcount resource that names it, or nil.
func (s Service) IgnoresSettings(custom *template.Resource) bool {
	defaults := s.Written.Root.Get("Metadata", "Headcount")
	if s.Written.UsesMacro() || cmp.Or(s.settings(), defaults) == nil || s.LeftAlone() != "" {
		return false
	}
	if custom == nil {
		return true
	}
	for _, key := range []string{"OnReplacement", "OnCountEdit"} {
		inEffect := custom.Properties.Get(key)
		if asked := cmp.Or(s.settings().Get(key), inEffect, defaults.Get(key)); !tree.Equal(asked, inEffect) {
			return true
		}
	}
	lacks := func(id string) bool { return !slices.Contains(custom.Properties.Get("PreviousLogicalIds").Texts(), id) }
	return slices.ContainsFunc(s.settings().Get("PreviousLogicalIds").Texts(), lacks)
}

// stated returns a setting of the service, or else of its template.
func (s Service) stated(key string) *tree.Node {
	return cmp.Or(s.settings().Get(key), s.Written.Root.Get("Metadata", "Headcount", key))
}

func (s Service) settings() *tree.Node { return s.Node.Get("Metadata", "Headcount") }

// Edit is a change of a service's settings.
type Edit struct {
	KeepLiveCount bool
	ApplyEdits    bool
	StartAtZero   bool
	Predecessor   string // a logical id to take over from
	Second        string // one more, beside Predecessor
}

// Entries returns the edit as it is written in Metadata.Headcount.
func (e Edit) Entries() []string {
	var entries []string
	if e.KeepLiveCount {
		entries = append(entries, KeepLiveCount)
	}
	if e.ApplyEdits {
		entries = append(entries, ApplyEdits)
	}
	if e.StartAtZero {
		entries = append(entries, byAttribute)
	}
	if e.Predecessor != "" {
		entries = append(entries, "PreviousLogicalIds: ["+strings.Join(e.predecessors(), ", ")+"]")
	}
	return entries
}

func (e Edit) predecessors() []string { return strings.Fields(e.Predecessor + " " + e.Second) }

// Set says how to edit the service's settings.
func (s Service) Set(edit Edit) string {
	if s.NeedsProtect() {
		return s.protect(edit)
	}
	return s.setInMetadata(edit.Entries()...)
}

func (s Service) setInMetadata(entries ...string) string {
	return "set " + strings.Join(entries, ", ") + " in the service's Metadata.Headcount" + s.ThenWire()
}

// Refresh says how to make the service's Custom::DesiredCount run on every deploy.
func (s Service) Refresh() string {
	switch {
	case s.NeedsProtect():
		return s.protect(Edit{})
	case s.Written.UsesMacro() || s.stated("Refresh") != nil:
		return s.setInMetadata(AlwaysRefresh)
	}
	return "run headcount wire -w, which gives it a Refresh that changes on every deploy"
}

// LeaveCountOut says how to take the service's count out of its template.
func (s Service) LeaveCountOut() string {
	if s.NeedsProtect() {
		return "call Headcount.release(service) to leave its count out"
	}
	return "leave DesiredCount out"
}

// SetPercentages says how to set the bounds of a rolling update.
func (s Service) SetPercentages(minimum, maximum int) string {
	if s.IsMadeByCDK() {
		return fmt.Sprintf("set minHealthyPercent: %d and maxHealthyPercent: %d in the service's props", minimum, maximum)
	}
	return fmt.Sprintf("set MinimumHealthyPercent: %d and MaximumPercent: %d in the service's DeploymentConfiguration", minimum, maximum)
}

// IsWiredInFile reports whether it takes headcount wire to keep the service's wiring up to date.
func (s Service) IsWiredInFile() bool { return !s.Written.UsesMacro() && !s.IsMadeByCDK() }

// ThenWire ends a remedy with an edit that the wiring must follow, as the macro's and the CDK's do by themselves.
func (s Service) ThenWire() string {
	switch {
	case !s.IsWiredInFile():
		return ""
	case s.isMadeByLoop():
		return " and " + addMacroAfterLoops
	}
	return " and run headcount wire -w"
}

const addMacroAfterLoops = "list Headcount after AWS::LanguageExtensions in Transform"

// isMadeByLoop reports whether the service is out of headcount wire's reach, in an Fn::ForEach.
func (s Service) isMadeByLoop() bool {
	return len(s.Written.Loops) > 0 && s.Written.Resource(s.ID) == nil
}
