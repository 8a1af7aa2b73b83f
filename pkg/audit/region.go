package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/headcount/headcount/pkg/internal/forecast"
	"github.com/headcount/headcount/pkg/internal/live"
	"github.com/headcount/headcount/pkg/internal/snapshot"
	"github.com/headcount/headcount/pkg/internal/wiring"
)

// stacksAtOnce bounds the templates held in memory, and still fills ECS's batches.
const stacksAtOnce = 100

// region is the audit of one region.
type region struct {
	Region
	options Options
	aws     *live.Client
	reader  *snapshot.Reader

	rows      []row
	findings  []Finding
	rootNames []string              // nil unless the stacks were listed
	audited   map[string]bool       // the ids of root stacks
	seen      map[live.Address]bool // the services in them
}

// row is a service's forecast, and the root stack that it was reached from.
type row struct {
	stack string
	forecast.Service
}

func newRegion(config aws.Config, name string, options Options) *region {
	config = config.Copy()
	config.Region = name
	return &region{
		Region:  Region{Name: name},
		options: options,
		aws:     live.New(config),
		reader:  snapshot.NewReader(config),
		audited: map[string]bool{},
		seen:    map[live.Address]bool{},
	}
}

func (r *region) audit(ctx context.Context) {
	if len(r.options.Stacks) == 0 {
		r.auditFromServices(ctx)
	} else {
		r.auditFromStacks(ctx, r.options.Stacks)
	}
	r.rows = withoutRepeats(r.rows)
	r.Provider = r.provider(ctx)
}

func (r *region) auditRoots(ctx context.Context, ids []string) {
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	stackDone := r.counter("stacks read", len(ids))
	for batch := range slices.Chunk(ids, stacksAtOnce) {
		r.auditStacks(ctx, batch, stackDone)
	}
	for _, id := range ids {
		r.audited[id] = true
	}
}

func (r *region) auditStacks(ctx context.Context, ids []string, stackDone func()) {
	snapshots, err := r.reader.ReadAll(ctx, ids)
	if err != nil {
		r.findings = append(r.findings, r.notExamined("", err))
		return
	}
	for i, result := range each(ctx, snapshots, stackDone, r.forecastStack) {
		stack := stackName(ids[i])
		if result.err != nil {
			r.findings = append(r.findings, r.notExamined(stack, result.err))
			continue
		}
		r.record(stack, result.value)
	}
}

func (r *region) record(stack string, result forecast.Result) {
	addFinding := func(f forecast.Finding) {
		r.findings = append(r.findings, Finding{Code: f.Code, Severity: f.Severity, Message: f.Message, Region: r.Name, Stack: stack})
	}
	for _, f := range result.Findings {
		addFinding(f)
	}
	for _, service := range result.Services {
		r.seen[addressOf(service)] = true
		if service.Wiring == "" { // an Express Mode service
			message := path.Join(service.NestedStack, service.LogicalID) + ": " + service.Reason
			addFinding(forecast.Finding{Code: NotExamined, Severity: forecast.Warning, Message: message})
		} else if !service.Daemon {
			r.rows = append(r.rows, row{stack, service})
		}
	}
}

// addressOf returns where a deployed service is. Its ARN alone may not say, or be another's too.
func addressOf(service forecast.Service) live.Address {
	address := live.AddressOf(service.ARN)
	address.Cluster = cmp.Or(address.Cluster, service.Cluster)
	return address
}

// withoutRepeats keeps each service's row from its outermost stack. A stand-in for AWS may
// not say that a stack is nested, which is then also read as a root.
func withoutRepeats(rows []row) []row {
	slices.SortStableFunc(rows, func(a, b row) int { return len(b.NestedStack) - len(a.NestedStack) })
	outermost := map[live.Address]row{}
	var kept []row
	for _, row := range rows {
		address := addressOf(row.Service)
		outer, isSeen := outermost[address]
		isRepeat := isSeen && len(outer.NestedStack) > len(row.NestedStack) && outer.LogicalID == row.LogicalID
		if !isRepeat {
			outermost[address] = row
			kept = append(kept, row)
		}
	}
	return kept
}

func (r *region) forecastStack(ctx context.Context, snap *snapshot.Snapshot) (forecast.Result, error) {
	result, err := r.settle(ctx, snap)
	mayBeForAnother := isDenial(err) || slices.ContainsFunc(result.Services, func(s forecast.Service) bool { return wasDenied(snap, s) })
	if !mayBeForAnother || snap.Root.Err != nil {
		return result, err
	}
	// Stacks share ECS's batches, so the denial may have been for another stack's service.
	alone, err := r.reader.Read(ctx, snap.Root.ID)
	if err != nil {
		return forecast.Result{}, err
	}
	return r.settle(ctx, alone)
}

// wasDenied reports whether a service or its scalable target could not be read for want of a permission.
func wasDenied(snap *snapshot.Snapshot, service forecast.Service) bool {
	_, serviceErr := snap.Services.Get(addressOf(service))
	_, rangeErr := snap.Ranges.Get(addressOf(service))
	return isDenial(serviceErr) || isDenial(rangeErr)
}

func isDenial(err error) bool {
	failed, isCall := errors.AsType[*live.Error](err)
	return isCall && failed.Denied
}

func (r *region) settle(ctx context.Context, snap *snapshot.Snapshot) (forecast.Result, error) {
	var result forecast.Result
	var failure error
	err := r.reader.Settle(ctx, snap, func() { result, failure = forecast.Audit(snap) })
	if err != nil {
		return forecast.Result{}, err
	}
	return result, failure
}

func (r *region) provider(ctx context.Context) Provider {
	found, err := r.reader.Provider(ctx)
	provider := Provider{State: Missing, Stack: found.Stack, Version: found.Version, Clusters: found.Clusters, ReadOnly: found.ReadOnly}
	if err != nil {
		provider = Provider{State: Unknown, Reason: err.Error()}
	} else if found.Installed {
		provider.State = Installed
	}
	for _, row := range r.rows {
		if row.Wiring != wiring.Attribute && row.Wiring != wiring.Handoff {
			continue
		}
		provider.Wired++
		if !found.Allows(row.Cluster) {
			provider.ShutOut++
		}
	}
	return provider
}

func (r *region) services() []Service {
	var services []Service
	for _, row := range r.rows {
		service := Service{
			Region:      r.Name,
			Stack:       row.stack,
			NestedStack: row.NestedStack,
			LogicalID:   row.LogicalID,
			Wiring:      string(row.Wiring),
			LiveCount:   row.LiveCount,
			CountAfter:  row.CountAfter,
			Findings:    []Finding{},
		}
		if row.Range != nil {
			service.MinCapacity = new(row.Range.Min)
			service.MaxCapacity = new(row.Range.Max)
		}
		for _, f := range row.Findings {
			service.Findings = append(service.Findings, Finding{Code: f.Code, Severity: f.Severity, Message: f.Message})
		}
		services = append(services, service)
	}
	return services
}

func (r *region) notExamined(stack string, cause error) Finding {
	message := cause.Error()
	if failed, isCall := errors.AsType[*live.Error](cause); isCall && failed.Denied {
		message += "; allow " + failed.Action + ", and audit again"
	}
	return Finding{Code: NotExamined, Severity: forecast.Error, Message: message, Region: r.Name, Stack: stack}
}

func (r *region) report(activity string) {
	if r.options.Progress != nil {
		r.options.Progress(r.Name + ": " + activity)
	}
}

// counter returns a function that reports one more of total as done.
func (r *region) counter(what string, total int) func() {
	var done atomic.Int64
	show := func(count int64) { r.report(fmt.Sprintf("%d of %d %s", count, total, what)) }
	show(0)
	return func() { show(done.Add(1)) }
}
