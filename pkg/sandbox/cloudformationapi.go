package sandbox

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"

	"github.com/headcount/headcount/pkg/cfn/template"
)

// maxDescribedResources is all that DescribeStackResources gives: it has no pages.
const maxDescribedResources = 100

func validationError(format string, args ...any) *apiError {
	return badRequest("ValidationError", format, args...)
}

// promptActions are those that take no time.
var promptActions = map[string]func(*Sandbox, url.Values) (queryResult, *apiError){
	"CancelUpdateStack":      (*Sandbox).cancelUpdateStack,
	"DescribeChangeSet":      (*Sandbox).describeChangeSet,
	"DescribeStackEvents":    (*Sandbox).describeStackEvents,
	"DescribeStackResource":  (*Sandbox).describeStackResource,
	"DescribeStackResources": (*Sandbox).describeStackResources,
	"DescribeStacks":         (*Sandbox).describeStacks,
	"DescribeType":           (*Sandbox).describeType,
	"GetTemplate":            (*Sandbox).getTemplate,
	"ListExports":            (*Sandbox).listExports,
	"ListImports":            (*Sandbox).listImports,
	"ListStackResources":     (*Sandbox).listStackResources,
	"ListStacks":             (*Sandbox).listStacks,
}

func (s *Sandbox) cloudFormation(form url.Values) (queryResult, *apiError) {
	action := form.Get("Action")
	switch action {
	case "CreateStack", "UpdateStack":
		return s.deployFromAPI(form)
	case "CreateChangeSet":
		id, err := s.CreateChangeSet(ChangeSet{Name: form.Get("ChangeSetName"), Deployment: deploymentOf(form)})
		if err != nil {
			return queryResult{}, validationError("%s", err)
		}
		return queryResult{ID: id}, nil
	case "ExecuteChangeSet":
		if _, err := s.ExecuteChangeSet(form.Get("ChangeSetName")); err != nil {
			return queryResult{}, validationError("%s", err)
		}
		return queryResult{}, nil
	case "DeleteStack":
		s.deleteStack(form.Get("StackName"))
		return queryResult{}, nil
	}
	serve := promptActions[action]
	if serve == nil {
		return queryResult{}, badRequest("InvalidAction", "the sandbox has no %s", action)
	}
	defer s.lock()()
	return serve(s, form)
}

func (s *Sandbox) namedStack(form url.Values) (*stack, *apiError) {
	st := s.findStack(form.Get("StackName"))
	if st == nil {
		return nil, validationError("Stack with id %s does not exist", form.Get("StackName"))
	}
	return st, nil
}

func (s *Sandbox) listExports(form url.Values) (queryResult, *apiError) {
	names, next := page(s.exports.keys, form.Get("NextToken"), s.options.PageSize)
	out := queryResult{NextToken: next}
	for _, name := range names {
		e := s.exports.get(name)
		out.Exports = append(out.Exports, exportXML{Name: name, Value: e.value, ExportingStackID: e.stackID})
	}
	return out, nil
}

func (s *Sandbox) describeStacks(form url.Values) (queryResult, *apiError) {
	if form.Has("StackName") {
		st, err := s.namedStack(form)
		if err != nil {
			return queryResult{}, err
		}
		return queryResult{Stacks: []stackXML{st.xml(st.shown(s.hook.SeesOldParameters))}}, nil
	}
	names, next := page(s.stacks.keys, form.Get("NextToken"), s.options.PageSize)
	out := queryResult{NextToken: next}
	for _, name := range names {
		out.Stacks = append(out.Stacks, s.stacks.get(name).xml(s.stacks.get(name).definition))
	}
	return out, nil
}

// listStacks filters after it cuts the page, so a page may be short and yet not the last.
func (s *Sandbox) listStacks(form url.Values) (queryResult, *apiError) {
	var statuses []string
	for i := 1; form.Has("StackStatusFilter.member." + strconv.Itoa(i)); i++ {
		statuses = append(statuses, form.Get("StackStatusFilter.member."+strconv.Itoa(i)))
	}
	names, next := page(s.stacks.keys, form.Get("NextToken"), s.options.PageSize)
	out := queryResult{NextToken: next}
	for _, name := range names {
		st := s.stacks.get(name)
		if statuses == nil || slices.Contains(statuses, st.status) {
			out.StackSummaries = append(out.StackSummaries, st.summaryXML())
		}
	}
	return out, nil
}

func (s *Sandbox) getTemplate(form url.Values) (queryResult, *apiError) {
	def, err := s.namedDefinition(form)
	if err != nil || def == nil {
		return queryResult{}, err
	}
	body := def.processed
	if form.Get("TemplateStage") == "Original" {
		body = def.original
	}
	return queryResult{TemplateBody: template.Mangle(string(body))}, nil
}

// namedDefinition returns nil for a stack that is only under review.
func (s *Sandbox) namedDefinition(form url.Values) (*definition, *apiError) {
	if form.Has("ChangeSetName") {
		set, err := s.findChangeSet(form)
		if err != nil {
			return nil, err
		}
		return set.definition, nil
	}
	st, err := s.namedStack(form)
	if err != nil {
		return nil, err
	}
	return st.shown(s.hook.SeesOldTemplate), nil
}

func (s *Sandbox) describeStackResource(form url.Values) (queryResult, *apiError) {
	st, err := s.namedStack(form)
	if err != nil {
		return queryResult{}, err
	}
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

func (s *Sandbox) describeStackResources(form url.Values) (queryResult, *apiError) {
	st, err := s.namedOrOwningStack(form)
	if err != nil {
		return queryResult{}, err
	}
	wanted := form.Get("LogicalResourceId")
	var out queryResult
	for _, id := range slices.Sorted(maps.Keys(st.resources)) {
		if wanted == "" || id == wanted {
			out.StackResources = append(out.StackResources, st.stampedXML(st.resources[id]))
		}
	}
	out.StackResources, _ = page(out.StackResources, "", maxDescribedResources)
	return out, nil
}

func (s *Sandbox) namedOrOwningStack(form url.Values) (*stack, *apiError) {
	if !form.Has("PhysicalResourceId") {
		return s.namedStack(form)
	}
	physicalID := form.Get("PhysicalResourceId")
	if form.Has("StackName") {
		return nil, validationError("Either StackName or PhysicalResourceId must be specified, but not both")
	}
	st := s.owners[physicalID]
	if st == nil {
		return nil, validationError("Stack for %s does not exist", physicalID)
	}
	return st, nil
}

func (s *Sandbox) listStackResources(form url.Values) (queryResult, *apiError) {
	st, err := s.namedStack(form)
	if err != nil {
		return queryResult{}, err
	}
	ids, next := page(slices.Sorted(maps.Keys(st.resources)), form.Get("NextToken"), s.options.PageSize)
	out := queryResult{NextToken: next}
	for _, id := range ids {
		out.StackResourceSummaries = append(out.StackResourceSummaries, st.resources[id].summaryXML())
	}
	return out, nil
}

// describeStackEvents goes from the newest back. Its token counts from the oldest, so that new
// events do not shift the pages.
func (s *Sandbox) describeStackEvents(form url.Values) (queryResult, *apiError) {
	st, err := s.namedStack(form)
	if err != nil {
		return queryResult{}, err
	}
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

func deploymentOf(form url.Values) Deployment {
	return Deployment{
		Stack:               form.Get("StackName"),
		Template:            []byte(form.Get("TemplateBody")),
		UsePreviousTemplate: form.Get("UsePreviousTemplate") == "true",
		Parameters:          formPairs(form, "Parameters", "ParameterKey", "ParameterValue"),
		Tags:                formPairs(form, "Tags", "Key", "Value"),
	}
}

// deployFromAPI answers when the deploy is over, so a caller's first poll finds it done.
func (s *Sandbox) deployFromAPI(form url.Values) (queryResult, *apiError) {
	if _, err := s.Deploy(deploymentOf(form)); err != nil {
		return queryResult{}, validationError("%s", err)
	}
	defer s.lock()()
	st, err := s.namedStack(form)
	if err != nil {
		return queryResult{}, err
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
