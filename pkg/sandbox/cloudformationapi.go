package sandbox

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
)

// queryResult is the result of any CloudFormation call; each fills in its own fields.
type queryResult struct {
	StackID                string        `xml:"StackId,omitempty"`
	Stacks                 []stackMember `xml:"Stacks>member"`
	StackResourceDetail    *event
	StackResourceSummaries []event  `xml:"StackResourceSummaries>member"`
	StackEvents            []event  `xml:"StackEvents>member"`
	Exports                []export `xml:"Exports>member"`
	TemplateBody           string   `xml:",omitempty"`
	NextToken              string   `xml:",omitempty"`
}

type stackMember struct {
	StackID                string `xml:"StackId"`
	StackName, StackStatus string
	Parameters             []parameter `xml:"Parameters>member"`
	Tags                   []tag       `xml:"Tags>member"`
}

type (
	parameter struct{ ParameterKey, ParameterValue, ResolvedValue string }
	tag       struct{ Key, Value string }
	export    struct{ Name, Value string }
)

func validationError(format string, args ...any) *apiError {
	return &apiError{400, "ValidationError", fmt.Sprintf(format, args...)}
}

func (s *Sandbox) cloudFormation(form url.Values) (out queryResult, err *apiError) {
	switch form.Get("Action") {
	case "CreateStack", "UpdateStack":
		return s.deployFromAPI(form)
	case "DeleteStack":
		s.deleteStack(form.Get("StackName"))
		return out, nil
	}
	defer s.lock()()
	if form.Get("Action") == "ListExports" {
		for _, name := range slices.Sorted(maps.Keys(s.exports)) {
			out.Exports = append(out.Exports, export{name, s.exports[name]})
		}
		out.Exports, out.NextToken = page(out.Exports, form.Get("NextToken"), s.options.PageSize)
		return out, nil
	}
	st := s.findStack(form.Get("StackName"))
	if st == nil {
		return out, validationError("Stack with id %s does not exist", form.Get("StackName"))
	}
	return s.readStack(st, form)
}

func (s *Sandbox) readStack(st *stack, form url.Values) (out queryResult, err *apiError) {
	switch action := form.Get("Action"); action {
	case "DescribeStacks":
		out.Stacks = []stackMember{st.describe()}
	case "GetTemplate":
		out.TemplateBody = string(st.definition.body)
	case "DescribeStackResource":
		r := st.resources[form.Get("LogicalResourceId")]
		if r == nil {
			return out, validationError("Resource %s does not exist for stack %s", form.Get("LogicalResourceId"), form.Get("StackName"))
		}
		out.StackResourceDetail = new(r.summary())
	case "ListStackResources":
		var ids []string
		ids, out.NextToken = page(slices.Sorted(maps.Keys(st.resources)), form.Get("NextToken"), s.options.PageSize)
		for _, id := range ids {
			out.StackResourceSummaries = append(out.StackResourceSummaries, st.resources[id].summary())
		}
	case "DescribeStackEvents":
		// The token is the next event's id, so that new events do not shift the pages.
		end := len(st.events)
		if token := form.Get("NextToken"); token != "" {
			end = 1 + slices.IndexFunc(st.events, func(e event) bool { return e.EventID == token })
		}
		start := max(end-s.options.PageSize, 0)
		out.StackEvents = slices.Clone(st.events[start:end])
		if slices.Reverse(out.StackEvents); start > 0 {
			out.NextToken = st.events[start-1].EventID
		}
	default:
		return out, &apiError{400, "InvalidAction", "the sandbox has no " + action}
	}
	return out, nil
}

func (st *stack) describe() stackMember {
	def, member := st.definition, stackMember{StackID: st.id, StackName: st.name, StackStatus: st.status}
	for _, p := range def.template.Parameters() {
		value := def.parameters[p.Name]
		if p.Secret() {
			value = "****"
		}
		member.Parameters = append(member.Parameters, parameter{p.Name, value, def.resolved[p.Name]})
	}
	for _, key := range slices.Sorted(maps.Keys(def.tags)) {
		member.Tags = append(member.Tags, tag{key, def.tags[key]})
	}
	return member
}

// deployFromAPI answers when the deploy is over, so a caller's first poll finds it done.
func (s *Sandbox) deployFromAPI(form url.Values) (queryResult, *apiError) {
	pairs := func(list, key, value string) (found map[string]string) {
		for i := 1; form.Has(fmt.Sprintf("%s.member.%d.%s", list, i, key)); i++ {
			if found == nil {
				found = map[string]string{}
			}
			member := fmt.Sprintf("%s.member.%d.", list, i)
			found[form.Get(member+key)] = form.Get(member + value)
		}
		return found
	}
	d := Deployment{
		Stack: form.Get("StackName"), Template: []byte(form.Get("TemplateBody")),
		Parameters: pairs("Parameters", "ParameterKey", "ParameterValue"), Tags: pairs("Tags", "Key", "Value"),
	}
	if _, err := s.Deploy(d); err != nil {
		return queryResult{}, validationError("%s", err)
	}
	defer s.lock()()
	return queryResult{StackID: s.findStack(d.Stack).id}, nil
}
