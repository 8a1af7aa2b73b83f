package sandbox

import (
	"cmp"
	"context"
	"path"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// ProviderStack is the name of the provider's stack, which every new sandbox has.
const ProviderStack = "headcount-provider"

const (
	serviceTokenExport = "headcount-ServiceToken"
	refreshParameter   = "/headcount/refresh"
)

const providerTemplate = `{
  "Parameters": {"Clusters": {"Type": "CommaDelimitedList"}, "ReadOnly": {"Type": "String"}},
  "Resources": {"ResourceFunction": {"Type": "AWS::Lambda::Function"}}
}`

// Provider is how the provider's stack is deployed. The provider's role is held to Clusters and
// ReadOnly, as far as its function calls the sandbox through Config.
type Provider struct {
	Clusters   string // names with commas between them, each of which may hold *; the default is *
	ReadOnly   bool
	Version    string // the stack's Version output; it has none if this is empty
	IsOutdated bool   // the stack lacks the Revision output, as an older release does
}

// Install supplies the provider's code: the custom resources' function, and the macro's.
func (s *Sandbox) Install(provider, macro Function) {
	defer s.lock()()
	s.provider = provider
	s.macro = macro
}

// SetProvider deploys the provider's stack with other settings, at once.
func (s *Sandbox) SetProvider(p Provider) {
	defer s.lock()()
	p.Clusters = cmp.Or(p.Clusters, "*")
	s.providerSettings = p
	st := s.findStack(ProviderStack)
	if st == nil {
		st = s.createProviderStack()
	}
	readOnly := "false"
	if p.ReadOnly {
		readOnly = "true"
	}
	st.definition.binding.Texts = template.Texts(map[string]string{"Clusters": p.Clusters, "ReadOnly": readOnly})
	outputs := []output{{key: "ServiceToken", value: s.arn("lambda", "function:headcount-resource"), exportName: serviceTokenExport}}
	if p.Version != "" {
		outputs = append(outputs, output{key: "Version", value: p.Version})
	}
	if !p.IsOutdated {
		outputs = append(outputs, output{key: "Revision", value: "1"})
	}
	s.setOutputs(st, outputs)
}

func (s *Sandbox) createProviderStack() *stack {
	src, _ := parseSource([]byte(providerTemplate), origin{}) // a constant that parses
	function := &resource{
		id:         "ResourceFunction",
		kind:       "AWS::Lambda::Function",
		physicalID: "headcount-resource",
		status:     "CREATE_COMPLETE",
		updated:    s.Now(),
	}
	st := &stack{
		id:         s.arn("cloudformation", "stack/"+ProviderStack+"/provider"),
		name:       ProviderStack,
		status:     "CREATE_COMPLETE",
		created:    s.Now(),
		definition: &definition{source: src},
		resources:  map[string]*resource{function.id: function},
	}
	st.events.add(event{resource: *function})
	s.stacks.set(st.name, st)
	s.putSSMValue(refreshParameter, "headcount-refresh-0")
	return st
}

// RemoveProvider deletes the provider's stack, with its export, its parameter and what Install supplied.
func (s *Sandbox) RemoveProvider() {
	defer s.lock()()
	s.stacks.remove(ProviderStack)
	s.exports.remove(serviceTokenExport)
	delete(s.parameterStore, refreshParameter)
	s.provider = nil
	s.macro = nil
}

// providerRole marks the context of an invocation of the provider.
type providerRole struct{}

// forbids reports whether IAM refuses a call. Only the provider's role has limits.
func (s *Sandbox) forbids(ctx context.Context, action string, in *tree.Node) bool {
	if ctx.Value(providerRole{}) == nil || !strings.HasPrefix(action, "ecs:") {
		return false
	}
	if action == "ecs:DescribeTaskDefinition" {
		return false // a task definition is in no cluster
	}
	if action == "ecs:UpdateService" && s.providerSettings.ReadOnly {
		return true
	}
	for pattern := range strings.SplitSeq(s.providerSettings.Clusters, ",") {
		matched, _ := path.Match(strings.TrimSpace(pattern), clusterName(in.Get("cluster"))) // a bad pattern matches nothing
		if matched {
			return false
		}
	}
	return true
}
