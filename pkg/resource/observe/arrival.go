package observe

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/clock"
	"github.com/headcount/headcount/pkg/ecsconfig"
)

// This file tells a service that the deploy made from one that a new handoff adopts.

// oldestNewService is the three hours that CloudFormation waits for a service, and the one that it waits for a handoff.
const oldestNewService = 4 * time.Hour

// arrival works out how a handoff's service came to be there. own is the stack's resource for it.
// The service is new if either CloudFormation or ECS says so.
func arrival(ctx context.Context, r Reader, q Request, own awsclient.Resource, current *awsclient.Service) (awsclient.Change, error) {
	if q.IsUpdate {
		return awsclient.Change{Created: q.namesOtherService(), Outgoing: q.Old.ServiceARN}, nil
	}
	came, err := changeOf(ctx, r, own)
	came.Created = came.Created || current.Created.After(r.Stack().Started)
	return came, err
}

// changeOf asks CloudFormation what the deploy did to the service. Only the events know what was replaced, and what an
// earlier attempt with rollback disabled has made.
func changeOf(ctx context.Context, r Reader, own awsclient.Resource) (awsclient.Change, error) {
	wasJustCreated := strings.HasPrefix(own.Status, "CREATE_") && own.Updated.After(r.Stack().Started)
	if wasJustCreated || r.Stack().Status == "CREATE_IN_PROGRESS" {
		return awsclient.Change{Created: true}, nil
	}
	return r.Change(ctx, own)
}

// adoption settles the Create of a handoff whose service this deploy did not make. Either
// CloudFormation or ECS will do to show that, since the rollback of a failed adoption sends the
// old template's count. Unless it fails or is settled, it has read the stack.
func (a *AWS) adoption(ctx context.Context, q Request) (seen HandoffObservation, isSettled bool, err error) {
	var current *awsclient.Service
	var came awsclient.Change
	var ecsErr, stackErr error
	askECS := func() {
		defer awsclient.Recover(&ecsErr)
		current, ecsErr = find(ctx, a, awsclient.Resource{PhysicalID: q.Settings.ServiceARN}, q.newClusterFirst())
	}
	askCloudFormation := func() {
		defer awsclient.Recover(&stackErr)
		came, stackErr = a.changeOfService(ctx, q.Settings.ServiceARN)
	}
	clock.SideBySide(ctx, askECS, askCloudFormation)

	isOldToECS := current != nil && predatesDeploy(current, a.stack, q, clock.Now(ctx))
	isOldToStack := stackErr == nil && !came.Created
	switch {
	case a.stack.Status != "" && !a.stack.Deploying():
		return HandoffObservation{}, false, nil
	case current != nil && ecsconfig.IsDaemon(current.Properties):
		return HandoffObservation{}, false, daemonError(current.Name)
	case isOldToECS && isOldToStack && q.mayStartService(current.Count()):
		seen, err = Handoff(ctx, a, q)
		if err != nil {
			return a.adoptDespite(err, q, current), true, nil
		}
		return seen, true, nil
	case isOldToECS && isOldToStack:
		return inPlace(q, current), true, nil
	case isOldToECS && awsclient.IsFailedCall(stackErr), isOldToStack && ecsErr != nil:
		return a.adoptDespite(cmp.Or(stackErr, ecsErr), q, current), true, nil
	}
	return HandoffObservation{}, false, cmp.Or(stackErr, ecsErr)
}

// adoptDespite leaves the service as it is, and logs the read that failed.
func (a *AWS) adoptDespite(err error, q Request, current *awsclient.Service) HandoffObservation {
	a.log.Error("adoption", "service", ecsconfig.Name(q.Settings.ServiceARN), "error", err.Error())
	return inPlace(q, current)
}

func (a *AWS) changeOfService(ctx context.Context, arn string) (awsclient.Change, error) {
	if err := a.readStack(ctx); err != nil {
		return awsclient.Change{}, err
	}
	own, err := ownService(ctx, a, arn)
	if err != nil {
		return awsclient.Change{}, err
	}
	return changeOf(ctx, a, own)
}

// predatesDeploy asks ECS whether the service is older than the deploy. Where the stack could not be read, nobody knows when the deploy began.
// A service that it made is young, though. It starts with one task, and its handoff runs before others can serve.
func predatesDeploy(current *awsclient.Service, stack awsclient.Stack, q Request, now time.Time) bool {
	if stack.Status != "" {
		return current.Created.Before(stack.Started)
	}
	// Were it new after all, SUCCESS must leave no fewer tasks than the template's count would.
	isScaledOut := current.Desired > 1 && current.Desired >= q.Settings.TemplateCount()
	servesWithMore := isScaledOut && current.Running >= current.Desired && current.Health.IsSteady()
	return servesWithMore || now.Sub(current.Created) > oldestNewService
}
