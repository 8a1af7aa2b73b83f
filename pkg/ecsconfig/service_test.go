package ecsconfig_test

import (
	"testing"

	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/ecsconfig"
)

func value(yaml string) *tree.Node {
	doc, err := tree.Parse([]byte(yaml))
	if err != nil {
		panic(err)
	}
	return doc.Root
}

func TestReplacedBy(t *testing.T) {
	const running = `{Cluster: prod, ServiceName: web, Role: "arn:aws:iam::1:role/path/ecs", SchedulingStrategy: REPLICA, LaunchType: EC2}`
	for name, c := range map[string]struct{ old, edited, live, want string }{
		"cluster":             {`{Cluster: prod}`, `{Cluster: next}`, running, "Cluster"},
		"name":                {`{ServiceName: web}`, `{ServiceName: web2}`, running, "ServiceName"},
		"name added":          {`{}`, `{ServiceName: web2}`, running, "ServiceName"},
		"role":                {`{Role: ecs}`, `{Role: other}`, running, "Role"},
		"scheduling":          {`{}`, `{SchedulingStrategy: DAEMON}`, running, "SchedulingStrategy"},
		"launch type":         {`{LaunchType: EC2}`, `{LaunchType: FARGATE}`, running, "LaunchType"},
		"load balancers":      {`{}`, `{LoadBalancers: [{ContainerPort: 80}]}`, running, ""},
		"respelled cluster":   {`{Cluster: prod}`, `{Cluster: "arn:aws:ecs:r:1:cluster/prod"}`, running, ""},
		"respelled role":      {`{}`, `{Role: other/ecs}`, running, ""},
		"added default":       {`{}`, `{SchedulingStrategy: REPLICA, Cluster: default}`, `{Cluster: default}`, ""},
		"live name added":     {`{}`, `{ServiceName: web}`, running, ""},
		"removed":             {`{ServiceName: web}`, `{}`, running, ""},
		"empty":               {`{ServiceName: web}`, `{ServiceName: ""}`, running, ""},
		"unresolved":          {`{ServiceName: web}`, `{ServiceName: "{{resolve:secretsmanager:x}}"}`, running, ""},
		"unchanged":           {`{Cluster: next}`, `{Cluster: next}`, running, ""},
		"service-linked role": {`{}`, `{Role: ecs}`, `{Role: "arn:aws:iam::1:role/aws-service-role/ecs.amazonaws.com/AWSServiceRoleForECS"}`, ""},
		"no live launch type": {`{}`, `{LaunchType: FARGATE}`, `{LaunchType: ""}`, ""},
	} {
		if got := ecsconfig.ReplacedBy(value(c.old), value(c.edited), value(c.live)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestServiceEquivalences(t *testing.T) {
	for _, c := range []struct {
		property, a, b string
		same, matches  bool // matches: b is live
	}{
		{"Cluster", `prod`, `arn:aws:ecs:r:1:cluster/prod`, true, true},
		{"Cluster", `null`, `default`, true, true},
		{"TaskDefinition", `web:3`, `arn:aws:ecs:r:1:task-definition/web:3`, true, true},
		{"TaskDefinition", `web`, `arn:aws:ecs:r:1:task-definition/web:3`, false, true},
		{"TaskDefinition", `web`, `webshop:3`, false, false},
		{"TaskDefinition", `web:3`, `web:30`, false, false},
		{"TaskDefinition", `"{{resolve:ssm:task}}"`, `web:30`, false, true},
		{"PlacementStrategies", `[{Type: spread, Field: host}]`, `[{Field: instanceId, Type: spread}]`, true, true},
		{"PlacementStrategies", `[{Type: binpack, Field: memory}]`, `[{Type: binpack, Field: MEMORY}]`, true, true},
		{"PlacementStrategies", `[{Type: binpack, Field: cpu}]`, `[{Type: binpack, Field: MEMORY}]`, false, false},
		{"PlacementStrategies", `[{Type: random}]`, `[{Type: random, Field: null}]`, true, true},
		{"PlacementStrategies", `[{Type: random}, {Type: spread}]`, `[{Type: spread}, {Type: random}]`, false, false},
		{"PlacementStrategies", `[]`, `null`, true, true},
		{"PlacementConstraints", `[{Type: a, Expression: ""}, {Type: b}]`, `[{Type: b}, {Type: a}]`, true, true},
		{"PlacementConstraints", `[{Type: a}]`, `[{Type: b}, {Type: a}]`, false, false},
		{"DeploymentController", `{Type: ECS}`, `null`, true, true},
		{"PlatformVersion", `LATEST`, `1.4.0`, false, true},
		{"PlatformVersion", `1.3.0`, `1.4.0`, false, false},
		{"DeploymentConfiguration", `{}`, `{MaximumPercent: 200, MinimumHealthyPercent: 100, DeploymentCircuitBreaker: {Enable: false}}`, true, true},
		{"DeploymentConfiguration", `{MaximumPercent: 200}`, `{MaximumPercent: 150}`, false, false},
		{"DeploymentConfiguration", `{MaximumPercent: 150}`, `{MaximumPercent: 150, MinimumHealthyPercent: 50}`, false, false},
		{"DeploymentConfiguration", `{MaximumPercent: 150}`, `{MaximumPercent: "150", BakeTimeInMinutes: 15}`, false, true},
		{"NetworkConfiguration", `{AwsvpcConfiguration: {Subnets: [a, b]}}`, `{AwsvpcConfiguration: {Subnets: [b, a], AssignPublicIp: DISABLED}}`, true, true},
		{"NetworkConfiguration", `{AwsvpcConfiguration: {Subnets: [a]}}`, `{AwsvpcConfiguration: {Subnets: [a], AssignPublicIp: ENABLED}}`, false, false},
		{"CapacityProviderStrategy", `[{CapacityProvider: a}, {CapacityProvider: b}]`, `[{CapacityProvider: b, Base: 0}, {CapacityProvider: a, Weight: 0}]`, true, true},
		{"ServiceConnectConfiguration", `{Enabled: true, Namespace: shop}`, `{Enabled: true, Namespace: "arn:aws:servicediscovery:r:1:namespace/ns-1"}`, false, true},
		{"PropagateTags", `null`, `NONE`, true, true},
		{"EnableExecuteCommand", `false`, `true`, false, false},
	} {
		a := value("{" + c.property + ": " + c.a + "}")
		b := value("{" + c.property + ": " + c.b + "}")
		same := ecsconfig.Same(c.property, a, b)
		matches := ecsconfig.Matches(c.property, a, b)
		if same != c.same || matches != c.matches {
			t.Errorf("%+v: got same %t, matches %t", c, same, matches)
		}
	}
	daemon := value(`{SchedulingStrategy: DAEMON}`)
	if !ecsconfig.Same("DeploymentConfiguration", daemon, daemon.With("DeploymentConfiguration", value(`{MaximumPercent: 100, MinimumHealthyPercent: 0}`))) {
		t.Error("a DAEMON service has other default percentages")
	}
}

func TestTaskEquivalences(t *testing.T) {
	ports := func(mode, mapping string) string {
		return `{NetworkMode: ` + mode + `, ContainerDefinitions: [{PortMappings: [{ContainerPort: 80` + mapping + `}]}]}`
	}
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{ports("awsvpc", ""), ports("awsvpc", ", HostPort: 80, Protocol: tcp"), true},
		{ports("host", ""), ports("host", ", HostPort: 80"), true},
		{ports("null", ""), ports("bridge", ", HostPort: 0"), true},
		{ports("bridge", ""), ports("bridge", ", HostPort: 80"), false},
		{ports("awsvpc", ""), ports("awsvpc", ", Protocol: udp"), false},
		{`{Cpu: 1 vCPU, Memory: 0.5GB}`, `{Cpu: 1024, Memory: 512}`, true},
		{`{ContainerDefinitions: [{Name: a, Essential: true, Links: []}, {Name: b}]}`, `{ContainerDefinitions: [{Name: b}, {Name: a}]}`, true},
		{`{ContainerDefinitions: [{Command: [a, b]}]}`, `{ContainerDefinitions: [{Command: [b, a]}]}`, false},
		{`{ContainerDefinitions: [{Command: [a, ""]}]}`, `{ContainerDefinitions: [{Command: [a]}]}`, false},
		{`{ContainerDefinitions: [{HealthCheck: {Command: [a], Retries: 3}}]}`, `{ContainerDefinitions: [{HealthCheck: {Command: [a]}}]}`, true},
	} {
		if ecsconfig.SameTask(value(c.a), value(c.b)) != c.same {
			t.Errorf("%+v", c)
		}
	}
}
