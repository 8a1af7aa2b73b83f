package checks

import (
	"regexp"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/forecast/services"
	"github.com/headcount/headcount/pkg/report"
)

func unplaceable(s *services.Service) notes {
	p := s.Account.Placement
	var found notes
	for _, expression := range p.Unmet {
		found = append(found, say("no active instance of cluster %s (it has %d) matches %q%s",
			p.Cluster, len(p.Instances), expression, attributesFound(expression, p.Instances))...)
	}
	return found.advise("change the constraint, or add instances that match; a service keeps a constraint that is left out, so write PlacementConstraints: [] to remove its last")
}

var attributeName = regexp.MustCompile(`attribute:([\w./\\-]+)`)

// attributesFound says what the instances report for each attribute that a constraint names.
func attributesFound(expression string, instances []awsclient.Instance) string {
	var clauses []string
	for _, match := range attributeName.FindAllStringSubmatch(expression, -1) {
		var values []string
		for _, instance := range instances {
			if value, found := instance.Attributes[match[1]]; found {
				values = append(values, value)
			}
		}
		slices.Sort(values)
		clause := "; none has " + match[1]
		if values != nil {
			clause = "; they report " + match[1] + " as " + strings.Join(slices.Compact(values), ", ")
		}
		if !slices.Contains(clauses, clause) {
			clauses = append(clauses, clause)
		}
	}
	return strings.Join(clauses, "")
}

// tooFewInstances covers a deploy that waits for more tasks than the cluster can ever hold.
func tooFewInstances(s *services.Service) notes {
	room := s.Account.Placement.Room
	if room == nil {
		return nil
	}
	short := func(tasks, instances int, isCertain bool) notes {
		return say("%s allows one task on each instance, and cluster %s has %d free for the %d that the deploy waits for",
			room.Cause, s.Account.Placement.Cluster, instances, tasks).
			advise("first add " + report.Plural(tasks-instances, "instance")).mildIf(!isCertain || room.MayGrow)
	}
	awaited := services.LowestOf(s.Counts.Awaited)
	startsTasks := s.LiveCount != nil && (s.Rollout.MayStart || room.Needed > *s.LiveCount)
	switch {
	case awaited != nil && *awaited > room.Free:
		return short(*awaited, room.Free, s.Replacement.Certain)
	case s.Rollout.MayDouble && room.Needed > room.Beside:
		return short(room.Needed, room.Beside, s.Rollout.IsCertain)
	case startsTasks && room.Needed > room.InAll:
		return short(room.Needed, room.InAll, s.Update.Certain && !s.Replacement.Possible() && (s.Rollout.IsCertain || !s.Rollout.MayStart))
	}
	return nil
}
