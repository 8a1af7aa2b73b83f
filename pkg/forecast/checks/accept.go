package checks

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/forecast/changes"
	"github.com/headcount/headcount/pkg/forecast/services"
)

const acceptKey = "HeadcountAccept"

// acceptance is an entry of a template's Metadata.HeadcountAccept. Its path is from the root stack.
type acceptance struct{ path, code, reason string }

// acceptances holds those of both sides of a deploy.
type acceptances struct{ planned, deployed []acceptance }

func readAcceptances(f *services.Forecast) (acceptances, error) {
	var all acceptances
	var checked []acceptance // a new stack may share its template, and so its spent entries, with older ones
	for _, stack := range f.Stacks {
		planned, err := acceptancesIn(stack, stack.Metadata)
		if err != nil {
			return acceptances{}, changes.Mistake{Err: err}
		}
		deployed, _ := acceptancesIn(stack, stack.Deployed.Template.Root.Get("Metadata")) // this deploy may correct it
		all.planned = append(all.planned, planned...)
		all.deployed = append(all.deployed, deployed...)
		if len(stack.Deployed.Resources) > 0 {
			checked = append(checked, planned...)
		}
	}
	for _, a := range checked {
		isNewSubject := !slices.ContainsFunc(all.deployed, func(old acceptance) bool { return old.path == a.path })
		if isNewSubject && !mayExist(f, a.path) {
			err := fmt.Errorf("an entry of Metadata.%s names %s, which neither the stack nor the template has; correct the logical id, or remove the entry", acceptKey, a.path)
			return acceptances{}, changes.Mistake{Err: err}
		}
	}
	return all, nil
}

// acceptancesIn returns the good entries, even beside a bad one.
func acceptancesIn(stack *services.Stack, metadata *tree.Node) ([]acceptance, error) {
	section := metadata.Get(acceptKey)
	place := stack.Name("Metadata." + acceptKey)
	if section.Kind() != tree.Null && section.Kind() != tree.Map {
		return nil, fmt.Errorf("%s must map each service to a list of codes, as in Web: [rollout-dip]", place)
	}
	var all []acceptance
	var faults []error
	for _, field := range section.Fields() {
		if field.Value.Kind() != tree.List {
			faults = append(faults, fmt.Errorf("%s: %s: it must be a list of codes, as in [rollout-dip]", place, field.Key))
		}
		for _, item := range field.Value.Items() {
			code, reason, err := readCode(item)
			if err != nil {
				faults = append(faults, fmt.Errorf("%s: %s: %w", place, field.Key, err))
				continue
			}
			all = append(all, acceptance{stack.Name(field.Key), code, reason})
		}
	}
	return all, errors.Join(faults...)
}

// notWords matches what may differ in a reason that nobody edited: CloudFormation returns a character
// beyond ASCII as question marks, and a formatter folds lines.
var notWords = regexp.MustCompile(`[^[:graph:]]|\?`)

// readCode reads CODE, or CODE: REASON as text or as a mapping.
func readCode(item *tree.Node) (code, reason string, err error) {
	code, reason, _ = strings.Cut(item.Text(), ":")
	if fields := item.Fields(); len(fields) == 1 {
		code = fields[0].Key
		reason = fields[0].Value.Text()
	}
	known := codes(func(e entry) []check { return slices.Concat(e.always, e.plan, e.audit) })
	if !slices.Contains(known, code) {
		return "", "", fmt.Errorf("no finding is called %.100s; the codes are %s", item.JSON(), strings.Join(known, ", "))
	}
	return code, notWords.ReplaceAllString(reason, ""), nil
}

// mayExist reports whether either side of the deploy has a resource at a path, or may.
func mayExist(f *services.Forecast, path string) bool {
	return slices.ContainsFunc(f.Stacks, func(stack *services.Stack) bool {
		id, isBelow := strings.CutPrefix(path, stack.Path+"/")
		if stack.Path != "" && !isBelow {
			return false
		}
		isOutOfSight := stack.Unseen != "" || stack.Err != nil || stack.Deployed.Err != nil || stack.PartlyHidden != ""
		declares := func(t *template.Template) bool { return t.Resource(id) != nil }
		return isOutOfSight || declares(stack.Planned) || declares(stack.Deployed.Template)
	})
}

// of returns the planned acceptances of a finding.
func (all acceptances) of(path, code string) []acceptance {
	return slices.DeleteFunc(slices.Clone(all.planned), func(a acceptance) bool {
		isChanceOfIt := a.code == "count-reset" && code == "possible-reset"
		return a.path != path || (a.code != code && !isChanceOfIt)
	})
}

// isNew reports whether this deploy adds an acceptance, or gives it a new reason.
func (all acceptances) isNew(a acceptance) bool {
	return !slices.ContainsFunc(all.deployed, func(old acceptance) bool {
		return old.path == a.path && old.code == a.code && (a.reason == "" || a.reason == old.reason)
	})
}
