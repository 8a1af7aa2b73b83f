package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/awsclient/bucket"
	"github.com/headcount/headcount/pkg/forecast/checks"
	"github.com/headcount/headcount/pkg/forecast/services"
	"github.com/headcount/headcount/pkg/forecast/snapshot"
	"github.com/headcount/headcount/pkg/report"
	"github.com/headcount/headcount/pkg/wire/match"
)

// stacksAtOnce bounds the templates held in memory, and still fills ECS's batches.
const stacksAtOnce = 100

// region is the audit of one region.
type region struct {
	Region
	options Options
	label   string // in reports of progress
	aws     *awsclient.Client
	reader  *snapshot.Reader

	rows      []row
	findings  []report.Finding
	rootNames []string                   // nil unless the stacks were listed
	audited   map[string]bool            // the ids of root stacks
	seen      map[awsclient.Address]bool // the services in them
}

// row is a service's result, and where it runs. It holds on to no template.
type row struct {
	address awsclient.Address
	Service
}

func newRegion(where place, options Options) *region {
	return &region{
		Region:  Region{Account: where.account, Name: where.config.Region},
		options: options,
		label:   where.config.Region,
		aws:     awsclient.New(where.config),
		reader:  snapshot.NewReader(where.config, bucket.New(where.config)),
		audited: map[string]bool{},
		seen:    map[awsclient.Address]bool{},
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
	r.Gate = r.gate(ctx)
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
		r.Account = cmp.Or(r.Account, accountOf(ids[i]))
		stack := stackName(ids[i])
		if result.err != nil {
			r.findings = append(r.findings, r.notExamined(stack, result.err))
			continue
		}
		r.record(stack, result.value)
	}
}

func (r *region) record(stack string, result checks.Result) {
	shared := result.Findings.Of(nil)
	for _, service := range result.Services {
		r.seen[addressOf(service)] = true
		if service.Express {
			shared = append(shared, report.Finding{Code: report.NotExamined, Severity: report.Warning, Message: service.Path + ": " + service.Reason})
		} else if !service.Daemon {
			r.rows = append(r.rows, row{addressOf(service), r.newService(stack, service, result.Findings.Of(service))})
		}
	}
	for _, f := range shared {
		f.Account = r.Account
		f.Region = r.Name
		f.Stack = stack
		r.findings = append(r.findings, f)
	}
}

func (r *region) newService(stack string, s *services.Service, found []report.Finding) Service {
	service := Service{
		Account:          r.Account,
		Region:           r.Name,
		Stack:            stack,
		NestedStack:      s.Stack.Path,
		LogicalID:        s.LogicalID,
		Wiring:           string(cmp.Or(s.Planned.Wiring, s.Live.Wiring)),
		LiveCount:        s.LiveCount,
		CountAfter:       s.CountAfter,
		ReplacementCount: s.ReplacementCount(),
		Findings:         found,
		ConstructPath:    s.Construct,
	}
	if s.Live.Range != nil {
		service.MinCapacity = new(s.Live.Range.Min)
		service.MaxCapacity = new(s.Live.Range.Max)
	}
	return service
}

// addressOf returns where a deployed service is. Its ARN alone may not say, or be another's too.
func addressOf(service *services.Service) awsclient.Address {
	address := awsclient.AddressOf(service.Live.ARN)
	address.Cluster = cmp.Or(address.Cluster, service.Live.Cluster)
	return address
}

// withoutRepeats keeps each service's row from its outermost stack. A stand-in for AWS may
// not say that a stack is nested, which is then also read as a root.
func withoutRepeats(rows []row) []row {
	slices.SortStableFunc(rows, func(a, b row) int { return len(b.NestedStack) - len(a.NestedStack) })
	outermost := map[awsclient.Address]row{}
	var kept []row
	for _, row := range rows {
		address := row.address
		outer, isSeen := outermost[address]
		isRepeat := isSeen && len(outer.NestedStack) > len(row.NestedStack) && outer.LogicalID == row.LogicalID
		if !isRepeat {
			outermost[address] = row
			kept = append(kept, row)
		}
	}
	return kept
}

func (r *region) forecastStack(ctx context.Context, snap *snapshot.Snapshot) (checks.Result, error) {
	result, err := r.settle(ctx, snap)
	mayBeForAnother := isDenial(err) || slices.ContainsFunc(result.Services, func(s *services.Service) bool { return wasDenied(snap, s) })
	if !mayBeForAnother || snap.Root.Err != nil {
		return result, err
	}
	// Stacks share ECS's batches, so the denial may have been for another stack's service.
	alone, err := r.reader.Read(ctx, snap.Root.ID)
	if err != nil {
		return checks.Result{}, err
	}
	return r.settle(ctx, alone)
}

// wasDenied reports whether a service or its scalable target could not be read for want of a permission.
func wasDenied(snap *snapshot.Snapshot, service *services.Service) bool {
	_, serviceErr := snap.Services.Get(addressOf(service))
	_, rangeErr := snap.Ranges.Get(addressOf(service))
	return isDenial(serviceErr) || isDenial(rangeErr)
}

func isDenial(err error) bool {
	failed, isCall := errors.AsType[*awsclient.Error](err)
	return isCall && failed.Denied
}

func (r *region) settle(ctx context.Context, snap *snapshot.Snapshot) (checks.Result, error) {
	var result checks.Result
	err := r.reader.Settle(ctx, snap, func() (err error) {
		result, err = checks.Audit(snap)
		return err
	})
	if err != nil {
		return checks.Result{}, err
	}
	return result, nil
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
		if !match.Mode(row.Wiring).IsWired() {
			continue
		}
		provider.Wired++
		if !found.Allows(row.address.Cluster) {
			provider.ShutOut++
		}
	}
	if outdated := found.CheckRevision(); outdated != nil && provider.Wired > 0 {
		r.findings = append(r.findings, r.notExamined("", fmt.Errorf("what Headcount will do for its services is not known: %w", outdated)))
	}
	return provider
}

func (r *region) gate(ctx context.Context) string {
	mode, err := r.reader.GateMode(ctx)
	if err != nil {
		return string(Unknown) // for the reason that the provider is
	}
	return cmp.Or(mode, string(Missing))
}

func (r *region) notExamined(stack string, cause error) report.Finding {
	message := cause.Error()
	if failed, isCall := errors.AsType[*awsclient.Error](cause); isCall && failed.Denied {
		message += "; allow " + failed.Action + ", and audit again"
	}
	return report.Finding{Code: report.NotExamined, Severity: report.Error, Message: message, Account: r.Account, Region: r.Name, Stack: stack}
}

func (r *region) report(activity string) {
	if r.options.Progress != nil {
		r.options.Progress(r.label + ": " + activity)
	}
}

// counter returns a function that reports one more of total as done.
func (r *region) counter(what string, total int) func() {
	var done atomic.Int64
	show := func(count int64) { r.report(fmt.Sprintf("%d of %d %s", count, total, what)) }
	show(0)
	return func() { show(done.Add(1)) }
}
