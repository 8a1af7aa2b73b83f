package checks

import (
	"slices"

	"github.com/headcount/headcount/pkg/forecast/services"
)

// trafficLost covers a service that loses its last route of some kind, and gains no new kind in its place.
func trafficLost(s *services.Service) notes {
	isSure := func(route services.Route) bool { return route.After && route.Doubt == "" }
	had := func(kind string) bool {
		return slices.ContainsFunc(s.Routes, func(route services.Route) bool { return route.Kind == kind && route.Before })
	}
	for _, lost := range s.Routes {
		takesOver := func(other services.Route) bool { return isSure(other) && (other.Kind == lost.Kind || !had(other.Kind)) }
		if !lost.Before || slices.ContainsFunc(s.Routes, takesOver) {
			continue
		}
		const effect = "so its tasks will run without that traffic"
		switch {
		case lost.After:
			return say("the service may lose its last %s: %s", lost.Kind, lost.Doubt).advise(changeSetRemedy).inDoubt()
		case lost.Forwarder != "":
			return say("no listener or rule will forward to the service's target group, as %s did, "+effect, lost.Forwarder).advise("keep one that does")
		}
		return say("the service loses its last %s, "+effect, lost.Kind).advise("keep its " + lost.Property)
	}
	return nil
}
