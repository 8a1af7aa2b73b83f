package awsclient

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

func TestEachReportOfBadHealthIsKnown(t *testing.T) {
	for message, want := range map[string]bool{
		"(service web) (port 80) is unhealthy in (target-group web) due to (reason Timeout).": true,
		"(service web) (task 1) is not healthy in target-group (web).":                        true,
		"(service web) (task 1) failed container health checks.":                              true,
		"(service web) is unable to consistently start tasks successfully.":                   true,
		"(service web) registered 1 targets in (target-group web)":                            false,
	} {
		health := healthOf(types.Service{Events: []types.ServiceEvent{{Message: &message, CreatedAt: new(time.Unix(60, 0))}}})
		if got := health.Complaint != "" && !health.Unhealthy.IsZero(); got != want {
			t.Errorf("%s: got %t", message, got)
		}
	}
}
