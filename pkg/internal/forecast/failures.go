package forecast

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/headcount/headcount/pkg/internal/live"
	"github.com/headcount/headcount/pkg/internal/service"
	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
)

// This file holds the findings about a service whose deploy is sure to fail.

// checkInvalidValue reports an expression of the service or its task definition that CloudFormation cannot evaluate.
func checkInvalidValue(r *row) []Finding {
	changes := []*change{r.change}
	if r.countSource() == nil {
		changes = append(changes, &change{before: r.storedCount(), after: r.plannedCount()})
	}
	if definition := taskDefinitionOf(r.stack.after, r.LogicalID); definition != nil {
		changes = append(changes, r.stack.change(definition))
	}
	var findings []Finding
	for _, changed := range changes {
		if fault := changed.newFault(); fault != "" {
			return willFail.say("the deploy will fail: %s", fault)
		}
		if cause, isInvalid := template.Cause(changed.after, template.Invalid); isInvalid {
			findings = willFail.mild().say("the deploy may fail, as a value that was deployed can no longer be worked out: %s", cause.What)
		}
	}
	return findings
}

func checkInvalidCount(r *row) []Finding {
	if !r.update.Certain || r.countSource() != nil {
		return nil
	}
	if fault := countFault("DesiredCount", r.plannedCount()); fault != "" {
		return willFail.say("the deploy will fail: %s", fault)
	}
	return nil
}

// countFault says why a known value cannot be a number of tasks, or returns "".
func countFault(property string, value *tree.Node) string {
	if value.Kind() != tree.Scalar {
		return ""
	}
	tasks, err := strconv.ParseFloat(strings.TrimSpace(value.Text()), 64) // AWS may take 2.0 for 2
	if err == nil && tasks >= 0 {
		return ""
	}
	return fmt.Sprintf("its %s is %q, which is not a number of tasks", property, value.Text())
}

const recreateRemedy = "give the service a new logical id, and another ServiceName if it has one, so that it is created again"

func checkGoneService(r *row) []Finding {
	switch {
	case !r.isGone || r.replacement.Certain || !r.update.Possible():
		return nil
	case r.update.Certain && !r.replacement.Possible():
		return willFail.say("the service was deleted outside the stack, so its update will fail; %s", recreateRemedy)
	}
	return willFail.mild().say("the service was deleted outside the stack, so an update would fail; %s", recreateRemedy)
}

func checkDaemonWithCount(r *row) []Finding {
	if !r.Daemon || !r.update.Certain || r.countSource() != nil || number(r.plannedCount()) == nil {
		return nil
	}
	return willFail.say("ECS refuses a count for a DAEMON service; leave DesiredCount out")
}

// onlyByCodeDeploy lists what ECS refuses to update on a service that CodeDeploy controls.
var onlyByCodeDeploy = []string{"TaskDefinition", "NetworkConfiguration", "PlatformVersion", "LoadBalancers"}

func isCodeDeploy(properties *tree.Node) bool {
	return properties.Get("DeploymentController", "Type").Text() == "CODE_DEPLOY"
}

func checkCodeDeployEdit(r *row) []Finding {
	hasHook := slices.ContainsFunc(r.stack.after.Root.Get("Hooks").Fields(), func(hook tree.Field) bool {
		return hook.Value.Get("Type").Text() == "AWS::CodeDeploy::BlueGreen"
	})
	if !isCodeDeploy(r.before) || !isCodeDeploy(r.after) || r.replacement.Certain || hasHook {
		return nil
	}
	if !r.edit.Possible() && r.countEdit().Possible() {
		return willFail.mild().say("only the count changes, and CloudFormation is reported to fail such an update of a CODE_DEPLOY service; %s", changeATag)
	}
	const message = "ECS refuses a new %s on a CODE_DEPLOY service; keep the deployed one in the template, and release through CodeDeploy"
	var findings []Finding
	for _, key := range onlyByCodeDeploy {
		if r.properties[key].Certain {
			findings = append(findings, willFail.say(message, key)...)
		} else if r.properties[key].Possible() {
			findings = append(findings, willFail.mild().say("%s; "+message, r.properties[key].Doubt, key)...)
		}
	}
	return findings
}

// ifMadeAnew returns the kind for a fault that comes only with a new service, and how to say so.
func ifMadeAnew(r *row, fault kind) (kind, string) {
	if r.replacement.Certain && r.doubt == "" {
		return fault, "the new service is created"
	}
	return fault.mild(), "if the service is replaced, the new one is created"
}

func checkNameCollision(r *row) []Finding {
	const remedy = "change ServiceName, or leave it out"
	holder, address := nameHolder(r)
	if holder != "" {
		collision, event := ifMadeAnew(r, nameCollision)
		return collision.say("%s while %s still holds the name %s in cluster %s, so the deploy will fail; %s",
			event, holder, address.Name, address.Cluster, remedy)
	}
	isNamed := r.live != nil && r.after.Get("ServiceName") != nil
	mayKeepAddress := !r.properties["ServiceName"].Certain && !r.properties["Cluster"].Certain
	mayBeReplacedAnyway := r.properties["LaunchType"].Or(r.properties["Role"]).Or(r.properties["SchedulingStrategy"]).Possible()
	if isNamed && mayKeepAddress && mayBeReplacedAnyway {
		return nameCollision.mild().say("if the service is replaced, and its name and cluster turn out the same, the deploy will fail; %s", remedy)
	}
	return nil
}

// nameHolder returns the running service that has the name which a new one is given, or "".
func nameHolder(r *row) (holder string, address live.Address) {
	name := r.after.Get("ServiceName")
	if name == nil || !r.replacement.Possible() {
		return "", live.Address{}
	}
	keepsAddress := !r.isNew && !r.properties["ServiceName"].Possible() && !r.properties["Cluster"].Possible()
	if keepsAddress && r.live != nil {
		return r.name(), r.live.Address
	}
	address = live.Address{Cluster: r.plannedCluster().Text(), Name: name.Text()}
	for _, other := range r.stack.app.rows {
		if other.live == nil {
			continue
		}
		// Values that are not known can still be seen to be the same.
		sameName := tree.Equal(other.before.Get("ServiceName"), name)
		isWrittenAlike := other != r && sameName && !template.Compare(clusterOf(other.before), clusterOf(r.after)).Possible()
		if other.runsAt(address) || isWrittenAlike {
			return other.name(), other.live.Address
		}
	}
	if address.Cluster == "" || address.Name == "" {
		return "", live.Address{}
	}
	if outsider, _ := r.stack.app.snap.Services.Get(address); outsider != nil {
		return "a service outside the stack", address
	}
	return "", live.Address{}
}

// checkInheritedDeletion covers a new service with the name of one that was deleted outside the stack.
func checkInheritedDeletion(r *row) []Finding {
	if !r.replacement.Possible() {
		return nil
	}
	address := live.Address{Cluster: r.plannedCluster().Text(), Name: r.plannedName().Text()}
	for _, other := range r.stack.app.rows {
		if other.isGone && address == (live.Address{Cluster: other.Cluster, Name: service.Name(other.ARN)}) {
			return possibleReset.say("the new service gets the name of %s, which was deleted outside the stack, so CloudFormation's "+
				"cleanup of the old one may delete it; give it another ServiceName", other.name())
		}
	}
	return nil
}

func checkServiceConnectCollision(r *row) []Finding {
	if !r.replacement.Possible() {
		return nil
	}
	var findings []Finding
	for _, wanted := range discoveryNames(r.after) {
		for _, other := range r.stack.app.rows {
			findings = append(findings, discoveryCollisions(r, wanted, other)...)
		}
	}
	return findings
}

// discoveryCollisions reports where a running service holds the name that a new one wants.
func discoveryCollisions(r *row, wanted *tree.Node, holder *row) []Finding {
	if holder.live == nil {
		return nil
	}
	var findings []Finding
	for _, held := range discoveryNames(holder.before) {
		difference := template.Compare(held, wanted)
		isSame := !difference.Possible()
		mayBeItsOwn := holder == r && !difference.Certain
		if !isSame && !mayBeItsOwn {
			continue
		}
		failure, event := ifMadeAnew(r, willFail)
		if !isSame {
			failure = failure.mild()
		}
		findings = append(findings, failure.say("%s while %s still holds the Service Connect name %s, so the deploy will fail; give it another DiscoveryName",
			event, holder.name(), held.Item(1).JSON())...)
	}
	return findings
}

// discoveryNames returns a namespace and a name for each endpoint that a service registers through Service Connect.
func discoveryNames(properties *tree.Node) []*tree.Node {
	configuration := properties.Get("ServiceConnectConfiguration")
	if configuration.Get("Enabled").Text() != "true" {
		return nil
	}
	namespace := cmp.Or(configuration.Get("Namespace"), clusterOf(properties)) // a cluster has one default
	var names []*tree.Node
	for _, endpoint := range configuration.Get("Services").Items() {
		name := cmp.Or(endpoint.Get("DiscoveryName"), template.At(endpoint, "PortName"))
		names = append(names, tree.NewList(namespace, name))
	}
	return names
}
