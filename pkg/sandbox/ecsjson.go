package sandbox

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

// describeService reports one state of a service as ECS does.
func (s *Sandbox) describeService(service *ecsService, state *serviceState) *tree.Node {
	status := "INACTIVE"
	if state.active {
		status = "ACTIVE"
	}
	if state.config.described == nil {
		state.config.described = s.describeConfig(service, state.config)
	}
	rollout := "COMPLETED"
	if service.rolloutFailed {
		rollout = "FAILED"
	}
	deployment := state.config.described.Get("deployments").Item(0).With("rolloutState", tree.String(rollout))
	return state.config.described.
		With("deployments", tree.NewList(deployment)).
		With("status", tree.String(status)).
		With("desiredCount", tree.Int(state.desired)).
		With("runningCount", tree.Int(state.running)).
		With("events", s.describeEvents(service, state)).
		With("createdAt", epochSeconds(service.History[0].At))
}

func epochSeconds(t time.Time) *tree.Node {
	return tree.Bare(fmt.Sprintf("%d.%03d", t.Unix(), t.UnixMilli()%1000))
}

// describeConfig has ARNs for names, and ECS's defaults filled in.
func (s *Sandbox) describeConfig(service *ecsService, config *serviceConfig) *tree.Node {
	p := withServiceDefaults(config.properties)
	for _, key := range slices.Sorted(maps.Keys(config.stackTags)) {
		tag := tree.Pair("Key", tree.String(key)).With("Value", tree.String(config.stackTags[key]))
		p = p.With("Tags", tree.NewList(append(slices.Clip(p.Get("Tags").Items()), tag)...))
	}
	role := "aws-service-role/ecs.amazonaws.com/AWSServiceRoleForECS"
	if p.Get("Role") != nil {
		role = lastSegment(p.Get("Role").Text())
	}
	deployment := p.With("Status", tree.String("PRIMARY"))
	p = p.With("Deployments", tree.NewList(deployment)).
		With("PlacementStrategy", p.Get("PlacementStrategies").Rewrite(reportedStrategy)).
		With("ServiceArn", tree.String(s.reportedARN(service))).
		With("ServiceName", tree.String(service.Name)).
		With("ClusterArn", tree.String(s.arn("ecs", "cluster/"+service.Cluster))).
		With("RoleArn", tree.String(fmt.Sprintf("arn:%s:iam::%s:role/%s", s.partition(), s.options.AccountID, role)))
	return onTheWire(reflect.TypeFor[types.Service](), p)
}

func withServiceDefaults(p *tree.Node) *tree.Node {
	if p.Get("CapacityProviderStrategy") == nil {
		p = withDefault(p, "EC2", "LaunchType")
	}
	if p.Get("NetworkConfiguration") != nil {
		p = withDefault(p, "DISABLED", "NetworkConfiguration", "AwsvpcConfiguration", "AssignPublicIp")
	}
	if isDaemon(p) {
		p = withDefault(p, "100", "DeploymentConfiguration", "MaximumPercent")
		p = withDefault(p, "0", "DeploymentConfiguration", "MinimumHealthyPercent")
	}
	p = withDefault(p, "200", "DeploymentConfiguration", "MaximumPercent")
	p = withDefault(p, "100", "DeploymentConfiguration", "MinimumHealthyPercent")
	p = withDefault(p, "false", "DeploymentConfiguration", "DeploymentCircuitBreaker", "Enable")
	p = withDefault(p, "REPLICA", "SchedulingStrategy")
	return withDefault(p, "NONE", "PropagateTags")
}

var reportedFields = map[string]string{"host": "instanceId", "cpu": "CPU", "memory": "MEMORY"}

func reportedStrategy(_ string, strategy *tree.Node) *tree.Node {
	field, respelled := reportedFields[strategy.Get("Field").Text()]
	if !respelled {
		return strategy
	}
	return strategy.With("Field", tree.String(field))
}

func withDefault(n *tree.Node, value string, path ...string) *tree.Node {
	if n.Get(path...) != nil {
		return n
	}
	return n.WithAt(path, tree.String(value))
}

// onTheWire respells a template's value for an API's JSON. The SDK's type says which keys
// exist, and which values are numbers or booleans. What does not fit is left out.
func onTheWire(shape reflect.Type, n *tree.Node) *tree.Node {
	element := func(_ string, child *tree.Node) *tree.Node { return onTheWire(shape.Elem(), child) }
	switch kind := shape.Kind(); {
	case kind == reflect.Pointer:
		return onTheWire(shape.Elem(), n)
	case shape == reflect.TypeFor[time.Time]():
		if at, err := time.Parse(time.RFC3339, n.Text()); err == nil {
			return epochSeconds(at)
		}
	case kind == reflect.Struct && n.Kind() == tree.Map:
		return structOnTheWire(shape, n)
	case kind == reflect.Slice && n.Kind() == tree.List:
		return n.Rewrite(element)
	case kind == reflect.Map && n.Kind() == tree.Map:
		return n.Rewrite(element)
	case kind == reflect.String && n.Kind() == tree.Scalar:
		return tree.String(n.Text())
	case kind == reflect.Bool:
		return tree.Bare(strconv.FormatBool(strings.EqualFold(n.Text(), "true")))
	case kind == reflect.Int32, kind == reflect.Float64:
		if number, err := strconv.ParseFloat(n.Text(), 64); err == nil {
			return tree.Bare(strconv.FormatFloat(number, 'f', -1, 64))
		}
	}
	return nil
}

func structOnTheWire(shape reflect.Type, n *tree.Node) *tree.Node {
	var fields []tree.Field
	for _, f := range n.Fields() {
		field, found := shape.FieldByNameFunc(func(name string) bool { return strings.EqualFold(name, f.Key) })
		if !found {
			continue
		}
		key := field.Name
		if strings.Contains(shape.PkgPath(), "/ecs/") { // the other APIs keep the capital
			key = strings.ToLower(key[:1]) + key[1:]
		}
		fields = append(fields, tree.Field{Key: key, Value: onTheWire(field.Type, f.Value)})
	}
	return tree.NewMap(fields...)
}
