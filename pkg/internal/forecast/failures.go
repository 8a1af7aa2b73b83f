package forecast

import (
	"cmp"
	"slices"

	"github.com/headcount/headcount/pkg/internal/live"
	"github.com/headcount/headcount/pkg/internal/service"
	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
)

// This file holds the findings about a service whose deploy is sure to fail.

// invalidValue reports an expression of the service or its task definition that CloudFormation cannot evaluate.
func (r *row) invalidValue() []Finding {
	changes := []*change{r.change}
	if r.countSource() == nil {
		changes = append(changes, &change{before: r.storedCount(), after: r.plannedCount()})
	}
	if definition := taskDefinitionOf(r.s.after, r.LogicalID); definition != nil {
		changes = append(changes, r.s.change(definition))
	}
	var findings []Finding
	for _, c := range changes {
		if fault := c.newFault(); fault != "" {
			return willFail.say("the deploy will fail: %s", fault)
		}
		if cause, isInvalid := template.Cause(c.after, template.Invalid); isInvalid {
			findings = willFail.mild().say("the deploy may fail, as a value that was deployed can no longer be worked out: %s", cause.What)
		}
	}
	return findings
}

const recreateRemedy = "give the service a new logical id, and another ServiceName if it has one, so that it is created again"

func (r *row) goneService() []Finding {
	switch {
	case !r.isGone || r.replacement.Certain || !r.update.Possible():
		return nil
	case r.update.Certain && !r.replacement.Possible():
		return willFail.say("the service was deleted outside the stack, so its update will fail; %s", recreateRemedy)
	}
	return willFail.mild().say("the service was deleted outside the stack, so an update would fail; %s", recreateRemedy)
}

func (r *row) daemonWithCount() []Finding {
	if !r.Daemon || !r.update.Certain || r.countSource() != nil || number(r.plannedCount()) == nil {
		return nil
	}
	return willFail.say("ECS refuses a count for a DAEMON service; leave DesiredCount out")
}

// onlyByCodeDeploy lists what ECS refuses to update on a service that CodeDeploy controls.
var onlyByCodeDeploy = []string{"TaskDefinition", "NetworkConfiguration", "PlatformVersion", "LoadBalancers"}

func (r *row) codeDeployEdit() []Finding {
	isCodeDeploy := func(properties *tree.Node) bool {
		return properties.Get("DeploymentController", "Type").Text() == "CODE_DEPLOY"
	}
	hasHook := slices.ContainsFunc(r.s.after.Root.Get("Hooks").Fields(), func(hook tree.Field) bool {
		return hook.Value.Get("Type").Text() == "AWS::CodeDeploy::BlueGreen"
	})
	if !isCodeDeploy(r.before) || !isCodeDeploy(r.after) || r.replacement.Certain || hasHook {
		return nil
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
func (r *row) ifMadeAnew(k kind) (kind, string) {
	if r.replacement.Certain && r.doubt == "" {
		return k, "the new service is created"
	}
	return k.mild(), "if the service is replaced, the new one is created"
}

func (r *row) nameCollision() []Finding {
	holder, address := r.nameHolder()
	if holder == "" {
		return nil
	}
	k, event := r.ifMadeAnew(nameCollision)
	return k.say("%s while %s still holds the name %s in cluster %s, so the deploy will fail; change ServiceName, or leave it out",
		event, holder, address.Name, address.Cluster)
}

// nameHolder returns the running service that has the name which a new one is given, or "".
func (r *row) nameHolder() (holder string, address live.Address) {
	name := r.after.Get("ServiceName")
	if name == nil || !r.replacement.Possible() {
		return "", live.Address{}
	}
	keepsAddress := !r.isNew && !r.properties["ServiceName"].Possible() && !r.properties["Cluster"].Possible()
	if keepsAddress && r.live != nil {
		return r.name(), r.live.Address
	}
	address = live.Address{Cluster: r.plannedCluster().Text(), Name: name.Text()}
	for _, other := range r.s.app.rows {
		isWrittenAlike := tree.Equal(other.before.Get("ServiceName"), name) && !template.Compare(clusterOf(other.before), clusterOf(r.after)).Possible()
		if other.live != nil && (other.live.Address == address || isWrittenAlike) {
			return other.name(), other.live.Address
		}
	}
	if address.Cluster == "" || address.Name == "" {
		return "", live.Address{}
	}
	if outsider, _ := r.s.app.snap.Services.Get(address); outsider != nil {
		return "a service outside the stack", address
	}
	return "", live.Address{}
}

// inheritsDeletion covers a new service with the name of one that was deleted outside the stack.
func (r *row) inheritsDeletion() []Finding {
	if !r.replacement.Possible() {
		return nil
	}
	address := live.Address{Cluster: r.plannedCluster().Text(), Name: r.plannedName().Text()}
	for _, other := range r.s.app.rows {
		if other.isGone && address == (live.Address{Cluster: other.Cluster, Name: service.Name(other.ARN)}) {
			return possibleReset.say("the new service gets the name of %s, which was deleted outside the stack, so CloudFormation's "+
				"cleanup of the old one may delete it; give it another ServiceName", other.name())
		}
	}
	return nil
}

func (r *row) serviceConnectCollision() []Finding {
	wanted := discoveryNames(r.after)
	if wanted == nil || !r.replacement.Possible() {
		return nil
	}
	namespace := r.after.Get("ServiceConnectConfiguration", "Namespace")
	for _, other := range r.s.app.rows {
		sameNamespace := !template.Compare(other.before.Get("ServiceConnectConfiguration", "Namespace"), namespace).Possible()
		if namespace == nil { // the cluster's default one
			sameNamespace = sameNamespace && !template.Compare(clusterOf(other.before), clusterOf(r.after)).Possible()
		}
		for _, held := range discoveryNames(other.before) {
			isWanted := slices.ContainsFunc(wanted, func(name *tree.Node) bool { return !template.Compare(held, name).Possible() })
			if other.live != nil && sameNamespace && isWanted {
				k, event := r.ifMadeAnew(willFail)
				return k.say("%s while %s still holds the Service Connect name %s, so the deploy will fail; give it another DiscoveryName",
					event, other.name(), held.JSON())
			}
		}
	}
	return nil
}

// discoveryNames returns the names that a service registers through Service Connect.
func discoveryNames(properties *tree.Node) []*tree.Node {
	configuration := properties.Get("ServiceConnectConfiguration")
	if configuration.Get("Enabled").Text() != "true" {
		return nil
	}
	var names []*tree.Node
	for _, endpoint := range configuration.Get("Services").Items() {
		names = append(names, cmp.Or(endpoint.Get("DiscoveryName"), template.At(endpoint, "PortName")))
	}
	return names
}
