package plan

import (
	"fmt"
	"maps"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
)

// parameters returns the values that the deployed and the planned template see.
func (p *planner) parameters(deploy Deploy, deployed, t *template.Template) (before, after map[string]*tree.Node, err error) {
	before = p.pseudoParameters(deploy.Stack)
	after = maps.Clone(before)
	for _, parameter := range deployed.Parameters() {
		before[parameter.Name] = p.deployedValue(parameter)
	}
	chosen, err := t.ChooseParameters(deploy.Parameters, p.stack.Parameters)
	if err != nil {
		return nil, nil, fmt.Errorf("%w; see --parameter-overrides", err)
	}
	for _, parameter := range t.Parameters() {
		_, given := deploy.Parameters[parameter.Name]
		switch old := (template.Parameter{Node: deployed.Root.Get("Parameters", parameter.Name)}); {
		case !given && old.Secret():
			after[parameter.Name] = before[parameter.Name]
		case parameter.FromStore():
			after[parameter.Name] = p.storeValue(parameter, chosen[parameter.Name])
		default:
			after[parameter.Name] = parameter.Value(chosen[parameter.Name])
		}
	}
	return before, after, nil
}

func (p *planner) pseudoParameters(name string) map[string]*tree.Node {
	id, err := arn.Parse(p.stack.ID)
	if err != nil {
		values := template.PseudoParameters("", p.aws.Region(), "", name, "")
		for _, unknown := range []string{"AWS::Partition", "AWS::AccountId", "AWS::StackId"} {
			values[unknown] = template.Kept.Value("a new stack's %s is not known", unknown)
		}
		return values
	}
	return template.PseudoParameters(id.Partition, id.Region, id.AccountID, p.stack.Name, p.stack.ID)
}

func (p *planner) deployedValue(parameter template.Parameter) *tree.Node {
	switch {
	case parameter.Secret():
		return template.Kept.Value("parameter %s is NoEcho", parameter.Name)
	case parameter.FromStore():
		return parameter.Value(p.stack.StoreValues[parameter.Name])
	}
	return parameter.Value(p.stack.Parameters[parameter.Name])
}

// storeValue reads what the deploy will read. Most such parameters never reach a service,
// so a failure matters only to those that do.
func (p *planner) storeValue(parameter template.Parameter, name string) *tree.Node {
	value, err := p.aws.StoreValue(p.ctx, name)
	if err != nil {
		return template.Doubtful.Value("parameter %s: %v", parameter.Name, err)
	}
	return parameter.Value(value)
}
