package sandbox

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

// AddInstance registers an active container instance with the given attributes.
func (s *Sandbox) AddInstance(cluster string, attributes map[string]string) {
	defer s.lock()()
	s.instances[cluster] = append(s.instances[cluster], attributes)
}

func (s *Sandbox) listContainerInstances(in *tree.Node) (*tree.Node, *apiError) {
	cluster := clusterName(in.Get("cluster"))
	var arns []string
	for i, attributes := range s.instances[cluster] {
		matched, err := satisfies(attributes, in.Get("filter").Text())
		if err != nil {
			return nil, err
		}
		if matched {
			arns = append(arns, s.arn("ecs", fmt.Sprintf("container-instance/%s/%d", cluster, i)))
		}
	}
	arns, next := page(arns, in.Get("nextToken").Text(), s.options.PageSize)
	return tree.Pair("containerInstanceArns", tree.Strings(arns...)).With("nextToken", optional(next)), nil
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
			return false, invalidParameter("the sandbox cannot evaluate %s", term)
		}
		value, present := attributes[parts[1]]
		if !present || !compare(value, parts[2], parts[3]) {
			all = false
		}
	}
	return all, nil
}

func compare(value, operator, operand string) bool {
	switch operator {
	case "==":
		return value == operand
	case "!=":
		return value != operand
	case "=~":
		matched, _ := regexp.MatchString("^(?:"+operand+")$", value) // a bad pattern matches nothing
		return matched
	case "in":
		listed := strings.FieldsFunc(operand, func(r rune) bool { return strings.ContainsRune("[], ", r) })
		return slices.Contains(listed, value)
	}
	return operator == "exists"
}

func (s *Sandbox) describeContainerInstances(in *tree.Node) (*tree.Node, *apiError) {
	cluster := clusterName(in.Get("cluster"))
	registered := s.instances[cluster]
	claimed := s.claimsIn(cluster, nil)
	var instances []*tree.Node
	for _, id := range in.Get("containerInstances").Texts() {
		i, err := strconv.Atoi(lastSegment(id))
		if err != nil || i < 0 || i >= len(registered) {
			return nil, invalidParameter("no such container instance: %s", id)
		}
		var attributes []*tree.Node
		for _, name := range slices.Sorted(maps.Keys(registered[i])) {
			attributes = append(attributes, tree.Pair("name", tree.String(name)).With("value", tree.String(registered[i][name])))
		}
		instances = append(instances, tree.Pair("containerInstanceArn", tree.String(id)).
			With("attributes", tree.NewList(attributes...)).
			With("remainingResources", tree.NewList(describePorts("PORTS", "tcp", claimed[i]), describePorts("PORTS_UDP", "udp", claimed[i]))))
	}
	return tree.Pair("containerInstances", tree.NewList(instances...)), nil
}
