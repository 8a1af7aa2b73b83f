// Package madeup invents what it takes to deploy a stranger's template in the sandbox.
package madeup

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/sandbox"
)

// roomyMaximum lets a service scale out, so that there is something to lose.
const roomyMaximum = "100"

// Parameters returns a value for each parameter that has no default.
func Parameters(t *template.Template) map[string]string {
	values := map[string]string{}
	for _, p := range t.Parameters() {
		if p.Node.Get("Default") == nil {
			values[p.Name] = cmp.Or(Fitting(t, p), anyValue(p))
		}
	}
	return values
}

// Fitting returns the value that a template calls for, by how it declares or uses a parameter, or "".
func Fitting(t *template.Template, p template.Parameter) string {
	allowed := p.Node.Get("AllowedValues").Texts()
	switch {
	case allowed != nil:
		return allowed[0]
	case p.FromSSM():
		return "" // the value is only a name
	case isMaximum(t, p):
		return cmp.Or(p.Node.Get("MaxValue").Text(), roomyMaximum)
	}
	return mappingKey(t, p)
}

func isMaximum(t *template.Template, p template.Parameter) bool {
	return slices.ContainsFunc(t.OfType(template.TargetType), func(target *template.Resource) bool {
		return tree.Equal(target.Properties.Get("MaxCapacity"), template.Ref(p.Name))
	})
}

// mappingKey returns the first key that an Fn::FindInMap can find by the parameter, or "".
func mappingKey(t *template.Template, p template.Parameter) string {
	key := ""
	t.Root.Contains(func(n *tree.Node) bool {
		lookup := n.Get("Fn::FindInMap")
		if lookup == nil {
			return false
		}
		entries := t.Root.Get("Mappings", lookup.Item(0).Text()).Fields()
		for level := 1; level <= 2 && len(entries) > 0; level++ {
			if tree.Equal(lookup.Item(level), template.Ref(p.Name)) {
				key = entries[0].Key
				return true
			}
			entries = entries[0].Value.Fields()
		}
		return false
	})
	return key
}

func anyValue(p template.Parameter) string {
	switch {
	case strings.Contains(p.Node.Get("Type").Text(), "Number"):
		return cmp.Or(p.Node.Get("MinValue").Text(), "1")
	case p.IsList() && !p.FromSSM():
		return fmt.Sprintf("%[1]s-a,%[1]s-b,%[1]s-c", p.Name)
	}
	// ClusterArn and ClusterName must be about the same cluster.
	if thing, isARN := strings.CutSuffix(p.Name, "Arn"); isARN {
		return "arn:aws:made-up:::resource/" + thing + "Name"
	}
	return p.Name
}

var (
	accountID = regexp.MustCompile(`^\d{12}$`)
	region    = regexp.MustCompile(`^[a-z]{2}-[a-z]+-\d$`)
)

// Account returns an account and a region that the templates' mappings know.
func Account(templates ...*template.Template) sandbox.Options {
	var mappings []tree.Field
	for _, t := range templates {
		mappings = append(mappings, t.Root.Get("Mappings").Fields()...)
	}
	return sandbox.Options{
		AccountID: cmp.Or(commonestKey(mappings, accountID), sandbox.DefaultAccountID),
		Region:    cmp.Or(commonestKey(mappings, region), sandbox.DefaultRegion),
	}
}

func commonestKey(mappings []tree.Field, pattern *regexp.Regexp) string {
	commonest := ""
	uses := map[string]int{}
	for _, mapping := range mappings {
		for _, entry := range mapping.Value.Fields() {
			uses[entry.Key]++
			if pattern.MatchString(entry.Key) && uses[entry.Key] > uses[commonest] {
				commonest = entry.Key
			}
		}
	}
	return commonest
}
