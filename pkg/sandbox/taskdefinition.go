package sandbox

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

// BrokenImage is an image whose tasks never start. So is any that has its tag.
const BrokenImage = "busybox:" + brokenTag

const brokenTag = "does-not-exist"

type taskDefinitionHandler struct{ opaque }

func (taskDefinitionHandler) replaces(old, properties *tree.Node) bool {
	return !tree.Equal(old.With("Tags", nil), properties.With("Tags", nil))
}

func (h taskDefinitionHandler) create(r *resource) error {
	family := lastSegment(r.properties.Get("Family").Text())
	if family == "" {
		family = h.generatedName(r)
	}
	h.revisions[family]++
	r.physicalID = h.definitionARN(fmt.Sprintf("%s:%d", family, h.revisions[family]))
	h.definitions[r.physicalID] = r.properties.With("Family", tree.String(family))
	return nil
}

// definitionARN completes a family, or a family and revision.
func (s *Sandbox) definitionARN(reference string) string {
	name := lastSegment(reference)
	if !strings.Contains(name, ":") {
		name = fmt.Sprintf("%s:%d", name, max(s.revisions[name], 1))
	}
	return s.arn("ecs", "task-definition/"+name)
}

func (s *Sandbox) isBroken(config *serviceConfig) bool {
	arn := config.properties.Get("TaskDefinition")
	broken := func(n *tree.Node) bool { return strings.Contains(n.Text(), brokenTag) }
	failsItsCheck := func(n *tree.Node) bool { return slices.Contains(n.Get("HealthCheck", "Command").Texts(), "exit 1") }
	definition := s.definitions[arn.Text()]
	return broken(arn) || definition.Contains(broken) || definition.Contains(failsItsCheck)
}

func (s *Sandbox) describeTaskDefinition(in *tree.Node) (*tree.Node, *apiError) {
	arn := s.definitionARN(in.Get("taskDefinition").Text())
	p := s.definitions[arn]
	if p == nil { // registered elsewhere, and known only by its name
		p = tree.Pair("ContainerDefinitions", tree.NewList(tree.Pair("Image", tree.String(arn))))
	}
	containers := p.Get("ContainerDefinitions").Rewrite(func(_ string, container *tree.Node) *tree.Node {
		return withContainerDefaults(container, p.Get("NetworkMode").Text())
	})
	p = p.With("ContainerDefinitions", containers).With("TaskDefinitionArn", tree.String(arn))
	return tree.Pair("taskDefinition", onTheWire(reflect.TypeFor[types.TaskDefinition](), p)), nil
}

func withContainerDefaults(container *tree.Node, networkMode string) *tree.Node {
	mappings := container.Get("PortMappings").Rewrite(func(_ string, mapping *tree.Node) *tree.Node {
		hostPort := "0"
		if networkMode == "awsvpc" || networkMode == "host" {
			hostPort = mapping.Get("ContainerPort").Text()
		}
		mapping = withDefault(mapping, "tcp", "Protocol")
		return withDefault(mapping, hostPort, "HostPort")
	})
	return withDefault(container, "true", "Essential").With("PortMappings", mappings)
}
