package audit

import (
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/headcount/headcount/pkg/awsclient/identity"
	"github.com/headcount/headcount/pkg/report"
)

// place is one region of one account.
type place struct {
	account string // empty if only its stacks can tell
	config  aws.Config
}

// placesOf returns each place once, with the first profile that reaches it, and a finding for each
// profile that cannot be used. Two profiles of one account may differ in their region.
func placesOf(profiles []identity.Profile, regions []string) ([]place, []report.Finding) {
	var places []place
	unusable := []report.Finding{}
	for _, profile := range profiles {
		// Only among several is the account needed, to tell them apart.
		if profile.Err != nil && len(profiles) > 1 {
			unusable = append(unusable, unusableProfile(profile))
			continue
		}
		names := slices.Sorted(slices.Values(regions))
		if len(names) == 0 {
			names = []string{profile.Config.Region}
		}
		for _, name := range names {
			next := place{account: profile.Account, config: profile.Config.Copy()}
			next.config.Region = name
			if !slices.ContainsFunc(places, next.isSame) {
				places = append(places, next)
			}
		}
	}
	return places, unusable
}

func (p place) isSame(other place) bool {
	return p.account == other.account && p.config.Region == other.config.Region
}

func unusableProfile(profile identity.Profile) report.Finding {
	message := fmt.Sprintf("cannot use the credentials of profile %s (%v); sign in to it, and audit again", profile.Name, profile.Err)
	return report.Finding{Code: report.NotExamined, Severity: report.Error, Message: message}
}
