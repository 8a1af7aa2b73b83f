package plan

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/internal/live"
	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
)

// constraint is a memberOf expression in a cluster.
type constraint struct{ cluster, expression string }

// inspect makes the reads that only findings need, each once, and side by side.
func (p *planner) inspect() (err error) {
	references := map[string]bool{}
	for _, f := range p.forecasts {
		for _, reference := range f.releases() {
			references[reference] = true
		}
		if outside := f.after.Get("TaskDefinition"); f.onInstances() && outside.Text() != "" && template.Resolved(outside) && taskDefinitionOf(p.planned, f.LogicalID) == nil {
			references[outside.Text()] = true
		}
	}
	if p.definitions, err = readAll(p.ctx, references, p.aws.TaskDefinition); err != nil {
		return err
	}
	constraints := map[constraint]bool{}
	for _, f := range p.forecasts {
		for _, c := range p.constraints(f) {
			constraints[c] = true
		}
	}
	p.unplaceable, err = readAll(p.ctx, constraints, p.whyUnplaceable)
	return err
}

func readAll[K comparable, V any](ctx context.Context, wanted map[K]bool, read func(context.Context, K) (V, error)) (map[K]V, error) {
	keys := slices.Collect(maps.Keys(wanted))
	values := make([]V, len(keys))
	err := live.Each(ctx, keys, func(ctx context.Context, i int, key K) (err error) {
		values[i], err = read(ctx, key)
		return err
	})
	found := map[K]V{}
	for i, key := range keys {
		found[key] = values[i]
	}
	return found, err
}

// onInstances reports whether the service will place tasks on a known cluster's instances.
func (f *forecast) onInstances() bool {
	return f.after != nil && template.Resolved(f.after.Get("Cluster")) &&
		!strings.HasPrefix(f.after.Get("LaunchType").Text()+f.after.Get("CapacityProviderStrategy").Item(0).Get("CapacityProvider").Text(), "FARGATE")
}

func (p *planner) constraints(f *forecast) (found []constraint) {
	if !f.onInstances() {
		return nil
	}
	definition := p.definitions[f.after.Get("TaskDefinition").Text()]
	if r := taskDefinitionOf(p.planned, f.LogicalID); r != nil {
		definition = p.change(r).after
	}
	for _, owner := range []*tree.Node{f.after, definition} {
		for _, item := range owner.Get("PlacementConstraints").Items() {
			c := constraint{address(f.after).Cluster, item.Get("Expression").Text()}
			// task:group is about where tasks run at the moment, which the deploy itself changes.
			if item.Get("Type").Text() == "memberOf" && template.Resolved(item) && !strings.Contains(c.expression, "task:group") && !slices.Contains(found, c) {
				found = append(found, c)
			}
		}
	}
	return found
}

var attributeName = regexp.MustCompile(`attribute:([\w./\\-]+)`)

// whyUnplaceable returns "" if an instance matches, or if there is none to judge by.
func (p *planner) whyUnplaceable(ctx context.Context, c constraint) (string, error) {
	matching, err := p.aws.Instances(ctx, c.cluster, c.expression)
	if len(matching) > 0 || err != nil {
		return "", err
	}
	all, err := p.aws.Instances(ctx, c.cluster, "")
	if len(all) == 0 {
		return "", err
	}
	attributes, err := p.aws.Attributes(ctx, c.cluster, all)
	message := fmt.Sprintf("no active instance of cluster %s (it has %d) matches %q", c.cluster, len(all), c.expression)
	for _, match := range attributeName.FindAllStringSubmatch(c.expression, -1) {
		found := "; none has " + match[1]
		if values := attributes[match[1]]; values != nil {
			found = "; they report " + match[1] + " as " + strings.Join(slices.Sorted(slices.Values(values)), ", ")
		}
		if !strings.Contains(message, found) {
			message += found
		}
	}
	return message + "; change the constraint, or add instances that match", err
}

func (p *planner) unplaceableTasks(f *forecast) (messages []string) {
	for _, c := range p.constraints(f) {
		if p.unplaceable[c] != "" {
			messages = append(messages, p.unplaceable[c])
		}
	}
	return messages
}
