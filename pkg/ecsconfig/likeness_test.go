package ecsconfig_test

import (
	"testing"

	"github.com/headcount/headcount/pkg/ecsconfig"
)

func TestLikeness(t *testing.T) {
	const agent = "{Image: 'agent:1'}"
	portrait := func(properties, containers string) ecsconfig.Portrait {
		return ecsconfig.Portrait{
			Properties: value("{" + properties + "}"),
			Task:       ecsconfig.TaskOf(value("ContainerDefinitions: [" + containers + "]")),
		}
	}
	connect := func(served string) string { return "ServiceConnectConfiguration: {Services: [" + served + "]}" }
	inNamespace := func(name string) string {
		return "ServiceConnectConfiguration: {Namespace: " + name + ", Services: [{PortName: http}]}"
	}
	asset := func(tag string) string {
		return "{Image: 'host/cdk-hnb659fds-container-assets-1-us-east-1:" + tag + "'}"
	}
	for name, c := range map[string]struct {
		a, b ecsconfig.Portrait
		want string
	}{
		"nothing at all":            {portrait("", ""), portrait("", ""), ""},
		"images not known":          {portrait("", "{}"), portrait("", "{}"), ""},
		"a name beats a task":       {portrait("ServiceName: a, TaskDefinition: 'f:1'", ""), portrait("ServiceName: a, TaskDefinition: 'f:1'", ""), "service name"},
		"discovery name":            {portrait(connect("{PortName: shop}"), ""), portrait(connect("{PortName: http, DiscoveryName: shop}"), ""), "Service Connect name"},
		"only the port name":        {portrait(connect("{PortName: http, DiscoveryName: a}"), ""), portrait(connect("{PortName: http, DiscoveryName: b}"), ""), ""},
		"family from an ARN":        {portrait("TaskDefinition: 'arn:aws:ecs:r:1:task-definition/f:7'", agent), portrait("TaskDefinition: f", agent), "task family"},
		"a shared sidecar":          {portrait("", "{Image: a}, "+agent), portrait("", "{Image: b}, "+agent), ""},
		"a sidecar first":           {portrait("", agent+", {Image: a}"), portrait("", agent+", {Image: b}"), ""},
		"a sidecar by itself":       {portrait("", agent), portrait("", "{Image: b}, "+agent), ""},
		"a sidecar added":           {portrait("", "{Image: a}"), portrait("", "{Image: a}, "+agent), "image"},
		"optional sidecars":         {portrait("", "{Image: x, Essential: false}, {Image: a}"), portrait("", "{Image: y, Essential: false}, {Image: a}"), "image"},
		"log routers":               {portrait("", "{Image: x, FirelensConfiguration: {}}, {Image: a}"), portrait("", "{Image: y, FirelensConfiguration: {}}, {Image: a}"), "image"},
		"a sidecar swapped":         {portrait("", "{Image: a}, {Image: 'amazon/aws-xray-daemon:3'}"), portrait("", "{Image: a}, {Image: amazon/aws-otel-collector}"), "image"},
		"a proxy put first":         {portrait("", "{Image: a}"), portrait("", "{Image: 'envoyproxy/envoy:1'}, {Image: a}"), "image"},
		"a proxy by itself":         {portrait("", "{Image: envoy}"), portrait("", "{Image: envoy}, {Image: a}"), ""},
		"two proxies":               {portrait("", "{Image: envoy}"), portrait("", "{Image: envoy}"), "image"},
		"part of a word":            {portrait("", "{Image: hotel}, "+agent), portrait("", "{Image: motel}, "+agent), ""},
		"two CDK assets":            {portrait("", asset("1")), portrait("", asset("2")), "image repository"},
		"one CDK asset":             {portrait("", asset("1")+", "+agent), portrait("", asset("1")+", {Image: 'agent:2'}"), "image repository"},
		"another namespace":         {portrait(inNamespace("a"), ""), portrait(inNamespace("b"), ""), ""},
		"another default namespace": {portrait("Cluster: a, "+connect("{PortName: http}"), ""), portrait("Cluster: b, "+connect("{PortName: http}"), ""), ""},
		"a digest":                  {portrait("", "{Image: 'host:5000/a@sha256:1'}"), portrait("", "{Image: 'host:5000/a:2'}"), "image repository"},
		"only the same server":      {portrait("", "{Image: 'host:5000/a'}"), portrait("", "{Image: 'host:5000/b'}"), ""},
	} {
		if there, back := ecsconfig.Likeness(c.a, c.b), ecsconfig.Likeness(c.b, c.a); there.Shared != c.want || back != there {
			t.Errorf("%s: got %+v and %+v, want %q", name, there, back, c.want)
		}
	}
}

func TestWhichSignRulesOutWhich(t *testing.T) {
	running := func(container string) ecsconfig.Portrait {
		return ecsconfig.Portrait{Task: ecsconfig.TaskOf(value("ContainerDefinitions: [{Image: shop, " + container + "}]"))}
	}
	const serve, work, none = "Command: [serve]", "Command: [work]", "Command: []"
	for name, c := range map[string]struct {
		own, a, b          string
		outranks, likelier bool
	}{
		"the same command, and another":      {serve, serve, work, true, true},
		"the same command, and none":         {serve, serve, none, false, true},
		"none, and another command":          {serve, none, work, false, true},
		"the new service states none":        {none, none, work, false, true},
		"two other commands":                 {serve, work, "Command: [sleep]", false, false},
		"the same command twice":             {serve, serve, serve, false, false},
		"an entry point is part of it":       {"EntryPoint: [a], " + serve, "EntryPoint: [a], " + serve, "EntryPoint: [b], " + serve, true, true},
		"an entry point alone is no command": {"EntryPoint: [init]", "EntryPoint: [init]", "EntryPoint: [init], " + serve, false, true},
		"a container's name decides nothing": {"Name: web", "Name: web", "Name: app", false, false},
	} {
		a := ecsconfig.Likeness(running(c.own), running(c.a))
		b := ecsconfig.Likeness(running(c.own), running(c.b))
		if a.Outranks(b) != c.outranks || b.Outranks(a) || (a.Compare(b) > 0) != c.likelier {
			t.Errorf("%s: got %+v and %+v", name, a, b)
		}
	}
}
