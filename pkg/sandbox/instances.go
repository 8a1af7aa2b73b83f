package sandbox

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/headcount/headcount/pkg/internal/tree"
)

// AddInstance registers an active container instance with the given attributes.
func (s *Sandbox) AddInstance(cluster string, attributes map[string]string) {
	defer s.lock()()
	s.instances[cluster] = append(s.instances[cluster], attributes)
}

func (s *Sandbox) listContainerInstances(in *tree.Node) (*tree.Node, *apiError) {
	var arns []string
	for i, attributes := range s.instances[clusterOf(in)] {
		matched, err := satisfies(attributes, in.Get("filter").Text())
		if err != nil {
			return nil, err
		}
		if matched {
			arns = append(arns, arn("ecs", fmt.Sprintf("container-instance/%s/%d", clusterOf(in), i)))
		}
	}
	arns, next := page(arns, in.Get("nextToken").Text(), s.options.PageSize)
	out := tree.Pair("containerInstanceArns", tree.Strings(arns...))
	if next != "" {
		out = out.With("nextToken", tree.String(next))
	}
	return out, nil
}

var comparison = regexp.MustCompile(`^\s*attribute:(\S+?)\s*(==|!=|=~|\bin\b|\bexists\b)\s*(.*?)\s*$`)

// satisfies knows the part of the cluster query language that compares attributes, joined by "and".
func satisfies(attributes map[string]string, filter string) (bool, *apiError) {
	if filter == "" {
		return true, nil
	}
	all := true
	for term := range strings.SplitSeq(filter, " and ") {
		parts := comparison.FindStringSubmatch(term)
		if parts == nil {
			return false, &apiError{400, "InvalidParameterException", "the sandbox cannot evaluate " + term}
		}
		value, present := attributes[parts[1]]
		like, _ := regexp.MatchString("^(?:"+parts[3]+")$", value)
		listed := slices.Contains(strings.FieldsFunc(parts[3], func(r rune) bool { return strings.ContainsRune("[], ", r) }), value)
		all = all && present && map[string]bool{"==": value == parts[3], "!=": value != parts[3], "=~": like, "in": listed, "exists": true}[parts[2]]
	}
	return all, nil
}

func (s *Sandbox) describeContainerInstances(in *tree.Node) (*tree.Node, *apiError) {
	var instances []*tree.Node
	for _, id := range in.Get("containerInstances").Texts() {
		i, err := strconv.Atoi(lastSegment(id))
		if err != nil || i < 0 || i >= len(s.instances[clusterOf(in)]) {
			return nil, &apiError{400, "InvalidParameterException", "no such container instance: " + id}
		}
		var attributes []*tree.Node
		values := s.instances[clusterOf(in)][i]
		for _, name := range slices.Sorted(maps.Keys(values)) {
			attributes = append(attributes, tree.Pair("name", tree.String(name)).With("value", tree.String(values[name])))
		}
		instances = append(instances, tree.Pair("attributes", tree.NewList(attributes...)))
	}
	return tree.Pair("containerInstances", tree.NewList(instances...)), nil
}
