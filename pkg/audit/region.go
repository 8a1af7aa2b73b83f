package audit

import (
	"context"
	"errors"
	"fmt"
	"maps"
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

	rows          []row
	findings      []Finding
	stacksMatched int // by Options.Stack
}

// row is a service's forecast, and the root stack that it was reached from.
type row struct {
	stack string
	forecast.Service
}

func newRegion(config aws.Config, name string, options Options) *region {
	config = config.Copy()
	config.Region = name
	return &region{Region: Region{Name: name}, options: options, aws: live.New(config), reader: snapshot.NewReader(config)}
}

func (r *region) audit(ctx context.Context) {
	var found discovery
	if r.options.Stack == "" {
		found = r.discover(ctx)
	} else {
		found = r.lookIntoStacks(ctx, r.options.Stack)
	}
	r.findings = found.unread

	roots := slices.Sorted(maps.Keys(found.roots))
	stackDone := r.counter("stacks read", len(roots))
	for batch := range slices.Chunk(roots, stacksAtOnce) {
		r.auditStacks(ctx, batch, stackDone)
	}
	r.rows = withoutRepeats(r.rows)
	r.OtherServices = r.withoutRows(found.services)
	r.Provider = r.provider(ctx)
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
		if service.Wiring == "" { // an Express Mode service
			message := path.Join(service.NestedStack, service.LogicalID) + ": " + service.Reason
			addFinding(forecast.Finding{Code: NotExamined, Severity: forecast.Warning, Message: message})
		} else if !service.Daemon {
			r.rows = append(r.rows, row{stack, service})
		}
	}
}

// withoutRepeats keeps each service's row from its outermost stack. A stand-in for AWS may
// not say that a stack is nested, which is then also read as a root.
func withoutRepeats(rows []row) []row {
	slices.SortStableFunc(rows, func(a, b row) int { return len(b.NestedStack) - len(a.NestedStack) })
	type identity struct{ cluster, arn string } // a short ARN names no cluster
	seen := map[identity]bool{}
	var kept []row
	for _, row := range rows {
		service := identity{row.Cluster, row.ARN}
		isRepeat := row.ARN != "" && seen[service]
		if !isRepeat {
			seen[service] = true
			kept = append(kept, row)
		}
	}
	return kept
}

func (r *region) forecastStack(ctx context.Context, snap *snapshot.Snapshot) (forecast.Result, error) {
	result, err := r.settle(ctx, snap)
	failed, isCall := errors.AsType[*live.Error](err)
	if !isCall || !failed.Denied || snap.Root.Err != nil {
		return result, err
	}
	// Stacks share ECS's batches, so the denial may have been for another stack's service.
	alone, err := r.reader.Read(ctx, snap.Root.ID)
	if err != nil {
		return forecast.Result{}, err
	}
	return r.settle(ctx, alone)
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

// withoutRows returns those of the services that no row is about.
func (r *region) withoutRows(arns []string) []string {
	hasRow := map[string]bool{}
	for _, row := range r.rows {
		hasRow[row.ARN] = true
	}
	var others []string
	for _, arn := range arns {
		if !slices.ContainsFunc(physicalIDs(arn), func(id string) bool { return hasRow[id] }) {
			others = append(others, arn)
		}
	}
	slices.Sort(others)
	return others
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
