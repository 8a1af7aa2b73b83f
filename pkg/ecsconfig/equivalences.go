package ecsconfig

import (
	"strconv"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

// rule says which spellings of one value mean the same to ECS. Everywhere, an empty list,
// map or string equals an absent one, and order counts unless a rule says otherwise.
type rule struct {
	omitted   string                           // what leaving it out means
	omittedIf func(in place) string            // the same, where it depends on other values
	spelling  func(text string) string         // the one spelling that stands for all
	filledIn  bool                             // ECS picks a value where it is left out, and keeps that through updates
	opaque    bool                             // ECS reports it in a form that cannot be compared
	unordered bool                             // a list whose order is free
	anyLive   func(declared, live string) bool // the declared value accepts this live one
}

// place is where a value stands: the whole definition, and the map that holds the value.
type place struct{ root, parent *tree.Node }

// ruleTable is keyed by the path of keys; a list's items share the list's path.
type ruleTable map[string]rule

var serviceRules = ruleTable{
	"Cluster":                       {omitted: "default", spelling: Name},
	"Role":                          {spelling: Name},
	"TaskDefinition":                {spelling: Name, anyLive: isFamilyOf},
	"SchedulingStrategy":            {omitted: "REPLICA", spelling: strings.ToUpper},
	"LaunchType":                    {spelling: strings.ToUpper},
	"PlatformVersion":               {omitted: "LATEST", anyLive: func(declared, _ string) bool { return declared == "LATEST" }},
	"AvailabilityZoneRebalancing":   {filledIn: true},
	"PropagateTags":                 {omitted: "NONE"},
	"EnableExecuteCommand":          {omitted: "false"},
	"EnableECSManagedTags":          {omitted: "false"},
	"HealthCheckGracePeriodSeconds": {omitted: "0"},
	"DeploymentController.Type":     {omitted: "ECS"},

	"PlacementStrategies.Field": {spelling: strategyField},
	"PlacementConstraints":      {unordered: true},

	"CapacityProviderStrategy":        {unordered: true},
	"CapacityProviderStrategy.Base":   {omitted: "0"},
	"CapacityProviderStrategy.Weight": {omitted: "0"},

	"NetworkConfiguration.AwsvpcConfiguration.AssignPublicIp": {omitted: "DISABLED"},
	"NetworkConfiguration.AwsvpcConfiguration.Subnets":        {unordered: true},
	"NetworkConfiguration.AwsvpcConfiguration.SecurityGroups": {unordered: true},

	"DeploymentConfiguration.MaximumPercent":                    {omittedIf: byScheduling("200", "100")},
	"DeploymentConfiguration.MinimumHealthyPercent":             {omittedIf: byScheduling("100", "0")},
	"DeploymentConfiguration.Strategy":                          {omitted: "ROLLING"},
	"DeploymentConfiguration.DeploymentCircuitBreaker.Enable":   {omitted: "false"},
	"DeploymentConfiguration.DeploymentCircuitBreaker.Rollback": {omitted: "false"},
	"DeploymentConfiguration.Alarms.Enable":                     {omitted: "false"},
	"DeploymentConfiguration.Alarms.Rollback":                   {omitted: "false"},
	"DeploymentConfiguration.Alarms.AlarmNames":                 {unordered: true},
	"DeploymentConfiguration.LifecycleHooks":                    {unordered: true},
	"DeploymentConfiguration.LifecycleHooks.LifecycleStages":    {unordered: true},

	"DeploymentConfiguration.LifecycleHooks.HookDetails": {opaque: true},

	// ECS may report a namespace by its ARN, which holds an id and not the name.
	"ServiceConnectConfiguration.Namespace": {anyLive: func(declared, live string) bool { return isARN(declared) != isARN(live) }},
	"ServiceConnectConfiguration.Enabled":   {omitted: "false"},

	"LoadBalancers":            {unordered: true},
	"ServiceRegistries":        {unordered: true},
	"VolumeConfigurations":     {unordered: true},
	"VpcLatticeConfigurations": {unordered: true},
	"Tags":                     {unordered: true},
}

var taskRules = ruleTable{
	"NetworkMode":             {omitted: "bridge"},
	"Cpu":                     {spelling: inUnits("vcpu")},
	"Memory":                  {spelling: inUnits("gb")},
	"TaskRoleArn":             {spelling: Name},
	"ExecutionRoleArn":        {spelling: Name},
	"EnableFaultInjection":    {omitted: "false"},
	"RequiresCompatibilities": {unordered: true},
	"PlacementConstraints":    {unordered: true},
	"Tags":                    {unordered: true},

	"ProxyConfiguration.Type":                         {omitted: "APPMESH"},
	"ProxyConfiguration.ProxyConfigurationProperties": {unordered: true},
	"Volumes": {unordered: true},
	"Volumes.EFSVolumeConfiguration.RootDirectory":    {omitted: "/"},
	"Volumes.DockerVolumeConfiguration.Autoprovision": {omitted: "false"},

	"ContainerDefinitions":                       {unordered: true},
	"ContainerDefinitions.Essential":             {omitted: "true"},
	"ContainerDefinitions.Cpu":                   {omitted: "0"},
	"ContainerDefinitions.Environment":           {unordered: true},
	"ContainerDefinitions.Secrets":               {unordered: true},
	"ContainerDefinitions.MountPoints":           {unordered: true},
	"ContainerDefinitions.VolumesFrom":           {unordered: true},
	"ContainerDefinitions.HealthCheck.Interval":  {omitted: "30"},
	"ContainerDefinitions.HealthCheck.Retries":   {omitted: "3"},
	"ContainerDefinitions.HealthCheck.Timeout":   {omitted: "5"},
	"ContainerDefinitions.PortMappings":          {unordered: true},
	"ContainerDefinitions.PortMappings.Protocol": {omitted: "tcp", spelling: strings.ToLower},
	"ContainerDefinitions.PortMappings.HostPort": {omittedIf: hostPort, spelling: zeroIsOmitted},
}

func strategyField(field string) string {
	lower := strings.ToLower(field)
	switch lower {
	case "host":
		return "instanceId"
	case "cpu", "memory":
		return lower
	}
	return field
}

// hostPort is the container's own port, except on a bridge, where it is picked at random.
func hostPort(in place) string {
	if mode := in.root.Get("NetworkMode").Text(); mode == "awsvpc" || mode == "host" {
		return in.parent.Get("ContainerPort").Text()
	}
	return ""
}

func zeroIsOmitted(port string) string { return strings.TrimLeft(port, "0") }

func byScheduling(replica, daemon string) func(place) string {
	return func(in place) string {
		if IsDaemon(in.root) {
			return daemon
		}
		return replica
	}
}

// inUnits reads "0.5 GB" and "1 vCPU" as 512 and 1024.
func inUnits(unit string) func(string) string {
	return func(text string) string {
		amount, found := strings.CutSuffix(strings.ToLower(text), unit)
		n, err := strconv.ParseFloat(strings.TrimSpace(amount), 64)
		if !found || err != nil {
			return text
		}
		return strconv.Itoa(int(n * 1024))
	}
}

func isFamilyOf(declared, live string) bool { return strings.HasPrefix(live, declared+":") }

func isARN(text string) bool { return strings.HasPrefix(text, "arn:") }
