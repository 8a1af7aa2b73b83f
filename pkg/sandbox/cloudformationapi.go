package sandbox

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
)

func validationError(format string, args ...any) *apiError {
	return badRequest("ValidationError", format, args...)
}

// stackReads are the calls that read the one stack that StackName names.
var stackReads = map[string]func(*Sandbox, *stack, url.Values) (queryResult, *apiError){
	"DescribeStacks":        (*Sandbox).describeStack,
	"GetTemplate":           (*Sandbox).getTemplate,
	"DescribeStackResource": (*Sandbox).describeStackResource,
	"ListStackResources":    (*Sandbox).listStackResources,
	"DescribeStackEvents":   (*Sandbox).describeStackEvents,
}

func (s *Sandbox) cloudFormation(form url.Values) (queryResult, *apiError) {
	action := form.Get("Action")
	name := form.Get("StackName")
	switch action {
	case "CreateStack", "UpdateStack":
		return s.deployFromAPI(form)
	case "DeleteStack":
		s.deleteStack(name)
		return queryResult{}, nil
	}
	defer s.lock()()
	if action == "ListExports" {
		return s.listExports(form), nil
	}
	read := stackReads[action]
	if read == nil {
		return queryResult{}, badRequest("InvalidAction", "the sandbox has no %s", action)
	}
	st := s.findStack(name)
	if st == nil {
		return queryResult{}, validationError("Stack with id %s does not exist", name)
	}
	return read(s, st, form)
}

func (s *Sandbox) listExports(form url.Values) queryResult {
	names, next := page(slices.Sorted(maps.Keys(s.exports)), form.Get("NextToken"), s.options.PageSize)
	out := queryResult{NextToken: next}
	for _, name := range names {
		out.Exports = append(out.Exports, exportXML{Name: name, Value: s.exports[name]})
	}
	return out
}

func (s *Sandbox) describeStack(st *stack, _ url.Values) (queryResult, *apiError) {
	return queryResult{Stacks: []stackXML{st.xml()}}, nil
}

func (s *Sandbox) getTemplate(st *stack, form url.Values) (queryResult, *apiError) {
	body := st.definition.processed
	if form.Get("TemplateStage") == "Original" {
		body = st.definition.original
	}
	return queryResult{TemplateBody: string(body)}, nil
}

func (s *Sandbox) describeStackResource(st *stack, form url.Values) (queryResult, *apiError) {
	id := form.Get("LogicalResourceId")
	r := st.resources[id]
	if r == nil {
		return queryResult{}, validationError("Resource %s does not exist for stack %s", id, form.Get("StackName"))
	}
	detail := r.summaryXML()
	detail.StackID = st.id
	detail.StackName = st.name
	return queryResult{StackResourceDetail: &detail}, nil
}

func (s *Sandbox) listStackResources(st *stack, form url.Values) (queryResult, *apiError) {
	ids, next := page(slices.Sorted(maps.Keys(st.resources)), form.Get("NextToken"), s.options.PageSize)
	out := queryResult{NextToken: next}
	for _, id := range ids {
		out.StackResourceSummaries = append(out.StackResourceSummaries, st.resources[id].summaryXML())
	}
	return out, nil
}

// describeStackEvents goes from the newest back. Its token counts from the oldest, so that new
// events do not shift the pages.
func (s *Sandbox) describeStackEvents(st *stack, form url.Values) (queryResult, *apiError) {
	end := st.events.length
	if token := form.Get("NextToken"); token != "" {
		position, err := strconv.Atoi(token)
		if err != nil || position < 0 || position > end {
			return queryResult{}, validationError("Invalid NextToken")
		}
		end = position
	}
	start := max(end-s.options.PageSize, 0)
	var out queryResult
	for position := end - 1; position >= start; position-- {
		out.StackEvents = append(out.StackEvents, st.eventXML(position))
	}
	if start > 0 {
		out.NextToken = strconv.Itoa(start)
	}
	return out, nil
}

// deployFromAPI answers when the deploy is over, so a caller's first poll finds it done.
func (s *Sandbox) deployFromAPI(form url.Values) (queryResult, *apiError) {
	d := Deployment{
		Stack:               form.Get("StackName"),
		Template:            []byte(form.Get("TemplateBody")),
		UsePreviousTemplate: form.Get("UsePreviousTemplate") == "true",
		Parameters:          formPairs(form, "Parameters", "ParameterKey", "ParameterValue"),
		Tags:                formPairs(form, "Tags", "Key", "Value"),
	}
	if _, err := s.Deploy(d); err != nil {
		return queryResult{}, validationError("%s", err)
	}
	defer s.lock()()
	st := s.findStack(d.Stack)
	if st == nil {
		return queryResult{}, validationError("Stack with id %s does not exist", d.Stack)
	}
	return queryResult{StackID: st.id}, nil
}

// formPairs reads a list of keys and values, less those that ask for their previous value.
// It returns nil where the form has no such list, which is not the same as an empty one.
func formPairs(form url.Values, list, key, value string) map[string]string {
	member := func(i int, field string) string { return fmt.Sprintf("%s.member.%d.%s", list, i, field) }
	if !form.Has(list) && !form.Has(member(1, key)) {
		return nil
	}
	pairs := map[string]string{}
	for i := 1; form.Has(member(i, key)); i++ {
		if form.Get(member(i, "UsePreviousValue")) != "true" {
			pairs[form.Get(member(i, key))] = form.Get(member(i, value))
		}
	}
	return pairs
}
