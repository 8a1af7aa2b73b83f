package plan

import (
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/headcount/headcount/pkg/internal/service"
	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
	"github.com/headcount/headcount/pkg/internal/wiring"
)

// deployedWorld answers a template's references as the last deploy did.
type deployedWorld struct{ *planner }

func (w deployedWorld) Lookup(logicalID, attribute string) *tree.Node {
	r := w.resources[logicalID]
	switch r.Type + "." + attribute {
	case r.Type + ".", template.ServiceType + ".ServiceArn", template.TaskDefinitionType + ".TaskDefinitionArn",
		"AWS::ElasticLoadBalancingV2::TargetGroup.TargetGroupArn":
		return tree.String(r.PhysicalID)
	case "AWS::EC2::SecurityGroup.GroupId":
		if strings.HasPrefix(r.PhysicalID, "sg-") { // outside a VPC, the physical id is the name
			return tree.String(r.PhysicalID)
		}
	case template.ServiceType + ".Name":
		return tree.String(service.Name(r.PhysicalID))
	case template.ClusterType + ".Arn":
		return w.clusterARN(r.PhysicalID)
	case wiring.AttributeType + ".DesiredCount":
		if stored := w.storedCount(w.deployed.Eval(w.deployed.Resource(logicalID).Properties).Get("ServiceLogicalId").Text()); stored != nil {
			return tree.Int(*stored)
		}
		return template.Kept.Value("the stack's events do not hold the count that %s last gave", logicalID)
	}
	return template.Kept.Value("the value of %s.%s is not visible", logicalID, attribute)
}

// Import counts on CloudFormation refusing to change an export that is in use.
func (w deployedWorld) Import(name string) *tree.Node {
	if w.exports == nil && w.err == nil {
		w.exports, w.err = w.aws.Exports(w.ctx)
	}
	if value, found := w.exports[name]; found {
		return tree.String(value)
	}
	return template.Invalid.Value("there is no export named %s", name)
}

func (p *planner) clusterARN(name string) *tree.Node {
	id, _ := arn.Parse(p.stack.ID)
	id.Service, id.Resource = "ecs", "cluster/"+name
	return tree.String(id.String())
}

func (p *planner) storedCount(serviceID string) *int {
	if !p.isDeployed(serviceID) || p.err != nil {
		return nil
	}
	stored, err := p.events.StoredCount(p.ctx, serviceID, p.resources[serviceID].PhysicalID)
	p.note(err)
	return stored
}

// plannedWorld answers them as the coming deploy will, which is how a change travels: a new
// image makes a new task definition, whose new ARN updates the service.
type plannedWorld struct{ deployedWorld }

func (w plannedWorld) Lookup(logicalID, attribute string) *tree.Node {
	r := w.planned.Resource(logicalID)
	if r == nil || strings.HasPrefix(r.Type, "AWS::Serverless::") { // or made by a transform
		if w.isDeployed(logicalID) {
			return w.deployedWorld.Lookup(logicalID, attribute)
		}
		return template.Doubtful.Value("%s is not in the stack, nor a parameter or a plain resource of the template", logicalID)
	}
	c := w.change(r)
	switch {
	case r.Type == wiring.AttributeType && attribute == "DesiredCount" && c.edit.Possible():
		return w.answer(r, c)
	case r.Type == wiring.AttributeType && w.stack.Status == "UPDATE_ROLLBACK_COMPLETE":
		return template.Doubtful.Value("%s may still hold the count that it gave in the last rollback; give its Refresh a new value", logicalID)
	case c.replacement.Certain:
		return w.newValue(r, c, attribute)
	case c.replacement.Doubt != "":
		return template.Doubtful.Value("%s may be replaced: %s", logicalID, c.replacement.Doubt)
	}
	return w.deployedWorld.Lookup(logicalID, attribute)
}

// newValue is an attribute of a resource yet to be made: known only where it is a given name.
func (w plannedWorld) newValue(r *template.Resource, c *change, attribute string) *tree.Node {
	switch cluster, name := c.after.Get("ClusterName"), c.after.Get("ServiceName"); {
	case r.Type == template.ClusterType && cluster != nil && attribute == "":
		return cluster
	case r.Type == template.ClusterType && cluster != nil && attribute == "Arn":
		return w.clusterARN(cluster.Text())
	case r.Type == template.ServiceType && name != nil && attribute == "Name":
		return name
	}
	return template.Fresh.Value("the new %s", strings.TrimSuffix(r.ID+"."+attribute, "."))
}
