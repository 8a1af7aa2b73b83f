package sandbox

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/headcount/headcount/pkg/internal/tree"
)

// tokenBucket is ECS's limit on reads of services: a burst of 100, then 20 a second.
type tokenBucket struct {
	owed float64
	at   time.Time
}

func (b *tokenBucket) take(now time.Time) bool {
	b.owed, b.at = max(b.owed-20*now.Sub(b.at).Seconds(), 0), now
	if b.owed+1 > 100 {
		return false
	}
	b.owed++
	return true
}

func clusterOf(in *tree.Node) string { return lastSegment(cmp.Or(in.Get("cluster").Text(), "default")) }

func (s *Sandbox) describeServices(in *tree.Node) (*tree.Node, *apiError) {
	names, cluster := in.Get("services").Texts(), clusterOf(in)
	switch {
	case !s.reads.take(s.Now()):
		return nil, errThrottled
	case len(names) > 10:
		return nil, &apiError{400, "InvalidParameterException", "service names can have at most 10 items."}
	case !slices.ContainsFunc(s.services, func(service *ecsService) bool { return service.Cluster == cluster }):
		return nil, &apiError{400, "ClusterNotFoundException", "Cluster not found."}
	}
	var services, failures []*tree.Node
	for _, name := range names {
		if service := s.findService(cluster, lastSegment(name)); service != nil {
			services = append(services, s.describe(service))
		} else {
			failures = append(failures, tree.Pair("arn", tree.String(name)).With("reason", tree.String("MISSING")))
		}
	}
	return tree.Pair("services", tree.NewList(services...)).With("failures", tree.NewList(failures...)), nil
}

// describe reports a service as ECS does: with ARNs for names, and its defaults filled in.
func (s *Sandbox) describe(service *ecsService) *tree.Node {
	p, status, event := service.properties, "INACTIVE", "has reached a steady state."
	if service.active {
		status = "ACTIVE"
	}
	if s.running(service) < service.Count() {
		event = "was unable to place a task."
	}
	role := "aws-service-role/ecs.amazonaws.com/AWSServiceRoleForECS"
	if p.Get("Role") != nil {
		role = lastSegment(p.Get("Role").Text())
	}
	if p.Get("TaskDefinition") != nil {
		p = p.With("TaskDefinition", tree.String(s.definitionARN(p.Get("TaskDefinition").Text())))
	}
	if p.Get("CapacityProviderStrategy") == nil {
		p = withDefault(p, "EC2", "LaunchType")
	}
	if p.Get("NetworkConfiguration") != nil {
		p = withDefault(p, "DISABLED", "NetworkConfiguration", "AwsvpcConfiguration", "AssignPublicIp")
	}
	maximum, minimum := "200", "100"
	if p = withDefault(p, "REPLICA", "SchedulingStrategy"); p.Get("SchedulingStrategy").Text() == "DAEMON" {
		maximum, minimum = "100", "0"
	}
	p = withDefault(p, maximum, "DeploymentConfiguration", "MaximumPercent")
	p = withDefault(p, minimum, "DeploymentConfiguration", "MinimumHealthyPercent")
	p = withDefault(p, "false", "DeploymentConfiguration", "DeploymentCircuitBreaker", "Enable")
	for key, value := range service.stackTags {
		p = p.With("Tags", tree.NewList(append(slices.Clip(p.Get("Tags").Items()), tree.Pair("Key", tree.String(key)).With("Value", tree.String(value)))...))
	}
	p = withDefault(p, "NONE", "PropagateTags").With("Status", tree.String("PRIMARY"))
	return onTheWire(reflect.TypeFor[types.Service](), p.With("Deployments", tree.NewList(p)).
		With("PlacementStrategy", p.Get("PlacementStrategies").Rewrite(reportedStrategy)).
		With("ServiceArn", tree.String(service.ARN)).With("ServiceName", tree.String(service.Name)).
		With("ClusterArn", tree.String(arn("ecs", "cluster/"+service.Cluster))).
		With("RoleArn", tree.String("arn:aws:iam::"+account+":role/"+role)).With("Status", tree.String(status)).
		With("DesiredCount", tree.Int(service.Count())).With("RunningCount", tree.Int(s.running(service))).
		With("Events", tree.NewList(tree.Pair("Message", tree.String("(service "+service.Name+") "+event))))).
		With("createdAt", tree.Int(int(service.History[0].At.Unix())))
}

func reportedStrategy(_ string, strategy *tree.Node) *tree.Node {
	if field := (map[string]string{"host": "instanceId", "cpu": "CPU", "memory": "MEMORY"})[strategy.Get("Field").Text()]; field != "" {
		return strategy.With("Field", tree.String(field))
	}
	return strategy
}

func withDefault(n *tree.Node, value string, path ...string) *tree.Node {
	return n.WithAt(path, cmp.Or(n.Get(path...), tree.String(value)))
}

func (s *Sandbox) updateService(in *tree.Node) (*tree.Node, *apiError) {
	service := s.findService(clusterOf(in), lastSegment(in.Get("service").Text()))
	if service == nil || !service.active {
		return nil, &apiError{400, "ServiceNotFoundException", "Service not found."}
	}
	if count, err := strconv.Atoi(in.Get("desiredCount").Text()); err == nil {
		s.setCount(service, count, ByAPI)
	}
	if definition := in.Get("taskDefinition"); definition != nil {
		service.properties = service.properties.With("TaskDefinition", definition)
	}
	return tree.Pair("service", s.describe(service)), nil
}

func (s *Sandbox) describeTaskDefinition(in *tree.Node) (*tree.Node, *apiError) {
	// One that no stack made was registered elsewhere, and is known only by its name.
	id := s.definitionARN(in.Get("taskDefinition").Text())
	p := cmp.Or(s.definitions[id], tree.Pair("ContainerDefinitions", tree.NewList(tree.Pair("Image", tree.String(id)))))
	mode := p.Get("NetworkMode").Text()
	containers := p.Get("ContainerDefinitions").Rewrite(func(_ string, container *tree.Node) *tree.Node {
		mappings := container.Get("PortMappings").Rewrite(func(_ string, mapping *tree.Node) *tree.Node {
			hostPort := "0"
			if mode == "awsvpc" || mode == "host" {
				hostPort = mapping.Get("ContainerPort").Text()
			}
			return withDefault(withDefault(mapping, "tcp", "Protocol"), hostPort, "HostPort")
		})
		return withDefault(container, "true", "Essential").With("PortMappings", mappings)
	})
	p = p.With("ContainerDefinitions", containers).With("TaskDefinitionArn", tree.String(id))
	return tree.Pair("taskDefinition", onTheWire(reflect.TypeFor[types.TaskDefinition](), p)), nil
}

// onTheWire respells a template's value for ECS's JSON. The SDK's type says which keys
// exist, and which values are numbers or booleans.
func onTheWire(shape reflect.Type, n *tree.Node) *tree.Node {
	switch kind := shape.Kind(); {
	case kind == reflect.Pointer:
		return onTheWire(shape.Elem(), n)
	case kind == reflect.Struct && n.Kind() == tree.Map:
		var fields []tree.Field
		for _, f := range n.Fields() {
			if field, found := shape.FieldByNameFunc(func(name string) bool { return strings.EqualFold(name, f.Key) }); found {
				fields = append(fields, tree.Field{Key: strings.ToLower(field.Name[:1]) + field.Name[1:], Value: onTheWire(field.Type, f.Value)})
			}
		}
		return tree.NewMap(fields...)
	case kind == reflect.Slice && n.Kind() == tree.List, kind == reflect.Map && n.Kind() == tree.Map:
		return n.Rewrite(func(_ string, child *tree.Node) *tree.Node { return onTheWire(shape.Elem(), child) })
	case kind == reflect.String && n.Kind() == tree.Scalar:
		return tree.String(n.Text())
	case kind == reflect.Bool:
		return tree.Bare(strconv.FormatBool(strings.EqualFold(n.Text(), "true")))
	case kind == reflect.Int32, kind == reflect.Float64:
		if _, err := strconv.ParseFloat(n.Text(), 64); err == nil {
			return tree.Bare(n.Text())
		}
	}
	return nil
}
