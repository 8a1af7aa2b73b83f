package rehearse

import (
	"fmt"
	"slices"
	"strings"

	"github.com/headcount/headcount/internal/rehearsal"
	"github.com/headcount/headcount/pkg/wire/advice"
)

// Each remedy that promises something is an edit that one of the columns rehearses.
var (
	leaveOut    = say("To protect ", " in updates, leave DesiredCount out.")
	turnOn      = say("To see what Headcount does for ", ", turn autoscaling on with --parameter-overrides.")
	readNotes   = say("For ", ", see the notes under its table.")
	listOldID   = say("When you rename ", ", list its old logical id in PreviousLogicalIds.")
	notActedOn  = say("For ", ", "+advice.UnusedSettings+".")
	targetFails = say("The scalable target of ", " fails in the model, and is assumed to work on AWS.")
)

func say(before, after string) rehearsal.Advice {
	return rehearsal.Advice{Sentence: rehearsal.Sentence{Before: before, After: after}}
}

func (o outcome) advice() []rehearsal.Advice {
	var all []rehearsal.Advice
	if o.ignoresSettings {
		all = append(all, notActedOn)
	}
	if o.misaimed != nil {
		all = append(all, targetFails)
	}
	switch {
	case o.offTarget != nil:
		return append(all, turnOn)
	case o.bounds == nil && !o.shows(asWritten, isProblem):
		return all
	}
	all = append(all, o.remedy()...)
	if o.cells[renameRow][asRecommended].Shrunk && o.isSafe(asRecommended) {
		all = append(all, listOldID)
	}
	return all
}

// remedy returns at most one piece of advice.
func (o outcome) remedy() []rehearsal.Advice {
	curesDip := o.shows(asWritten, isDip) && !o.shows(asRecommended, isDip)
	curesRename := harms(o.cells[renameRow][asWritten]) && !harms(o.cells[renameRow][asRecommended])
	macroServes := o.refusal == nil && o.isSafe(asRecommended)
	leavingOutServes := !o.isWired() && !o.shows(countLeftOut, isLoss) && !o.shows(countLeftOut, isProblem)
	switch {
	case o.isSafe(asWritten) && !curesDip && !curesRename:
		return nil
	case macroServes:
		return []rehearsal.Advice{o.wire()}
	case leavingOutServes && o.shows(asWritten, isLoss):
		return []rehearsal.Advice{leaveOut}
	}
	return []rehearsal.Advice{readNotes}
}

// isSafe passes over the rename, which no wiring survives where the predecessor cannot be found.
func (o outcome) isSafe(column int) bool {
	others := slices.Delete(slices.Clone(o.cells), renameRow, renameRow+1)
	return !slices.ContainsFunc(others, func(row []Cell) bool { return harms(row[column]) })
}

func harms(c Cell) bool { return isMarked(c) || isProblem(c) }

// wire says how to give the service the recommended settings.
func (s *subject) wire() rehearsal.Advice {
	const protect = "To protect "
	if s.written.IsMadeByCDK() {
		return say(protect, ", "+s.written.Wire(advice.Edit{})+".")
	}
	template := "the template"
	if s.stack.parent != nil {
		template = "the nested stack's own template"
	}
	wired := say(protect, s.edits(template, "on the service"))
	wired.ForSeveral = rehearsal.Sentence{Before: protect, After: s.edits(template, "on each service")}
	if s.takesDefaults() {
		wired.ForSeveral.After = s.edits(template, "at the top level of "+template)
	}
	return wired
}

// edits ends the sentence that wire starts.
func (s *subject) edits(template, where string) string {
	edits := fmt.Sprintf("\nset Metadata: {Headcount: {%s}} %s", strings.Join(recommendedSettings(s.mayStartAtZero), ", "), where)
	switch {
	case s.stack.template.UsesMacro():
		// The settings are enough.
	case len(s.customResources) > 0: // its author keeps the wiring in the file, and may not be allowed a macro
		edits += ", and run headcount wire -w"
	case s.stack.template.Transforms() == nil:
		edits = " add Transform: Headcount to " + template + ", and" + edits
	default:
		edits = " list Headcount last under Transform in " + template + ", and" + edits
	}
	return fmt.Sprintf(", use the %s:%s.", s.recommendedWiring(), edits)
}

// takesDefaults reports whether one line for the whole template would give the service the recommended settings.
func (s *subject) takesDefaults() bool {
	root := s.stack.template.Root
	statesPolicy := func(custom string) bool { return root.Get(propertyPath(custom, "OnReplacement")...) != nil }
	statesSetting := func(key string) bool { return root.Get(settingPath(s.id, key)...) != nil }
	hasOwn := statesSetting("Wiring") || statesSetting("OnReplacement") || slices.ContainsFunc(s.customResources, statesPolicy)
	return !hasOwn && s.leftAlone == "" && !s.mayStartAtZero
}
