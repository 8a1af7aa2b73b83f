package forecast

import (
	"cmp"
	"strings"

	"github.com/headcount/headcount/pkg/internal/live"
	"github.com/headcount/headcount/pkg/internal/service"
	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
	"github.com/headcount/headcount/pkg/internal/wiring"
)

// row is the forecast for one service, with what its findings are drawn from.
type row struct {
	Service  // the result
	*change  // of the service's own properties
	stack    *stack
	declared *template.Resource // in the planned template; nil if it is not there
	express  bool
	retained bool // it leaves its stack, and keeps running

	live   *live.Service // nil unless it is ACTIVE
	isGone bool          // the stack holds it, and ECS does not

	doubt  string              // why it may not exist after the deploy
	update template.Difference // whether CloudFormation touches it, for any reason
	helper *helper             // the Headcount resource that names it, or nil
	target *target             // its planned scalable target, or nil
	starts []*tree.Node        // where it may be made anew: each count that it may then get
}

// Why a service that the stack holds has no live count.
const (
	unplaced  = "its ARN names no cluster, and its Cluster is not known"
	notActive = "the stack's service is not active in ECS"
)

// rows returns the stack's planned services, then those that go.
func (s *stack) rows() []*row {
	var rows []*row
	for _, declared := range s.existing(template.ServiceType, template.ExpressType) {
		rows = append(rows, plannedRow(s, declared))
	}
	for _, old := range s.leaving(template.ServiceType, template.ExpressType) {
		rows = append(rows, leavingRow(s, old))
	}
	if s.unseen == "" || s.incoming.template == nil {
		return rows
	}
	for _, written := range s.incoming.template.OfType(template.ServiceType, template.ExpressType) {
		if !s.deployed.Has(written.ID) {
			r := newRow(s, written, &change{})
			r.set(Unknown, s.unseen)
			rows = append(rows, r)
		}
	}
	return rows
}

func newRow(s *stack, resource *template.Resource, changed *change) *row {
	r := &row{stack: s, change: changed, express: resource.Type == template.ExpressType}
	r.NestedStack = s.path
	r.LogicalID = resource.ID
	if !s.deployed.Has(resource.ID) {
		return r
	}
	r.ARN = s.deployed.Resources[resource.ID].PhysicalID
	address, isPlaced := s.addressOf(resource.ID)
	if r.express || !isPlaced {
		return r
	}
	var serviceErr, rangeErr error
	r.live, serviceErr = s.app.snap.Services.Get(address)
	r.Range, rangeErr = s.app.snap.Ranges.Get(address)
	s.fail(cmp.Or(serviceErr, rangeErr))
	r.isGone = r.live == nil && serviceErr == nil
	r.Cluster = address.Cluster
	r.LiveCount = r.live.Count()
	return r
}

// addressOf returns where a deployed service is, if that can be told.
func (s *stack) addressOf(logicalID string) (address live.Address, isPlaced bool) {
	address = live.AddressOf(s.deployed.Resources[logicalID].PhysicalID)
	declared := s.before.Resource(logicalID)
	if address.Cluster == "" && declared != nil { // a short ARN
		address.Cluster = clusterOf(s.evalBefore(withoutCount(s.before, declared))).Text()
	}
	return address, address.Cluster != ""
}

// clusterOf returns the name of the cluster in a service's evaluated properties.
func clusterOf(properties *tree.Node) *tree.Node {
	cluster := template.At(properties, "Cluster")
	if template.Known(cluster) {
		return tree.String(wiring.ResourceIDOf(cluster.Text(), "").Cluster)
	}
	return lastPiece(cluster)
}

func lastPiece(text *tree.Node) *tree.Node {
	pieces := template.Split(text, "/")
	return pieces[len(pieces)-1]
}

func (r *row) set(action Action, reason string) {
	r.Action = action
	r.Reason = reason
}

func (r *row) addReason(reason string) {
	r.Reason = strings.TrimPrefix(r.Reason+"; "+reason, "; ")
}

func leavingRow(s *stack, old *template.Resource) *row {
	r := newRow(s, old, &change{before: s.evalBefore(withoutCount(s.before, old))})
	r.doubt = s.mayStillDeclare(old.ID)
	r.Daemon = service.IsDaemon(r.before)
	r.retained = s.retains(old)
	switch {
	case r.doubt != "":
		r.set(Unknown, r.doubt)
	case r.retained:
		r.set(Delete, "leaves the stack, and a DeletionPolicy keeps it running")
		r.CountAfter = r.LiveCount
	case s.after.Resource(old.ID) != nil:
		r.set(Delete, "its condition "+s.after.Resource(old.ID).Condition+" turns false")
		r.CountAfter = new(0)
	default:
		r.set(Delete, "is no longer in the template")
		r.CountAfter = new(0)
	}
	return r
}

func plannedRow(s *stack, declared *template.Resource) *row {
	r := newRow(s, declared, s.change(declared))
	r.declared = declared
	r.doubt = cmp.Or(s.doubt, s.presenceOf(declared).doubt)
	r.Daemon = service.IsDaemon(r.after)
	r.update = r.edit.Or(r.outsideEdit())
	if r.express {
		r.chooseExpressAction()
		return r
	}
	wired := wiring.Of(s.after, declared)
	r.Wiring = wired.Mode
	if wired.Helper != nil {
		r.helper = s.helper(wired.Helper)
	}
	if !r.update.Certain {
		r.update = r.update.Or(r.countEdit())
	}
	r.chooseAction()
	return r
}

// outsideEdit is whether something other than its properties makes CloudFormation update the service.
func (r *row) outsideEdit() template.Difference {
	set := r.stack.incoming.changeSet
	isListed := r.stack.listed(r.LogicalID).Action != ""
	switch {
	case set == nil:
		return r.stack.tags.change
	case !isListed:
		return template.Difference{Certain: r.stack.tags.change.Certain}
	case set.RevertsDrift:
		return r.stack.tags.change.Or(template.Difference{Doubt: "the change set reverts drift"})
	}
	return r.stack.tags.change
}

// updates reports whether the running service certainly changes, and may do so in place.
func (r *row) updates() bool { return r.mayUpdate() && r.update.Certain }

// mayUpdate reports whether the running service may be updated in place.
func (r *row) mayUpdate() bool { return r.live != nil && r.update.Possible() && !r.replacement.Certain }

// redeploys reports whether the service is updated or replaced.
func (r *row) redeploys() bool { return r.updates() || r.Action == Replace }

func (r *row) isRunning() bool { return r.live != nil && r.live.Desired > 0 }

func (r *row) runsAt(address live.Address) bool { return r.live != nil && r.live.Address == address }

// isPlanned reports whether the row is of an ordinary service that the planned template holds.
func (r *row) isPlanned() bool { return r.declared != nil && !r.express }

func (r *row) name() string { return r.stack.name(r.LogicalID) }

func (r *row) plannedName() *tree.Node { return plannedWorld{r.stack}.Lookup(r.LogicalID, "Name") }

func (r *row) plannedCluster() *tree.Node {
	if r.Cluster != "" && !r.properties["Cluster"].Possible() {
		return tree.String(r.Cluster)
	}
	return clusterOf(r.after)
}

func (r *row) result() Service {
	result := r.Service
	result.Findings = r.stack.app.shown(r.Findings)
	if r.stack.err != nil { // the stack is reported as not examined
		result.Action = Unknown
		result.Reason = r.stack.err.Error()
		result.CountAfter = nil
		result.Findings = nil
	}
	return result
}
