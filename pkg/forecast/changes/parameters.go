package changes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// masked is what CloudFormation shows in place of a NoEcho value.
const masked = "****"

// readDeployedParameters works out the values that the deployed template saw.
func readDeployedParameters(s *Stack, passed map[string]*tree.Node) {
	s.deployedTexts = map[string]*tree.Node{}
	s.deployedValues = s.pseudoParameters(tree.String(s.Deployed.Name))
	for _, parameter := range s.Deployed.Template.Parameters() {
		text := tree.String(s.Deployed.Parameters[parameter.Name])
		if parameter.Secret() {
			text = deployedSecret(s, parameter, passed)
		}
		s.deployedTexts[parameter.Name] = text
		switch {
		case parameter.FromSSM() && parameter.Secret():
			s.deployedValues[parameter.Name] = parameter.ValueOf(s.secret(parameter.Name))
		case parameter.FromSSM():
			s.deployedValues[parameter.Name] = parameter.Value(s.Deployed.SSMValues[parameter.Name])
		default:
			s.deployedValues[parameter.Name] = parameter.ValueOf(text)
		}
	}
}

// deployedSecret is the text of a NoEcho parameter. Only a nested stack's can be told, from its parent.
func deployedSecret(s *Stack, parameter template.Parameter, passed map[string]*tree.Node) *tree.Node {
	if passed[parameter.Name] != nil {
		return passed[parameter.Name]
	}
	if passed != nil {
		return tree.String(strings.Join(parameter.Node.Get("Default").Texts(), ","))
	}
	return s.secret(parameter.Name)
}

func (s *Stack) secret(parameter string) *tree.Node {
	value := template.Kept.Value("parameter %s is NoEcho", s.Name(parameter))
	s.App.secrets[template.Unknowns(value)[0]] = true
	return value
}

func (a *Application) holdsSecret(value *tree.Node) bool {
	return slices.ContainsFunc(template.Unknowns(value), func(cause template.Unknown) bool { return a.secrets[cause] })
}

// changeSetParameters takes a masked value for the deployed one. Where it is not, the change
// set lists the resources that it changes.
func changeSetParameters(s *Stack, planned *template.Template, set *awsclient.ChangeSet) map[string]*tree.Node {
	given := map[string]*tree.Node{}
	for _, parameter := range planned.Parameters() {
		text, isListed := set.Stack.Parameters[parameter.Name]
		if parameter.Secret() {
			given[parameter.Name] = s.secret(parameter.Name)
		} else if isListed {
			given[parameter.Name] = tree.String(text)
		}
	}
	return given
}

// arnPrefix is the parts that the ARNs of one account and region share.
type arnPrefix struct{ partition, region, account string }

// prefixOf reads arn:partition:service:region:account:resource.
func prefixOf(arn string) (prefix arnPrefix, isARN bool) {
	parts := strings.Split(arn, ":")
	if len(parts) < 6 {
		return arnPrefix{}, false
	}
	return arnPrefix{partition: parts[1], region: parts[3], account: parts[4]}, true
}

// pseudoParameters returns the stack's AWS:: parameters. newName is its name if it does not exist yet.
func (s *Stack) pseudoParameters(newName *tree.Node) map[string]*tree.Node {
	in, rootExists := prefixOf(s.App.Snapshot.Root.ID)
	values := template.PseudoParameters(in.partition, cmp.Or(in.region, s.App.Snapshot.Region), in.account, s.Deployed.Name, s.Deployed.ID)
	if !rootExists {
		values["AWS::Partition"] = template.Kept.Value("a new stack's partition is not known")
		values["AWS::AccountId"] = template.Kept.Value("a new stack's account is not known")
	}
	if s.Deployed.ID == "" {
		values["AWS::StackName"] = newName
		values["AWS::StackId"] = template.Fresh.Value("the id of the new stack %s", s.Path)
	}
	return values
}

// ecsARN returns the ARN of a cluster or a service.
func (s *Stack) ecsARN(kind string, name *tree.Node) *tree.Node {
	in, _ := prefixOf(s.App.Snapshot.Root.ID)
	start := fmt.Sprintf("arn:%s:ecs:%s:%s:%s/", in.partition, in.region, in.account, kind)
	return template.Concat(tree.String(start), name)
}
