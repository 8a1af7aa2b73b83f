package rehearse

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/pkg/wire/match"
)

// create deploys the application, and tries again around each part that fails. A made-up value can
// break what is right on AWS, and one part's failure should not cost the other services their tables.
func (s *survey) create() error {
	for {
		s.aws = s.app.newAccount()
		result, err := s.aws.Deploy(s.app.deployment(s.whole()))
		if err != nil {
			return err
		}
		if result.Succeeded() {
			s.madeUp = result.MadeUpCounts
			return nil
		}
		if err := s.workAround(result); err != nil {
			return err
		}
	}
}

// workAround gives up as little as it can: a target's ResourceId, then the resource, then its nested stack.
func (s *survey) workAround(failure sandbox.Result) error {
	path := failure.FailedAt
	cause := errors.New(strings.TrimPrefix(failure.Reason, path+": "))
	st, id := s.app.find(path)
	service := serviceScaledBy(st, id)
	child := st.children[id]
	switch {
	case service != "" && s.aimed[path] == nil:
		s.aimed[path] = cause
		return st.aim(id, service)
	case child != nil && child.unread == nil:
		child.unread = fmt.Errorf("the model cannot create it: %s", failure.Reason)
	case s.dropped[path] == nil && st.template.Resource(id) != nil: // not one that the macro added
		s.dropped[path] = cause
	case st.parent != nil:
		st.unread = fmt.Errorf("the model cannot create it: %s", failure.Reason)
	default:
		return unexpected(failure)
	}
	return nil
}

// serviceScaledBy returns the one service of its own stack that a target is written for, or "".
func serviceScaledBy(st *stack, targetID string) string {
	isOff := func(id string) bool { return st.scope.Exists(st.template.Resource(id)).Text() == "false" }
	for _, target := range match.Targets(st.template) {
		services := slices.DeleteFunc(target.Services, isOff)
		if target.ID == targetID && len(services) == 1 {
			return services[0]
		}
	}
	return ""
}

// aim takes a target's ResourceId from the end of its service's ARN.
func (st *stack) aim(targetID, serviceID string) error {
	fields := tree.Pair("Fn::Split", tree.NewList(tree.String(":"), template.Ref(serviceID)))
	resourceID := tree.Pair("Fn::Select", tree.NewList(tree.Int(5), fields))
	aimed, err := template.New(st.template.Root.WithAt(propertyPath(targetID, "ResourceId"), resourceID))
	if err != nil {
		return err
	}
	st.template = aimed
	return nil
}

// whole returns the application as written, less what is opaque.
func (s *survey) whole() bundle {
	b := bundle{}
	s.app.root.walk(func(st *stack) {
		resources := st.template.Root.Get("Resources").Rewrite(func(id string, node *tree.Node) *tree.Node {
			declared := st.template.Resource(id)
			child := st.children[id]
			switch {
			case child != nil && child.unread == nil:
				return nestedResource(child, declared)
			case child != nil, s.dropped[st.pathOf(id)] != nil:
				return standIn(declared)
			case !st.template.UsesMacro():
				return withoutInlineCount(node)
			}
			return node
		})
		b[fileOf(st.path)] = st.template.Root.With("Resources", resources)
	})
	return b
}
