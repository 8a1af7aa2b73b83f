package sandbox

import (
	"math"
	"slices"
	"time"
)

const usualTaskStartup = 10 * time.Second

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
func (s Service) Count() int { return timeline(s.History).latest() }

// RunningAt returns the tasks that had had the usual time to start, and had not been stopped.
// Sandbox.Serving also knows the sandbox's Options.
func (s Service) RunningAt(t time.Time) int { return timeline(s.History).oldAsAt(usualTaskStartup, t) }

// timeline is a number of tasks over time, oldest first.
type timeline []Change

func (line timeline) latest() int {
	if len(line) == 0 {
		return 0
	}
	return line[len(line)-1].Count
}

// oldAsAt returns the tasks that had been there for at least age at t. The newest tasks stop first.
func (line timeline) oldAsAt(age time.Duration, t time.Time) int {
	tasks := math.MaxInt
	for _, change := range slices.Backward(line) {
		since := t.Sub(change.At)
		if since >= 0 {
			tasks = min(tasks, change.Count)
		}
		if since >= age {
			return tasks
		}
	}
	return 0
}

// untilOldAs returns how long it is until more tasks may reach an age.
func (line timeline) untilOldAs(age time.Duration, now time.Time) time.Duration {
	for _, change := range line {
		if left := age - now.Sub(change.At); left > 0 {
			return left
		}
	}
	return forever
}

func (s Service) targetID() string { return "service/" + s.Cluster + "/" + s.Name }
