package sandbox

import (
	"errors"
	"slices"
	"strconv"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// madeUpCounts has what Options.MakeUpCounts gives each property that must be a number.
var madeUpCounts = map[string]int{
	"DesiredCount":        2,
	"InitialDesiredCount": 2,
	"MinCapacity":         1,
	"MaxCapacity":         100,
}

// resolve evaluates a resource's properties. Only those that the model acts on must be
// valid, since a made-up value can break an expression that is right on AWS.
func (o *operation) resolve(scope *template.Scope, r *template.Resource) (*tree.Node, error) {
	properties := o.evaluate(scope, r)
	switch o.handler(r.Type).(type) {
	case serviceHandler:
		properties = o.makeUpCounts(r, properties)
		actedOn := tree.NewList(properties.Get("DesiredCount"), properties.Get("Cluster"), properties.Get("ServiceName"))
		return properties, invalid(actedOn)
	case targetHandler, customHandler:
		properties = o.makeUpCounts(r, properties)
		return properties, invalid(properties.With("Service", nil).With("RoleARN", nil))
	}
	return properties, nil
}

func (s *Sandbox) evaluate(scope *template.Scope, r *template.Resource) *tree.Node {
	return asText("", template.ResolveReferences(scope.Eval(r.Properties), s.resolveReference))
}

// resolveReference knows what Parameter Store holds. Any other dynamic reference stays as it is written.
func (s *Sandbox) resolveReference(reference template.DynamicReference) *tree.Node {
	value, stored := s.parameterStore[reference.Key]
	if reference.Service == "ssm" && stored {
		return tree.String(value.text)
	}
	return tree.String("{{resolve:" + reference.Service + ":" + reference.Key + "}}")
}

// asText turns numbers and booleans into strings, as CloudFormation passes them on.
func asText(_ string, n *tree.Node) *tree.Node {
	if n.Kind() == tree.Scalar {
		return tree.String(n.Text())
	}
	return n.Rewrite(asText)
}

func (o *operation) makeUpCounts(declared *template.Resource, properties *tree.Node) *tree.Node {
	if !o.options.MakeUpCounts {
		return properties
	}
	return properties.Rewrite(func(key string, value *tree.Node) *tree.Node {
		number, isCount := madeUpCounts[key]
		_, notNumber := integer(value)
		if !isCount || notNumber == nil || value.Kind() != tree.Scalar {
			return value
		}
		written := declared.Properties.Get(key)
		isLiteral := written.Kind() == tree.Scalar && template.Resolved(written)
		if isLiteral {
			return value // wrong on AWS too
		}
		name := o.stack.path(declared.ID) + "." + key
		if !slices.Contains(o.result.MadeUpCounts, name) {
			o.result.MadeUpCounts = append(o.result.MadeUpCounts, name)
		}
		if key == "MaxCapacity" {
			minimum, _ := integer(properties.Get("MinCapacity")) // 0 if that is made up too
			number = max(number, 2*minimum)
		}
		return tree.String(strconv.Itoa(number))
	})
}

func invalid(value *tree.Node) error {
	for _, unknown := range template.Unknowns(value) {
		if unknown.Kind != template.Kept {
			return errors.New(unknown.What)
		}
	}
	return nil
}
