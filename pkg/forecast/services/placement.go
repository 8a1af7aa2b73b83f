package services

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/forecast/snapshot"
)

// Placement is what a service's tasks find on the instances that its cluster has now.
// It is empty where none is needed, or where a capacity provider can launch more.
type Placement struct {
	Cluster   string
	Instances []awsclient.Instance
	Unmet     []string // the memberOf expressions that no instance matches
	Room      *Room    // nil if an instance can run any number of its tasks
}

// Room is how many tasks fit, of a service that can run only one on each instance.
type Room struct {
	Cause   string // a host port, or distinctInstance
	Free    int    // of a new service
	Beside  int    // of this one, beside the tasks that it has now
	InAll   int    // of this one, in place of those
	Needed  int    // the count that an update waits for, or 0
	MayGrow bool   // the deploy may add instances
}

func (f *Forecast) placementOf(r *Service) Placement {
	cluster := r.plannedCluster().Text()
	if cluster == "" || !r.mayNeedInstances() {
		return Placement{}
	}
	definition := r.plannedDefinition()
	ports := hostPorts(definition)
	isDistinct := false
	var expressions []string
	for _, item := range slices.Concat(r.inEffect("PlacementConstraints").Items(), definition.Get("PlacementConstraints").Items()) {
		expression := item.Get("Expression").Text()
		// task:group is about where tasks run at the moment, which the deploy itself changes.
		if expression != "" && !strings.Contains(expression, "task:group") {
			expressions = append(expressions, expression)
		}
		isDistinct = isDistinct || item.Get("Type").Text() == distinctInstance
	}
	needsRoom := (ports != nil || isDistinct) && !r.Daemon && (r.Update.Possible() || r.handoff() != nil)
	if expressions == nil && !needsRoom {
		return Placement{}
	}
	all, err := r.stack.App.Snapshot.Instances.Get(cluster)
	r.stack.Fail(err)
	p := Placement{Cluster: cluster, Instances: all}
	eligible := slices.Clone(all)
	for _, expression := range expressions {
		matching, err := r.stack.App.Snapshot.Matching.Get(snapshot.Constraint{Cluster: cluster, Expression: expression})
		r.stack.Fail(err)
		if len(matching) == 0 {
			p.Unmet = append(p.Unmet, expression)
		}
		eligible = slices.DeleteFunc(eligible, func(instance awsclient.Instance) bool { return !slices.Contains(matching, instance.ARN) })
	}
	if needsRoom && p.Unmet == nil {
		p.Room = r.roomOn(eligible, ports, isDistinct)
		p.Room.MayGrow = f.mayAddInstances()
	}
	if len(all) == 0 || (p.Unmet == nil && p.Room == nil) || takesDefaultProviders(r, cluster) {
		return Placement{}
	}
	return p
}

const distinctInstance = "distinctInstance"

func (r *Service) mayNeedInstances() bool {
	launchType := template.At(r.After, "LaunchType")
	strategy := template.At(r.After, "CapacityProviderStrategy")
	hasProviders := strategy.Kind() == tree.Unknown || len(strategy.Items()) > 0
	return !hasProviders && launchType.Text() != "FARGATE" && template.Known(launchType)
}

func (r *Service) plannedDefinition() *tree.Node {
	if r.Planned.Task != nil {
		return r.Planned.Task.After
	}
	return taskDefinition(r.stack, r.After.Get("TaskDefinition").Text())
}

// hostPorts returns the ports that a task takes on its instance, as 80/tcp.
func hostPorts(definition *tree.Node) []string {
	mode := template.At(definition, "NetworkMode")
	key := map[string]string{"": "HostPort", "bridge": "HostPort", "default": "HostPort", "host": "ContainerPort"}[mode.Text()]
	if key == "" || !template.Known(mode) {
		return nil
	}
	var ports []string
	for _, container := range definition.Get("ContainerDefinitions").Items() {
		for _, mapping := range container.Get("PortMappings").Items() {
			if port := template.Number(mapping.Get(key)); port != nil && *port != 0 {
				ports = append(ports, strconv.Itoa(*port)+"/"+strings.ToLower(cmp.Or(mapping.Get("Protocol").Text(), "tcp")))
			}
		}
	}
	return ports
}

func (r *Service) roomOn(instances []awsclient.Instance, ports []string, isDistinct bool) *Room {
	isWanted := func(port string) bool { return slices.Contains(ports, port) }
	free := 0
	for _, instance := range instances {
		if !slices.ContainsFunc(instance.Ports, isWanted) {
			free++
		}
	}
	room := &Room{Cause: distinctInstance, Free: free, Beside: free, InAll: free}
	if ports != nil {
		room.Cause = "host port " + ports[0]
	}
	if r.Replacement.Certain || r.Live.Service == nil {
		return room
	}
	running := r.Live.Service
	room.Needed = *cmp.Or(LowestOf(r.countsAfterHandoff()), new(0))
	holdsPort := ports != nil && slices.ContainsFunc(hostPorts(taskDefinition(r.stack, running.Properties.Get("TaskDefinition").Text())), isWanted)
	if holdsPort {
		room.InAll = min(len(instances), free+running.Desired)
	}
	if isDistinct && !holdsPort && free >= room.Needed {
		room.Cause = distinctInstance
	}
	if holdsPort || isDistinct {
		room.Beside = max(0, min(free, len(instances)-running.Desired))
	}
	return room
}

func (f *Forecast) mayAddInstances() bool {
	hosts := f.partsOf("AWS::AutoScaling::AutoScalingGroup").with(f.partsOf("AWS::EC2::Instance"))
	isInDoubt := func(host part) bool { return host.edit.Possible() && !template.Known(tree.NewList(host.sizes()...)) }
	return instancesOf(hosts.after) > instancesOf(hosts.before) || slices.ContainsFunc(hosts.after, isInDoubt)
}

func (p part) sizes() []*tree.Node {
	return []*tree.Node{template.At(p.properties, "MinSize"), template.At(p.properties, "DesiredCapacity")}
}

// instancesOf returns how many instances some groups and single instances ask for.
func instancesOf(hosts []part) int {
	total := 0
	for _, host := range hosts {
		most := 1
		for _, size := range host.sizes() {
			most = max(most, *cmp.Or(template.Number(size), new(0)))
		}
		total += most
	}
	return total
}

// takesDefaultProviders reports whether a service with no launch type gets capacity providers from its cluster.
func takesDefaultProviders(r *Service, cluster string) bool {
	if r.After.Get("LaunchType") != nil {
		return false
	}
	if r.Live.Service != nil && !r.Replacement.Possible() {
		return len(r.Live.Service.Properties.Get("CapacityProviderStrategy").Items()) > 0
	}
	hasDefault, _ := r.stack.App.Snapshot.DefaultProviders.Get(cluster) // the finding stands if this may not be read
	return hasDefault
}
