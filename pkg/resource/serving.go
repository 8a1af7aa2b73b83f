package resource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/clock"
	"github.com/headcount/headcount/pkg/count"
	"github.com/headcount/headcount/pkg/resource/observe"
)

// This file holds one check of a wait: it reads the new service and its predecessor, and raises the count if need be.

func (w *wait) lookAtService(ctx context.Context, aws *awsclient.Client, log *slog.Logger) (serves bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	now := clock.Now(ctx)
	addresses := []awsclient.Address{w.Seen.Service}
	if w.Facts.Predecessor != nil {
		addresses = append(addresses, w.Predecessor)
	}
	services, err := aws.Services(ctx, addresses)
	if err != nil {
		return false, err
	}
	current := services[w.Seen.Service]
	if current == nil {
		return false, w.noteMissing(now)
	}
	w.MissingSince = time.Time{}
	w.Seen.PredecessorCount = services[w.Predecessor].Count()

	verdict := w.Judge(count.Look{
		At:          now,
		Desired:     current.Desired,
		Running:     current.Running,
		Health:      current.Health,
		Predecessor: w.Seen.PredecessorCount,
	})
	w.Progress = w.describe(current, now)
	switch {
	case current.Health.HasFailed:
		return false, fmt.Errorf("ECS has failed the deployment of service %s%s; fix the cause and deploy again. %s", current.Name, w.consequence(), w.Progress)
	case verdict == count.GiveUp:
		return false, fmt.Errorf("service %s was raised %d times, and still has a count of only %d%s. %s", current.Name, w.Raises, current.Desired, w.consequence(), w.Progress)
	case verdict == count.Raise:
		return false, w.raise(ctx, aws, log, current)
	}
	return verdict == count.Succeed, nil
}

// raise tries once. The next check reads the count again, so that it cannot lower what somebody else has raised.
func (w *wait) raise(ctx context.Context, aws *awsclient.Client, log *slog.Logger, current *awsclient.Service) error {
	if w.Facts.ReadOnly {
		return count.ReadOnlyError(w.Goal.Count)
	}
	w.Watch.Written = clock.Now(ctx)
	_, err := write(ctx, aws, log, current.Address, current.Desired, w.Goal.Count)
	if errors.Is(err, awsclient.ErrNoService) {
		w.Fault = err.Error() // ECS may not know a new service everywhere yet, and the next look tells
		return nil
	}
	if err != nil {
		return err
	}
	w.Confirm(clock.Now(ctx))
	return nil
}

// describe says how far the service is, and what keeps it from serving.
func (w *wait) describe(current *awsclient.Service, now time.Time) string {
	wanted := w.Watch.Needed
	health := current.Health
	ago := func(t time.Time) time.Duration { return now.Sub(t).Round(time.Second) }
	said := []string{fmt.Sprintf("%d of %d tasks are running", current.Running, wanted)}
	if current.Running >= wanted {
		said = append(said, "ECS has not reported that they are in a steady state")
	}
	if w.CatchUps > 0 {
		said = append(said, "The old service has scaled out meanwhile")
	}
	if health.Complaint != "" {
		said = append(said, fmt.Sprintf("Its last report of unhealthy tasks, %s ago, is: %s", ago(health.Unhealthy), strings.TrimSuffix(health.Complaint, ".")))
	}
	if !w.Watch.Replaced.IsZero() {
		said = append(said, fmt.Sprintf("It last replaced tasks %s ago", ago(w.Watch.Replaced)))
	}
	needsSteadyState := current.Running >= wanted && w.Watch.RunningSince.Add(health.Quiet()).After(w.End)
	if needsSteadyState {
		said = append(said, fmt.Sprintf("With no steady state the tasks must run quietly for %s, given their health check grace period of %s, "+
			"and the wait ends before that", health.Quiet(), health.Grace))
	}
	if current.LatestEvent != health.Complaint {
		said = append(said, "ECS's latest event is: "+strings.TrimSuffix(current.LatestEvent, "."))
	}
	return strings.Join(said, ". ")
}

// noteMissing fails once a stale read can no longer explain that ECS does not find the service.
func (w *wait) noteMissing(now time.Time) error {
	w.Progress = "ECS does not find the service"
	w.MissingSince = cmp.Or(w.MissingSince, now)
	if now.Sub(w.MissingSince) < count.StaleReads {
		return nil
	}
	return observe.DeletedError(w.Seen.Service)
}
