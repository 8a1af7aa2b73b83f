package rehearse

import "github.com/headcount/headcount/pkg/wire/advice"

// recommendedSettings returns the entries of Metadata.Headcount that the last column assumes.
func recommendedSettings(mayStartAtZero bool) []string {
	if mayStartAtZero {
		return []string{"Wiring: Attribute", advice.KeepLiveCount, advice.AlwaysRefresh}
	}
	return []string{"Wiring: Handoff", advice.KeepLiveCount}
}

// recommendedWiring names the resource that those settings give the service.
func (s *subject) recommendedWiring() string {
	if s.mayStartAtZero {
		return "attribute"
	}
	return "handoff"
}
