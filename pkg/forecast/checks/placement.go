package checks

import (
	"regexp"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/forecast/services"
)

func unplaceable(s *services.Service) notes {
	var found notes
	for _, unmet := range s.Account.Unmet {
		found = append(found, say("no active instance of cluster %s (it has %d) matches %q%s",
			unmet.Cluster, unmet.Instances, unmet.Expression, attributesFound(unmet))...)
	}
	return found.advise("change the constraint, or add instances that match")
}

var attributeName = regexp.MustCompile(`attribute:([\w./\\-]+)`)

// attributesFound says what the instances report for each attribute that a constraint names.
func attributesFound(unmet services.Unmet) string {
	var clauses []string
	for _, match := range attributeName.FindAllStringSubmatch(unmet.Expression, -1) {
		clause := "; none has " + match[1]
		if values := unmet.Attributes[match[1]]; values != nil {
			clause = "; they report " + match[1] + " as " + strings.Join(slices.Sorted(slices.Values(values)), ", ")
		}
		if !slices.Contains(clauses, clause) {
			clauses = append(clauses, clause)
		}
	}
	return strings.Join(clauses, "")
}
