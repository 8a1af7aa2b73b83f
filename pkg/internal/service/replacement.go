// Package service knows which edits replace an ECS service, and which values mean the same
// to ECS. It does no I/O. Live services reach it spelled as a template would spell them.
package service

import (
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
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

// ReplacedBy returns the property whose edit will certainly replace the service, or "".
// Every doubt gives "": taking an update for a replacement would shrink a running service.
func ReplacedBy(old, edited, live *tree.Node) string {
	for _, property := range Replacing[template.ServiceType] {
		value, current := edited.Get(property), live.Get(property)
		doubtful := value.Text() == "" || !isComparable(value) ||
			property == "Role" && isServiceLinked(current.Text()) ||
			property == "LaunchType" && current.Text() == ""
		if !doubtful && !tree.Equal(value, old.Get(property)) && !Same(property, edited, live) {
			return property
		}
	}
	return ""
}

// isComparable reports whether a value can be held against a live one: it is resolved, or
// the id of a resource yet to be made, which differs from any.
func isComparable(value *tree.Node) bool {
	unknowns := template.Unknowns(value)
	return template.Resolved(value) || len(unknowns) == 1 && unknowns[0].Kind == template.Fresh
}

func isServiceLinked(role string) bool {
	return strings.Contains(role, "aws-service-role/") || strings.HasPrefix(Name(role), "AWSServiceRoleFor")
}

// RunsOtherTask reports whether the live service certainly runs another task definition
// than the declared one.
func RunsOtherTask(declared, live *tree.Node) bool {
	want, got := declared.Get("TaskDefinition"), live.Get("TaskDefinition")
	return want.Text() != "" && got.Text() != "" && !Matches("TaskDefinition", declared, live)
}

// LacksStackTag reports whether a stack's tag has yet to reach a service. The service's own
// tags take precedence over the stack's.
func LacksStackTag(stackTags map[string]string, declared *tree.Node, liveTags map[string]string) bool {
	for key, value := range stackTags {
		own := slices.ContainsFunc(declared.Get("Tags").Items(), func(tag *tree.Node) bool { return tag.Get("Key").Text() == key })
		if current, found := liveTags[key]; !own && (!found || current != value) {
			return true
		}
	}
	return false
}

// IsDaemon reports whether the service runs one task on each instance, and so has no count.
func IsDaemon(properties *tree.Node) bool {
	return strings.EqualFold(properties.Get("SchedulingStrategy").Text(), "DAEMON")
}

// Name returns the name in an ARN, or a name as it is.
func Name(nameOrARN string) string {
	return nameOrARN[strings.LastIndexByte(nameOrARN, '/')+1:]
}
