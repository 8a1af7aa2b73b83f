package resource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/clock"
	"github.com/headcount/headcount/pkg/count"
	"github.com/headcount/headcount/pkg/resource/observe"
)

const (
	longestTimeout = time.Hour // the most that CloudFormation waits for a custom resource, and its default
	// waitReserve is kept back for a last check that has to queue for a Lambda slot.
	waitReserve = 30 * time.Second

	firstCheckPause   = 5 * time.Second
	longestCheckPause = time.Minute
	checkTimeout      = 5 * time.Second
	cancelInterval    = 30 * time.Second
	reportInterval    = time.Minute
)

var errCancelled = errors.New("the deploy was cancelled or has failed, so the wait for the new service's tasks is over")

// wait is a handoff's wait for its service's tasks. It goes to the state machine and back as JSON.
type wait struct {
	count.Wait
	Seen        evidence
	Predecessor awsclient.Address // zero if there is none
	Start       time.Time
	End         time.Time
	// Longer is what would allow a longer wait, if anything.
	Longer string

	MissingSince time.Time // zero while ECS finds the service
	AskedStack   time.Time
	Reported     time.Time
	Progress     string // in words, as of the last check that could read ECS
	Fault        string // why the last check could not
}

// newWait returns a wait that must end by the ServiceTimeout of a request that CloudFormation sent at some time.
func newWait(ctx context.Context, r *request, sent time.Time) *wait {
	now := clock.Now(ctx)
	w := &wait{Start: now, End: sent.Add(r.timeout() - min(waitReserve, r.timeout()/3)), AskedStack: now}
	if r.timeout() < longestTimeout {
		w.Longer = "raise the handoff's ServiceTimeout, to 3600 at most"
	}
	return w
}

// pause grows with the time since the last raise, so that many long waits leave AWS's rates to the deploy. It is in
// whole seconds, as the state machine's are, and is 0 when no other check fits before the end.
func (w *wait) pause(now time.Time) time.Duration {
	pause := max(firstCheckPause, min(now.Sub(later(w.Start, w.Raised))/5, longestCheckPause))
	return max(0, min(pause, w.End.Sub(now))).Truncate(time.Second)
}

// check looks once. If the wait is over, it returns the outcome.
func (w *wait) check(ctx context.Context, aws *awsclient.Client, r *request) (result outcome, isOver bool) {
	serves, err := w.look(ctx, aws.Once(), r.StackID, r.log)
	result = outcome{seen: w.Seen}
	if serves {
		return result.decided(w.conclusion()), true
	}
	now := clock.Now(ctx)
	waited := now.Sub(w.Start).Round(time.Second)
	if err == nil && w.pause(now) == 0 {
		err = w.timeoutError(waited)
	}
	if err != nil {
		return result.failed(w.withScalingCause(ctx, aws.Once(), r, err)), true
	}
	if now.Sub(w.Reported) >= reportInterval {
		w.Reported = now
		aboutService(r.log, w.Seen.Service).Info("wait", "waited", waited.String(), "progress", cmp.Or(w.Fault, w.Progress))
	}
	return result, false
}

// look returns an error only for what ends the wait. A passing fault is left to the next check.
func (w *wait) look(ctx context.Context, aws *awsclient.Client, stackID string, log *slog.Logger) (serves bool, err error) {
	defer awsclient.Recover(&err)
	w.Fault = ""
	serves, err = w.lookAtService(ctx, aws, log)
	if awsclient.Transient(err) {
		observe.Skipped(log, err)
		w.Fault = err.Error()
	} else if serves || err != nil {
		return serves, err
	}
	if clock.Now(ctx).Sub(w.AskedStack) < cancelInterval {
		return false, nil
	}
	w.AskedStack = clock.Now(ctx)
	cancelled, err := isCancelled(ctx, aws, stackID)
	observe.Skipped(log, err)
	if cancelled {
		return false, errCancelled
	}
	return false, nil
}

// isCancelled reads the root stack too, since a nested one may hear of a cancel only later.
func isCancelled(ctx context.Context, aws *awsclient.Client, stackID string) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	stack, err := aws.Stack(ctx, stackID)
	if err != nil {
		return false, err
	}
	if !stack.Deploying() || stack.RootID == "" {
		return !stack.Deploying(), nil
	}
	root, err := aws.Stack(ctx, stack.RootID)
	return root.RollingBack(), err
}

// conclusion is the decision, with the count that the service has now.
func (w *wait) conclusion() count.Decision {
	decision := w.Goal
	decision.Count = w.Watch.Desired
	if decision.Count != w.Goal.Count {
		decision.Reason += fmt.Sprintf(" It has %d now, and needed %d to serve.", decision.Count, w.Watch.Needed)
	}
	return decision
}

func (w *wait) timeoutError(waited time.Duration) error {
	if w.Fault != "" {
		return fmt.Errorf("cannot tell whether the tasks of service %s serve after %s%s; "+
			"deploy again when AWS has recovered. The last check failed: %s", w.Seen.Service.Name, waited, w.consequence(), w.Fault)
	}
	advice := "fix the cause and deploy again"
	if w.Longer != "" {
		advice += ", or if the tasks only need longer, " + w.Longer
	}
	return fmt.Errorf("the tasks of service %s do not serve after %s%s; %s. %s", w.Seen.Service.Name, waited, w.consequence(), advice, w.Progress)
}

// consequence ends the first clause of a failure.
func (w *wait) consequence() string {
	if w.Facts.Predecessor == nil {
		return ""
	}
	return ", so the old service stays"
}

// withScalingCause adds who lowered the count during the wait, if anyone did.
func (w *wait) withScalingCause(ctx context.Context, aws *awsclient.Client, r *request, failure error) error {
	if !w.WasLowered {
		return failure
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	cause, err := aws.LatestScaling(ctx, w.Seen.Service)
	observe.Skipped(r.log, err)
	if cause == "" {
		return fmt.Errorf("%w. Its count was lowered during the wait; CloudTrail's UpdateService events show by whom", failure)
	}
	return fmt.Errorf("%w. Autoscaling lowered its count during the wait (%s); give the scalable target DependsOn: %s, "+
		"so that it starts only once the tasks serve", failure, cause, r.LogicalResourceID)
}
