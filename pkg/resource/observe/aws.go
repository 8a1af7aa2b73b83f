package observe

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/clock"
	"github.com/headcount/headcount/pkg/count"
	"github.com/headcount/headcount/pkg/ecsconfig"
)

const (
	// eventPages bounds a read of the events that can be done without. With the stack and one resource, that is ten calls.
	eventPages = 8
	// listPages is the pages that list a stack of 500 resources, the most that a template may have.
	listPages    = 5
	absencePause = 2 * time.Second
)

// AWS is the Reader of a stack in the middle of a deploy. It serves one request.
type AWS struct {
	*known
	client    *awsclient.Client
	patience  *awsclient.Patience
	events    *awsclient.Events
	log       *slog.Logger
	missed    *time.Time // when ECS first did not find a service; zero until then
	readsOnce bool       // it does not wait for a service that ECS does not find
}

// known is what has been read of a stack.
type known struct {
	stackID  string
	stack    awsclient.Stack
	listed   map[string]awsclient.Resource
	template *template.Template
}

// NewAWS returns a Reader that has read nothing yet, and whose reads are retried while patience lasts.
func NewAWS(client *awsclient.Client, patience *awsclient.Patience, log *slog.Logger, stackID string) *AWS {
	client = client.With(patience)
	return &AWS{known: &known{stackID: stackID}, client: client, patience: patience, events: client.Events(stackID), log: log, missed: new(time.Time)}
}

// other returns a Reader of another stack, for the same request.
func (a *AWS) other(stackID string) *AWS {
	other := *a
	other.known = &known{stackID: stackID}
	other.events = a.client.Events(stackID)
	return &other
}

// Parent reads the parent stack.
func (a *AWS) Parent(ctx context.Context) (Reader, error) {
	if a.stack.ParentID == "" {
		return nil, nil
	}
	parent := a.other(a.stack.ParentID)
	return parent, parent.readStack(ctx)
}

// Nested reads nothing yet.
func (a *AWS) Nested(stack awsclient.Resource) Reader { return a.other(stack.PhysicalID) }

// Try is described by Reader.
func (a *AWS) Try(ctx context.Context, read func(context.Context, Reader) error) bool {
	return a.try(ctx, func(ctx context.Context, once *AWS) error { return read(ctx, once) })
}

func (a *AWS) try(ctx context.Context, read func(context.Context, *AWS) error) bool {
	left := a.patience.Deadline().Sub(clock.Now(ctx))
	ctx, cancel := context.WithTimeout(ctx, left/5) // most of the time is for the reads that matter
	defer cancel()

	once := *a
	once.client = a.client.Once()
	once.events = a.events.Through(once.client).Within(eventPages)
	once.readsOnce = true

	err := read(ctx, &once)
	Skipped(a.log, err)
	return err == nil
}

// Skipped logs the error, if there is one, of a read that could be done without.
func Skipped(log *slog.Logger, err error) {
	if err != nil {
		log.Info("skipped", "error", err.Error())
	}
}

// Stack returns the zero Stack until one has been read.
func (a *AWS) Stack() awsclient.Stack { return a.stack }

func (a *AWS) readStack(ctx context.Context) (err error) {
	a.stack, err = a.client.Stack(ctx, a.stackID)
	return err
}

// StackAndResource reads the stack and one of its resources, in one round trip.
func (a *AWS) StackAndResource(ctx context.Context, logicalID string) (awsclient.Stack, awsclient.Resource, error) {
	var resource awsclient.Resource
	readResource := func(ctx context.Context) (err error) {
		resource, err = a.client.Resource(ctx, a.stackID, logicalID)
		return err
	}
	err := awsclient.Together(ctx, a.readStack, readResource)
	return a.stack, resource, err
}

// Resources never makes more calls than it takes to list the stack.
func (a *AWS) Resources(ctx context.Context, logicalIDs []string) ([]awsclient.Resource, error) {
	resources := make([]awsclient.Resource, len(logicalIDs))
	if a.listed == nil && len(logicalIDs) <= listPages {
		err := awsclient.Each(ctx, logicalIDs, func(ctx context.Context, i int, id string) (err error) {
			resources[i], err = a.client.Resource(ctx, a.stackID, id)
			return err
		})
		return resources, err
	}
	listed, err := a.List(ctx)
	if err != nil {
		return nil, err
	}
	for i, id := range logicalIDs {
		resources[i] = listed[id]
	}
	return resources, nil
}

// List reads the stack's resources once.
func (a *AWS) List(ctx context.Context) (_ map[string]awsclient.Resource, err error) {
	if a.listed == nil {
		a.listed, err = a.client.Resources(ctx, a.stackID)
	}
	return a.listed, err
}

// Listed returns a resource as List found it, or the zero one.
func (a *AWS) Listed(logicalID string) awsclient.Resource { return a.listed[logicalID] }

// Declared reads the incoming template once.
func (a *AWS) Declared(ctx context.Context, logicalID string) (_ *template.Resource, err error) {
	if a.template == nil {
		a.template, err = a.client.Template(ctx, a.stackID)
	}
	if err != nil {
		return nil, err
	}
	return a.template.Resource(logicalID), nil
}

// Applied reads as far back as it takes.
func (a *AWS) Applied(ctx context.Context, resource awsclient.Resource) (*tree.Node, error) {
	return a.events.Applied(ctx, resource.LogicalID, resource.PhysicalID)
}

// AppliedBeforeDeploy reads the events from before the deploy under way.
func (a *AWS) AppliedBeforeDeploy(ctx context.Context, resource awsclient.Resource) (*tree.Node, error) {
	return a.events.AppliedBeforeDeploy(ctx, resource.LogicalID, resource.PhysicalID)
}

// Change reads the events of the deploy under way.
func (a *AWS) Change(ctx context.Context, resource awsclient.Resource) (awsclient.Change, error) {
	return a.events.Change(ctx, resource)
}

// Service believes that a service is gone only once a stale read can no longer explain it.
func (a *AWS) Service(ctx context.Context, places []awsclient.Address) (*awsclient.Service, error) {
	for {
		found, err := a.firstActive(ctx, places)
		if err != nil || found != nil {
			return found, err
		}
		if a.readsOnce || a.absenceIsCertain(clock.Now(ctx)) {
			return nil, nil
		}
		if !a.patience.Wait(ctx, absencePause) {
			return nil, fmt.Errorf("ECS does not find service %s active, and time ran out before a stale read could be ruled out; "+
				"deploy again, with a ServiceTimeout of 600 or more", places[0].Name)
		}
	}
}

// absenceIsCertain counts from the request's first miss, so that many missing services cost one wait.
// Each service that a request looks for was made before the request was sent.
func (a *AWS) absenceIsCertain(now time.Time) bool {
	if a.missed.IsZero() {
		*a.missed = now
	}
	return now.Sub(*a.missed) >= count.StaleReads
}

func (a *AWS) firstActive(ctx context.Context, places []awsclient.Address) (*awsclient.Service, error) {
	for _, place := range places {
		found, err := a.client.Service(ctx, place)
		if err != nil || found != nil {
			return found, err
		}
	}
	return nil, nil
}

// Services does not wait for a service that ECS does not find.
func (a *AWS) Services(ctx context.Context, addresses []awsclient.Address) (map[awsclient.Address]*awsclient.Service, error) {
	return a.client.Services(ctx, addresses)
}

// Tasks gives the zero Task for a service that names no task definition.
func (a *AWS) Tasks(ctx context.Context, references []*tree.Node) (_ []ecsconfig.Task, err error) {
	tasks := make([]ecsconfig.Task, len(references))
	for i, reference := range references {
		if reference.Text() == "" {
			continue
		}
		tasks[i], err = a.client.Task(ctx, reference.Text())
		if err != nil {
			return nil, err
		}
	}
	return tasks, nil
}

// Range reads the service's scalable target.
func (a *AWS) Range(ctx context.Context, address awsclient.Address) (*awsclient.Range, error) {
	return a.client.Range(ctx, address)
}

// Tags reads the service's tags.
func (a *AWS) Tags(ctx context.Context, address awsclient.Address) (map[string]string, error) {
	return a.client.Tags(ctx, address)
}
