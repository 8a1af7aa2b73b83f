// Package ecsconfig knows which edits replace an ECS service, and which values mean the same
// to ECS. It does no I/O. Live services reach it spelled as a template would spell them.
package ecsconfig

import (
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// Replacing lists, for a service and the types that services refer to, the properties that
// can replace the resource. A test holds it against the registry schemas.
var Replacing = map[string][]string{
	template.ServiceType: {"Cluster", "LaunchType", "Role", "SchedulingStrategy", "ServiceName"},
	template.ClusterType: {"ClusterName"},
	template.TaskDefinitionType: {
		"ContainerDefinitions", "Cpu", "EnableFaultInjection", "EphemeralStorage", "ExecutionRoleArn", "Family",
		"InferenceAccelerators", "IpcMode", "Memory", "NetworkMode", "PidMode", "PlacementConstraints",
		"ProxyConfiguration", "RequiresCompatibilities", "RuntimePlatform", "TaskRoleArn", "Volumes",
	},
	"AWS::EC2::SecurityGroup": {"GroupDescription", "GroupName", "VpcId"},
	"AWS::IAM::Role":          {"Path", "RoleName"},
	"AWS::Logs::LogGroup":     {"LogGroupName"},
	"AWS::ElasticLoadBalancingV2::TargetGroup": {
		"IpAddressType", "Name", "Port", "Protocol", "ProtocolVersion", "TargetType", "VpcId",
	},
}

// targetIdentity lists the properties that may replace a scalable target.
var targetIdentity = []string{"ResourceId", "ScalableDimension", "ServiceNamespace"}

// Effect is what an edit of a property does to its resource.
type Effect int

// The effects.
const (
	InPlace Effect = iota
	Replaces
	Debatable  // AWS leaves it open for a service: the edit is a respelling, or a launch type that comes or goes
	MayReplace // only the type's schema or its handler can tell
)

// EffectOf tells what an edit of a property does, by the templates alone.
func EffectOf(resourceType, key string, before, after *tree.Node) Effect {
	switch {
	case !mayReplace(resourceType, key):
		return InPlace
	case Replacing[resourceType] == nil:
		return MayReplace
	case resourceType == template.ServiceType && isDebatable(key, before, after):
		return Debatable
	}
	return Replaces
}

func mayReplace(resourceType, key string) bool {
	switch {
	case Replacing[resourceType] != nil:
		return slices.Contains(Replacing[resourceType], key)
	case resourceType == template.TargetType:
		return slices.Contains(targetIdentity, key)
	case template.IsCustom(resourceType):
		return true
	}
	return key != "Tags" && !template.IsNested(resourceType)
}

func isDebatable(key string, before, after *tree.Node) bool {
	if key == "LaunchType" && (before == nil || after == nil) {
		return true
	}
	return !tree.Equal(before, after) && Same(key, tree.Pair(key, before), tree.Pair(key, after))
}

// staysPut lists the properties whose update starts no deployment, as UpdateService's documentation has them.
var staysPut = []string{
	"AvailabilityZoneRebalancing", "CapacityProviderStrategy", "DeploymentConfiguration", "DesiredCount", "EnableECSManagedTags",
	"EnableExecuteCommand", "HealthCheckGracePeriodSeconds", "PlacementConstraints", "PlacementStrategies", "PropagateTags", "Tags",
}

// MayRoll reports whether an edit of a service's property may start new tasks.
func MayRoll(property string) bool { return !slices.Contains(staysPut, property) }

// ReplacedBy returns the property whose edit will certainly replace the service, or "". Unlike EffectOf, it has the live service to go by.
// Every doubt gives "": taking an update for a replacement would shrink a running service.
func ReplacedBy(old, edited, live *tree.Node) string {
	for _, property := range Replacing[template.ServiceType] {
		isEdited := !tree.Equal(edited.Get(property), old.Get(property))
		if isEdited && canJudge(property, edited, live) && !Same(property, edited, live) {
			return property
		}
	}
	return ""
}

// canJudge reports whether a property's value can be held against the live one.
func canJudge(property string, edited, live *tree.Node) bool {
	current := live.Get(property).Text()
	if property == "Role" && isServiceLinked(current) {
		return false
	}
	if property == "LaunchType" && current == "" {
		return false
	}
	value := edited.Get(property)
	isGiven := value.Text() != "" && template.Resolved(value)
	return isGiven || template.IsFresh(value)
}

func isServiceLinked(role string) bool {
	return strings.Contains(role, "aws-service-role/") || strings.HasPrefix(Name(role), "AWSServiceRoleFor")
}

// RunsOtherTask reports whether the live service certainly runs another task definition
// than the declared one.
func RunsOtherTask(declared, live *tree.Node) bool {
	bothNameOne := declared.Get("TaskDefinition").Text() != "" && live.Get("TaskDefinition").Text() != ""
	return bothNameOne && !Matches("TaskDefinition", declared, live)
}

// LacksStackTag reports whether a stack's tag has yet to reach a service. The service's own
// tags take precedence over the stack's.
func LacksStackTag(stackTags map[string]string, declared *tree.Node, liveTags map[string]string) bool {
	for key, value := range stackTags {
		isOwn := slices.ContainsFunc(declared.Get("Tags").Items(), func(tag *tree.Node) bool { return tag.Get("Key").Text() == key })
		current, found := liveTags[key]
		hasArrived := found && current == value
		if !isOwn && !hasArrived {
			return true
		}
	}
	return false
}

// IsDaemon reports whether the service runs one task on each instance, and so has no count.
func IsDaemon(properties *tree.Node) bool {
	return strings.EqualFold(properties.Get("SchedulingStrategy").Text(), "DAEMON")
}

// IsCodeDeploy reports whether CodeDeploy releases the service.
func IsCodeDeploy(properties *tree.Node) bool {
	return properties.Get("DeploymentController", "Type").Text() == "CODE_DEPLOY"
}

// Name returns the name in an ARN, or a name as it is.
func Name(nameOrARN string) string {
	return nameOrARN[strings.LastIndexByte(nameOrARN, '/')+1:]
}
