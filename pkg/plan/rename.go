package plan

import (
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
)

func (p *planner) likelyRename(f *forecast) []string {
	old := p.renamedFrom(f)
	if old == nil || slices.Contains(p.predecessors(f), old.LogicalID) {
		return nil
	}
	return say("this looks like %[1]s under a new logical id, which deletes one service and creates another; "+
		"to take over from it, add PreviousLogicalIds: [%[1]s] to the service's Metadata.Headcount", old.LogicalID)
}

// renamedFrom returns the outgoing service that a new one resembles most, if any does.
func (p *planner) renamedFrom(f *forecast) (best *forecast) {
	if f.Action != Create {
		return nil
	}
	bestScore := 0
	for _, old := range p.forecasts {
		if old.Action != Delete {
			continue
		}
		same := func(key string) bool {
			return f.after.Get(key) != nil && tree.Equal(old.before.Get(key), f.after.Get(key))
		}
		// Moving a CDK construct renames its task definition too, but not its containers.
		mine := containers(p.planned, f.LogicalID)
		score := 0
		for _, alike := range []bool{same("ServiceName"), same("TaskDefinition"), mine != nil && slices.Equal(mine, containers(p.deployed, old.LogicalID))} {
			if score *= 2; alike {
				score++
			}
		}
		if score > bestScore {
			best, bestScore = old, score
		}
	}
	return best
}

// containers returns the name and image of each of a service's containers, less the image's tag.
func containers(scope *template.Scope, serviceID string) (found []string) {
	definition := taskDefinitionOf(scope, serviceID)
	if definition == nil {
		return nil
	}
	for _, container := range scope.Eval(definition.Properties).Get("ContainerDefinitions").Items() {
		image := container.Get("Image")
		repository := image.Text()
		if colon := strings.LastIndexByte(repository, ':'); colon > strings.LastIndexByte(repository, '/') {
			repository = repository[:colon]
		}
		if !template.Known(image) {
			repository = ""
		}
		found = append(found, container.Get("Name").Text()+" "+repository)
	}
	return found
}

// taskDefinitionOf returns the resource that a service runs, if its template has it.
func taskDefinitionOf(scope *template.Scope, serviceID string) *template.Resource {
	name, _ := template.Referent(scope.Branch(scope.Resource(serviceID).Properties.Get("TaskDefinition")))
	if r := scope.Resource(name); r != nil && r.Type == template.TaskDefinitionType {
		return r
	}
	return nil
}
