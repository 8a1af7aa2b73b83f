// Package madeup invents what it takes to deploy a stranger's template in the sandbox.
package madeup

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/sandbox"
)

// Parameters returns a value for each parameter that has no default.
func Parameters(t *template.Template) map[string]string {
	values := map[string]string{}
	for _, p := range t.Parameters() {
		if p.Node.Get("Default") == nil {
			values[p.Name] = value(p)
		}
	}
	return values
}

func value(p template.Parameter) string {
	allowed := p.Node.Get("AllowedValues").Texts()
	switch {
	case allowed != nil:
		return allowed[0]
	case strings.Contains(p.Node.Get("Type").Text(), "Number"):
		return cmp.Or(p.Node.Get("MinValue").Text(), "1")
	case p.IsList() && !p.FromStore():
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

// Account returns an account and a region that the template's mappings know.
func Account(t *template.Template) sandbox.Options {
	return sandbox.Options{
		AccountID: cmp.Or(commonestKey(t, accountID), sandbox.DefaultAccountID),
		Region:    cmp.Or(commonestKey(t, region), sandbox.DefaultRegion),
	}
}

func commonestKey(t *template.Template, pattern *regexp.Regexp) string {
	commonest := ""
	uses := map[string]int{}
	for _, mapping := range t.Root.Get("Mappings").Fields() {
		for _, entry := range mapping.Value.Fields() {
			uses[entry.Key]++
			if pattern.MatchString(entry.Key) && uses[entry.Key] > uses[commonest] {
				commonest = entry.Key
			}
		}
	}
	return commonest
}
