package snapshot

import (
	"context"
	"maps"
	"slices"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// read fills in the entries that one table lacks. It fails only if it was interrupted.
type read = func(context.Context) error

// Settle runs a computation on a snapshot, reads what that asked for and did not find, and
// repeats until it lacks nothing. A read that fails leaves its error in the table.
// Only the last run's error is returned, since the others lacked something.
func (r *Reader) Settle(ctx context.Context, s *Snapshot, compute func() error) error {
	for {
		failure := compute()
		reads := r.inputReads(s)
		if len(reads) > 0 {
			// A computation that lacked inputs may have asked for checks that it does not need.
			s.forgetWantedChecks()
		} else {
			reads = r.checkReads(s)
		}
		if len(reads) == 0 {
			return failure
		}
		if err := awsclient.Together(ctx, reads...); err != nil {
			return err
		}
	}
}

func (r *Reader) inputReads(s *Snapshot) []read {
	return slices.Concat(
		inBatches(&s.Services, awsclient.Batches, r.aws.Services),
		inBatches(&s.Ranges, targetBatches, r.aws.Ranges),
		oneByOne(&s.Templates, r.Template),
		oneByOne(&s.Copies, func(_ context.Context, upload Upload) ([]string, error) { return upload.Copies(), nil }),
		oneByOne(&s.ChangeSets, r.aws.ChangeSetAsItIs), // a child's is as ready as its root's
		oneByOne(&s.Exports, func(ctx context.Context, _ Only) (map[string]awsclient.Export, error) {
			return r.exports.get(ctx, r.aws.Exports)
		}),
		oneByOne(&s.ParameterStore, r.aws.SSMEntry),
		oneByOne(&s.Schemas, r.schema),
		oneByOne(&s.OtherStacks, func(ctx context.Context, stack OtherStack) (awsclient.Stack, error) {
			return r.aws.StackIn(ctx, stack.Region, stack.Name)
		}),
	)
}

func (r *Reader) checkReads(s *Snapshot) []read {
	for _, key := range s.Applied.wanted {
		if s.events[key.StackID] == nil {
			s.events[key.StackID] = r.aws.Events(key.StackID)
		}
	}
	return slices.Concat(
		oneByOne(&s.Provider, func(ctx context.Context, _ Only) (Provider, error) { return r.Provider(ctx) }),
		inBatches(&s.Applied, historyBatches, s.readApplied),
		oneByOne(&s.TaskDefinitions, r.aws.TaskDefinition),
		oneByOne(&s.Importers, r.aws.Importers),
		oneByOne(&s.Policies, r.aws.Policies),
		oneByOne(&s.Schedules, r.aws.Schedules),
		oneByOne(&s.Instances, r.aws.Instances),
		oneByOne(&s.Matching, func(ctx context.Context, c Constraint) ([]string, error) {
			return r.aws.InstanceARNs(ctx, c.Cluster, c.Expression)
		}),
		oneByOne(&s.DefaultProviders, r.aws.HasDefaultProviders),
	)
}

func (s *Snapshot) forgetWantedChecks() {
	s.Provider.forgetWanted()
	s.Applied.forgetWanted()
	s.TaskDefinitions.forgetWanted()
	s.Importers.forgetWanted()
	s.Policies.forgetWanted()
	s.Schedules.forgetWanted()
	s.Instances.forgetWanted()
	s.Matching.forgetWanted()
	s.DefaultProviders.forgetWanted()
}

func (t *Table[K, V]) forgetWanted() {
	for _, key := range t.wanted {
		delete(t.entries, key)
	}
	t.wanted = nil
}

// inBatches returns the read of a table, or none if it lacks nothing.
func inBatches[K comparable, V any](t *Table[K, V], split func([]K) [][]K, fetch func(context.Context, []K) (map[K]V, error)) []read {
	if len(t.wanted) == 0 {
		return nil
	}
	batches := split(t.wanted)
	t.wanted = nil
	return []read{func(ctx context.Context) error {
		results := make([]entry[map[K]V], len(batches))
		err := awsclient.Each(ctx, batches, func(ctx context.Context, i int, batch []K) error {
			results[i].value, results[i].err = fetch(ctx, batch)
			return ctx.Err()
		})
		if err != nil {
			return err
		}
		for i, batch := range batches {
			for _, key := range batch {
				t.Put(key, results[i].value[key], results[i].err)
			}
		}
		return nil
	}}
}

func oneByOne[K comparable, V any](t *Table[K, V], fetch func(context.Context, K) (V, error)) []read {
	singly := func(keys []K) [][]K { return slices.Collect(slices.Chunk(keys, 1)) }
	return inBatches(t, singly, func(ctx context.Context, keys []K) (map[K]V, error) {
		value, err := fetch(ctx, keys[0])
		return map[K]V{keys[0]: value}, err
	})
}

func targetBatches(addresses []awsclient.Address) [][]awsclient.Address {
	return slices.Collect(slices.Chunk(addresses, awsclient.TargetsPerCall))
}

func historyBatches(keys []History) [][]History {
	byStack := map[string][]History{}
	for _, key := range keys {
		byStack[key.StackID] = append(byStack[key.StackID], key)
	}
	return slices.Collect(maps.Values(byStack))
}

// readApplied goes through one stack's events, each page once.
func (s *Snapshot) readApplied(ctx context.Context, keys []History) (map[History]*tree.Node, error) {
	applied := map[History]*tree.Node{}
	for _, key := range keys {
		properties, err := s.events[key.StackID].Applied(ctx, key.LogicalID, key.PhysicalID)
		if err != nil {
			return nil, err
		}
		applied[key] = properties
	}
	return applied, nil
}
