package forecast

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/internal/count"
	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
	"github.com/headcount/headcount/pkg/internal/wiring"
)

// Each remedy fits the service as it is wired, and the way in which its template gets wired.

const (
	changeSetRemedy = "make a change set, and plan that with --change-set"
	changeATag      = "change one of the service's Tags in the same deploy"
)

// wireRemedy says how to wire a service that is not.
func wireRemedy(r *row) string {
	if isCodeDeploy(r.after) {
		return "leave DesiredCount out and, since an update of a CODE_DEPLOY service's count alone may fail, " + changeATag
	}
	return howToWire(r) + ", or leave DesiredCount out"
}

func howToWire(r *row) string {
	settings := r.declared.Node.Get("Metadata", "Headcount")
	isOptedOut := settings.Get("Wiring").Text() == "None"
	controller := cmp.Or(r.after.Get("DeploymentController", "Type").Text(), "ECS")
	hasOwnTarget := r.target != nil && r.target.stack == r.stack && slices.Contains(r.target.named, r.LogicalID)
	isSelected := settings != nil || (hasOwnTarget && controller == "ECS")
	const selectIt = "give the service Metadata.Headcount, even an empty one,"
	switch {
	case isOptedOut:
		return "take Wiring: None out of the service's Metadata.Headcount" + thenWire(r)
	case r.stack.usesMacro() && isSelected:
		return "set Wiring: Attribute in the service's Metadata.Headcount"
	case r.stack.usesMacro():
		return selectIt + " so that the macro wires it"
	case howToAddMacro(r) != "" && isSelected:
		return "wire the service (" + howToAddMacro(r) + ")"
	case howToAddMacro(r) != "":
		return selectIt + thenWire(r)
	case isSelected:
		return "wire the service (headcount wire)"
	}
	return "wire the service (headcount wire --service " + r.LogicalID + ")"
}

// howToAddMacro says how to add the macro, for a service that headcount wire cannot edit. Otherwise it returns "".
func howToAddMacro(r *row) string {
	written := r.stack.asWritten()
	isMadeByCDK := r.declared.Node.Get("Metadata", "aws:cdk:path") != nil
	isMadeByLoop := len(written.Loops) > 0 && written.Resource(r.LogicalID) == nil
	switch {
	case isMadeByCDK:
		return `call addTransform("Headcount") on its CDK stack`
	case isMadeByLoop:
		return "list Headcount after AWS::LanguageExtensions in Transform"
	}
	return ""
}

// thenWire ends a remedy that edits Metadata.Headcount, which only the macro reads by itself.
func thenWire(r *row) string {
	if r.stack.usesMacro() {
		return ""
	}
	return " and " + cmp.Or(howToAddMacro(r), "run headcount wire -w")
}

func whereSettingsGo(r *row) string { return "in the service's Metadata.Headcount" + thenWire(r) }

// resetRemedy says how to stop an update from sending a count that is too low.
func resetRemedy(r *row) string {
	source := r.countSource()
	if source == nil {
		return fixedCountRemedy(r)
	}
	switch {
	case !source.change.edit.Certain || copyIsStale(r):
		return "that is the stored count, so " + wakeRemedy(r)
	case source.decision.Action == count.Replace:
		return source.ID + " takes this update for a replacement, so set OnReplacement: Live " + whereSettingsGo(r)
	}
	return source.ID + " gives the stored count so as not to undo a release made outside the stack; put the live TaskDefinition in the template"
}

// fixedCountRemedy is resetRemedy for a count that comes from the template.
func fixedCountRemedy(r *row) string {
	const allow = "if that is meant, pass --ignore count-reset"
	if off := switchedOffHelper(r); off != nil {
		return fmt.Sprintf("the condition %s is false, which turns %s off; %s", off.Condition, off.ID, allow)
	}
	if isLoweredOnPurpose(r) {
		return allow
	}
	return wireRemedy(r)
}

// switchedOffHelper returns a Headcount resource that names the service, and whose condition is false. Or nil.
func switchedOffHelper(r *row) *template.Resource {
	for _, declared := range r.stack.after.OfType(wiring.AttributeType, wiring.HandoffType) {
		if wiring.ServiceOf(declared) == r.LogicalID && !r.stack.keeps(declared.ID) {
			return declared
		}
	}
	return nil
}

// isLoweredOnPurpose reports whether the user edits the count of a service that nothing else scales.
func isLoweredOnPurpose(r *row) bool {
	stored := number(r.storedCount())
	return r.Range == nil && r.target == nil && r.update.Certain && stored != nil && *stored == r.live.Desired
}

// copyIsStale reports whether a property changes that its Custom::DesiredCount's copy does not follow.
func copyIsStale(r *row) bool {
	for key, difference := range r.properties {
		if difference.Possible() && !tree.Equal(template.At(r.after, key), template.At(r.helper.change.after, "Service", key)) {
			return true
		}
	}
	return false
}

// wakeRemedy says how to make a Custom::DesiredCount run in this deploy.
func wakeRemedy(r *row) string {
	if copyIsStale(r) && !r.stack.usesMacro() {
		return "bring its Service up to date (headcount wire -w)"
	}
	return refreshRemedy(r)
}

func refreshRemedy(r *row) string {
	if r.stack.usesMacro() {
		return "set Refresh: EveryDeploy in the service's Metadata.Headcount"
	}
	return "give it a Refresh that changes on every deploy (headcount wire -w --refresh)"
}

// applyRemedy says how to make an edit of the count take effect.
func applyRemedy(r *row) string {
	settings := r.helper.request.Settings
	wanted := *settings.Initial
	isBelowRange := settings.Minimum != nil && wanted < *settings.Minimum
	isAboveRange := settings.Maximum != nil && wanted > *settings.Maximum
	switch {
	case isBelowRange || isAboveRange:
		return "that count is outside MinCapacity and MaxCapacity, so change those"
	case r.Wiring == wiring.Handoff && wanted < *r.CountAfter:
		return "a handoff only raises, so " + byHand(r, wanted)
	case r.helper.change.isNew:
		return "an edit is applied only once the service is wired, so deploy the wiring first, with OnCountEdit: Apply"
	}
	return "to apply such edits, set OnCountEdit: Apply " + whereSettingsGo(r)
}

func byHand(r *row, desired int) string {
	return fmt.Sprintf("after the deploy, run aws ecs update-service --cluster %s --service %s --desired-count %d", r.live.Cluster, r.live.Name, desired)
}

// dropRemedy says how to make a new service start with the count of the one that it takes over from.
func dropRemedy(r *row, outgoing *row) string {
	if outgoing.stack != r.stack {
		return fmt.Sprintf("no count is handed from one stack to another, so start it at %d", outgoing.live.Desired)
	}
	var settings []string
	if r.helper == nil || r.helper.request.Settings.OnReplacement != count.Live {
		settings = append(settings, "OnReplacement: Live")
	}
	if outgoing != r && !slices.Contains(r.predecessors(), outgoing.LogicalID) {
		settings = append(settings, "PreviousLogicalIds: ["+outgoing.LogicalID+"]")
	}
	isCapped := r.rangeAfter() != nil && r.rangeAfter().Max < outgoing.live.Desired
	var steps []string
	if settings != nil {
		steps = append(steps, "set "+strings.Join(settings, " and ")+" "+whereSettingsGo(r))
	}
	if isCapped {
		steps = append(steps, fmt.Sprintf("raise MaxCapacity to %d", outgoing.live.Desired))
	}
	if steps == nil && r.countSource() != nil && !r.helper.mayRun() {
		return wakeRemedy(r)
	}
	if steps == nil {
		return "check the range of its scalable target, and that Headcount's resource has the same (headcount wire --check)"
	}
	return "to keep the count, " + strings.Join(steps, ", and ")
}
