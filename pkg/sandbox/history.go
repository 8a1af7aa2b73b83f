package sandbox

import "time"

const taskStartup = 10 * time.Second

// Who set a count.
const (
	ByCloudFormation = "CloudFormation"
	ByAutoscaling    = "autoscaling"
	ByAPI            = "UpdateService"
	ByHand           = "hand" // CreateService and DeleteService
)

// Service is an ECS service and its past.
type Service struct {
	ARN, Cluster, Name string
	History            []Change // each time that the desired count was set; deletion sets 0
}

// Change is one setting of a desired count.
type Change struct {
	At    time.Time
	Count int
	By    string
}

// Count returns the desired count.
func (s Service) Count() int {
	if len(s.History) == 0 {
		return 0
	}
	return s.History[len(s.History)-1].Count
}

// RunningAt returns the tasks that had had time to start, and had not been stopped.
func (s Service) RunningAt(t time.Time) int {
	running := 0
	for _, change := range s.History {
		age := t.Sub(change.At)
		if age >= taskStartup {
			running = change.Count
		} else if age >= 0 {
			running = min(running, change.Count)
		}
	}
	return running
}

// untilTasksStart returns how long it is until more tasks may be running.
func (s Service) untilTasksStart(now time.Time) time.Duration {
	for _, change := range s.History {
		if left := taskStartup - now.Sub(change.At); left > 0 {
			return left
		}
	}
	return forever
}

func (s Service) targetID() string { return "service/" + s.Cluster + "/" + s.Name }
