package checks

import (
	"slices"

	"github.com/headcount/headcount/pkg/forecast/services"
	"github.com/headcount/headcount/pkg/report"
)

// trafficLost covers a service that loses its last route of some kind, and gains no new kind in its place.
func trafficLost(s *services.Service) notes {
	var lost []services.Route
	var keep remedy
	for _, route := range s.Routes {
		if route.Before && !isTakenOver(route, s.Routes) {
			lost = append(lost, route)
			keep = keep.and(", and ", keepRoute(s, route))
		}
	}
	switch {
	case lost == nil:
		return nil
	case !slices.ContainsFunc(lost, func(route services.Route) bool { return !route.After }):
		return say("the service may lose its last %s: %s", lost[0].Kind, lost[0].Doubt).advise(changeSetRemedy).inDoubt()
	}
	return say("the service loses its last %s, so its tasks will run without that traffic", lost[0].Kind).prescribe(keep)
}

func isTakenOver(route services.Route, all []services.Route) bool {
	return slices.ContainsFunc(all, func(other services.Route) bool {
		isOldKind := slices.ContainsFunc(all, func(old services.Route) bool { return old.Before && old.Kind == other.Kind })
		return other.After && other.Doubt == "" && (other.Kind == route.Kind || !isOldKind)
	})
}

func keepRoute(s *services.Service, route services.Route) remedy {
	if route.Forwarder != "" {
		return tell("keep it in a target group that a listener or rule forwards to, as "+route.Forwarder+" did",
			step(report.Restore, route.Forwarder, ""), step(report.Restore, s.Path, route.Property))
	}
	return tell("keep its "+route.Property, step(report.Restore, s.Path, route.Property))
}
