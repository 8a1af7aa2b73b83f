// Package observe gathers the facts for the rules in package count, and finds the reasons
// for which a request must fail. The Lambda runs it on AWS and `headcount plan` on a snapshot,
// so a forecast cannot disagree with the answer that it foresees.
package observe

import (
	"context"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/count"
	"github.com/headcount/headcount/pkg/ecsconfig"
	"github.com/headcount/headcount/pkg/schema"
)

// Reader is one stack, as a deploy that is going forward finds it. Each read is needed, and so
// is retried, unless it is made through Try.
type Reader interface {
	// Try makes a read that can be done without: once, and briefly. It logs an error, and reports whether there was none.
	Try(ctx context.Context, read func(ctx context.Context, once Reader) error) bool

	// Stack returns the stack's status, and when its deploy began.
	Stack() awsclient.Stack
	// List returns all of the stack's resources, by logical id.
	List(ctx context.Context) (map[string]awsclient.Resource, error)
	// Resources returns one Resource for each logical id: the zero one where the stack has none yet.
	Resources(ctx context.Context, logicalIDs []string) ([]awsclient.Resource, error)
	// Declared returns a resource of the incoming template, or nil if that lacks it.
	Declared(ctx context.Context, logicalID string) (*template.Resource, error)
	// Change returns what the deploy has done to a resource.
	Change(ctx context.Context, resource awsclient.Resource) (awsclient.Change, error)
	// Applied returns the properties that CloudFormation last applied, or nil if they are not on record.
	Applied(ctx context.Context, resource awsclient.Resource) (*tree.Node, error)
	// AppliedBeforeDeploy is Applied as it stood when the deploy began.
	AppliedBeforeDeploy(ctx context.Context, resource awsclient.Resource) (*tree.Node, error)
	// Parent returns the stack in which this one is nested, or nil.
	Parent(ctx context.Context) (Reader, error)
	// Nested returns a stack that is nested in this one. Its Stack and Declared say nothing.
	Nested(stack awsclient.Resource) Reader

	// Services returns those services that ECS finds ACTIVE at first sight.
	Services(ctx context.Context, addresses []awsclient.Address) (map[awsclient.Address]*awsclient.Service, error)
	// Tasks returns what each value of a service's TaskDefinition stands for.
	Tasks(ctx context.Context, references []*tree.Node) ([]ecsconfig.Task, error)
	// Service returns the ACTIVE service at the first of the places that has one, or nil.
	Service(ctx context.Context, places []awsclient.Address) (*awsclient.Service, error)
	// Range returns the range of a service's scalable target, or nil if it has none.
	Range(ctx context.Context, address awsclient.Address) (*awsclient.Range, error)
	// Tags returns a service's tags, with those that its stack has given it.
	Tags(ctx context.Context, address awsclient.Address) (map[string]string, error)
}

// Request is a Create or an Update of either custom resource.
type Request struct {
	Settings schema.Settings
	Old      schema.Settings // zero on a Create
	IsUpdate bool
	// MayHideEdit is set by a forecast in which the two copies of the service look the same, and may not be.
	MayHideEdit bool
}

// AppliesEdit reports whether the request sets the count on purpose, or will if the service runs no tasks.
func (q Request) AppliesEdit() bool {
	return count.AppliesEdit(q.Settings.Settings, count.Facts{OldInitial: q.Old.Initial})
}

// needsRange reports whether the rules will ask for the range of a live scalable target.
func (q Request) needsRange(isReplacement bool) bool {
	statesRange := q.Settings.Minimum != nil && q.Settings.Maximum != nil
	startsAtMinimum := isReplacement && q.Settings.OnReplacement == count.Minimum
	return startsAtMinimum || (q.AppliesEdit() && !statesRange)
}

// withRange adds the range of a service's scalable target, if it has one.
func withRange(ctx context.Context, r Reader, facts count.Facts, address awsclient.Address) (count.Facts, error) {
	bounds, err := r.Range(ctx, address)
	if bounds != nil {
		facts.LiveMinimum = &bounds.Min
		facts.LiveMaximum = &bounds.Max
	}
	return facts, err
}

// Observation is the facts, and the service whose count they hold, if there is one.
type Observation struct {
	Facts   count.Facts
	Service *awsclient.Service
	// PassedOver has more tasks than the predecessor that a search found, and is alike by a weaker sign.
	PassedOver *awsclient.Service
}
