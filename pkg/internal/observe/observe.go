// Package observe gathers the facts for the rules in package count, and finds the reasons
// for which a request must fail. The Lambda runs it on AWS and `headcount plan` on a snapshot,
// so a forecast cannot disagree with the answer that it foresees.
package observe

import (
	"context"

	"github.com/headcount/headcount/pkg/internal/count"
	"github.com/headcount/headcount/pkg/internal/live"
	"github.com/headcount/headcount/pkg/internal/wiring"
)

// Reader is one stack, as a deploy that is going forward finds it.
type Reader interface {
	// Resources returns one Resource for each logical id: the zero one where the stack has none yet.
	Resources(ctx context.Context, logicalIDs []string) ([]live.Resource, error)
	// DeclaredType returns a resource's type in the incoming template, or "" if that lacks it.
	DeclaredType(ctx context.Context, logicalID string) (string, error)
	// Service returns the ACTIVE service at the first of the places that has one, or nil.
	Service(ctx context.Context, places []live.Address) (*live.Service, error)
	// Minimum returns the minimum of a service's scalable target, or nil if it has none.
	Minimum(ctx context.Context, address live.Address) (*int, error)
	// Tags returns a service's tags, with those that its stack has given it.
	Tags(ctx context.Context, address live.Address) (map[string]string, error)
	// StoredCount returns the count that CloudFormation last applied, or nil if it is not on record.
	StoredCount(ctx context.Context, service live.Resource) (*int, error)
}

// Request is a Create or an Update of either custom resource.
type Request struct {
	Settings wiring.Settings
	Old      wiring.Settings // zero on a Create
	IsUpdate bool
}

// AppliesEdit reports whether the request sets the count on purpose.
func (q Request) AppliesEdit() bool {
	return count.AppliesEdit(q.Settings.Settings, count.Facts{OldInitial: q.Old.Initial})
}

// Observation is the facts, and the service whose count they hold, if there is one.
type Observation struct {
	Facts   count.Facts
	Service *live.Service
}
