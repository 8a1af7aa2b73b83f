package awsclient

import (
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/headcount/headcount/pkg/count"
)

// healthOf reads a service's events, which are the only place where ECS says whether its tasks
// are healthy. They have no codes, so this goes by the wording that ECS documents.
func healthOf(s types.Service) count.Health {
	complaint := lastSaid(s.Events, "is unhealthy", "is not healthy", "unhealthy status", "health check", "unable to consistently start")
	health := count.Health{
		Grace:     time.Duration(aws.ToInt32(s.HealthCheckGracePeriodSeconds)) * time.Second,
		Steady:    aws.ToTime(lastSaid(s.Events, "has reached a steady state").CreatedAt),
		Started:   aws.ToTime(lastSaid(s.Events, "has started").CreatedAt),
		Unhealthy: aws.ToTime(complaint.CreatedAt),
		Complaint: aws.ToString(complaint.Message),
	}
	for _, deployment := range s.Deployments {
		if aws.ToString(deployment.Status) == "PRIMARY" {
			health.HasFailed = deployment.RolloutState == types.DeploymentRolloutStateFailed
		}
	}
	return health
}

// lastSaid returns the newest event that holds one of the phrases, or the zero event.
func lastSaid(newestFirst []types.ServiceEvent, phrases ...string) types.ServiceEvent {
	for _, event := range newestFirst {
		for _, phrase := range phrases {
			if strings.Contains(aws.ToString(event.Message), phrase) {
				return event
			}
		}
	}
	return types.ServiceEvent{}
}
