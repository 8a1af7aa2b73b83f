package forecast

import (
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
	"github.com/headcount/headcount/pkg/internal/wiring"
)

// This file holds the findings about a service that takes over from another.

// outgoing returns the running service whose work this one does after the deploy: itself,
// unless it is new. It returns nil if there is none.
func (r *row) outgoing() *row {
	if !r.isNew && r.live != nil {
		return r
	}
	var largest *row
	for _, other := range r.stack.app.rows {
		isPredecessor := other.stack == r.stack && other.live != nil && slices.Contains(r.predecessors(), other.LogicalID)
		if isPredecessor && (largest == nil || other.live.Desired > largest.live.Desired) {
			largest = other
		}
	}
	if largest != nil {
		return largest
	}
	if old := r.renamedFrom(); old != nil && old.live != nil {
		return old
	}
	return nil
}

// predecessors returns the logical ids that the service's Headcount resource takes over from.
func (r *row) predecessors() []string {
	if r.helper == nil {
		return nil
	}
	var old wiring.Settings
	if deployed := r.stack.before.Resource(r.helper.ID); deployed != nil {
		old.ServiceLogicalID = wiring.ServiceIn(r.stack.before, deployed)
	}
	return r.helper.request.Settings.Predecessors(old)
}

func checkReplacementDrop(r *row) []Finding {
	ownHelperFails := r.helper != nil && r.helper.failure != ""
	if r.starts == nil || ownHelperFails || r.helperFails() {
		return nil
	}
	outgoing := r.outgoing()
	if outgoing == nil || !outgoing.isRunning() {
		return nil
	}
	subject := "the new service starts"
	if !r.replacement.Certain {
		subject = "if the service is replaced, the new one starts"
	}
	lowest := lowestOf(r.starts)
	starts := tree.NewList(r.starts...)
	switch {
	case lowest != nil && *lowest < outgoing.live.Desired:
		return replacementDrop.say("%s at %d, where the old one has %d; %s", subject, *lowest, outgoing.live.Desired, dropRemedy(r, outgoing))
	case !template.Known(starts):
		return replacementDrop.say("%s at a count that is not known (%s), where the old one has %d; %s",
			subject, template.Why(starts), outgoing.live.Desired, dropRemedy(r, outgoing))
	}
	return nil
}

func checkLikelyRename(r *row) []Finding {
	old := r.renamedFrom()
	switch {
	case old == nil:
		return nil
	case old.stack != r.stack:
		return likelyRename.say("this looks like %s in another stack, which deletes one service and creates another; "+
			"to keep the service, keep its stack and logical id, or move it with a stack refactor", old.name())
	case slices.Contains(r.predecessors(), old.LogicalID):
		return nil
	}
	return likelyRename.say("this looks like %[1]s under a new logical id, which deletes one service and creates another; "+
		"to take over from it, add PreviousLogicalIds: [%[1]s] %[2]s", old.LogicalID, whereSettingsGo(r))
}

// renamedFrom returns the outgoing service that a new one resembles most, if any does.
func (r *row) renamedFrom() *row {
	if !r.isNew {
		return nil
	}
	var best *row
	bestScore := 0
	for _, old := range r.stack.app.rows {
		if old.Action != Delete || old.express || old.isGone {
			continue
		}
		if score := likeness(r, old); score > bestScore {
			best = old
			bestScore = score
		}
	}
	return best
}

// likeness is 0 for a service that is unlike this one. Each sign counts for more than all those after it.
func likeness(r *row, old *row) int {
	same := func(key string) bool {
		return r.after.Get(key) != nil && tree.Equal(old.before.Get(key), r.after.Get(key))
	}
	// Moving a CDK construct renames its task definition too, but not its containers.
	own := containers(r.stack.after, r.LogicalID)
	sameContainers := own != nil && slices.Equal(own, containers(old.stack.before, old.LogicalID))
	score := 0
	if same("ServiceName") {
		score += 4
	}
	if same("TaskDefinition") {
		score += 2
	}
	if sameContainers {
		score++
	}
	return score
}

// containers returns the name and image of each of a service's containers, less the image's tag.
func containers(scope *template.Scope, serviceID string) []string {
	definition := taskDefinitionOf(scope, serviceID)
	if definition == nil {
		return nil
	}
	var found []string
	for _, container := range scope.Eval(definition.Properties).Get("ContainerDefinitions").Items() {
		repository := container.Get("Image").Text()
		if colon := strings.LastIndexByte(repository, ':'); colon > strings.LastIndexByte(repository, '/') {
			repository = repository[:colon]
		}
		found = append(found, container.Get("Name").Text()+" "+repository)
	}
	return found
}

// taskDefinitionOf returns the resource that a service runs, if its template has it.
func taskDefinitionOf(scope *template.Scope, serviceID string) *template.Resource {
	name, _ := template.Referent(scope.Branch(scope.Resource(serviceID).Properties.Get("TaskDefinition")))
	if resource := scope.Resource(name); resource != nil && resource.Type == template.TaskDefinitionType {
		return resource
	}
	return nil
}
