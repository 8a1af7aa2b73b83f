package wire

import (
	"slices"

	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
	"github.com/headcount/headcount/pkg/internal/wiring"
)

// scaledCounts returns each count that the service itself gives where autoscaling is on,
// with nil for a branch that gives none.
func (j *job) scaledCounts() (counts []*tree.Node) {
	if j.conditions == nil {
		return branches(j.ownCount)
	}
	for _, condition := range j.conditions {
		counts = append(counts, branches(assuming(j.ownCount, true, condition))...)
	}
	return counts
}

// leavesCountToHelper reports whether the service is already wired in some branch, and so
// says nothing there of its initial count.
func (j *job) leavesCountToHelper() bool {
	return j.helper != nil && slices.Contains(branches(j.ownCount), nil)
}

// outdatedConditions returns the conditions under which an earlier run wired the service,
// if its targets now have others. The helper's bounds remember them.
func (j *job) outdatedConditions() (earlier []string) {
	if j.helper == nil || !j.scaled {
		return nil
	}
	for bound := j.helper.Properties.Get("MaxCapacity"); bound.Get("Fn::If") != nil; bound = bound.Get("Fn::If").Item(2) {
		earlier = append(earlier, bound.Get("Fn::If").Item(0).Text())
		if tree.Equal(bound.Get("Fn::If").Item(2), noValue) && !slices.Equal(earlier, j.conditions) && !tree.Equal(j.helper.Properties.Get("MaxCapacity"), j.maximum) {
			return earlier
		}
	}
	return nil
}

// desiredCount is the service's count once wired. Where autoscaling is off, it is what it was.
func (j *job) desiredCount(helper *template.Resource) *tree.Node {
	written, outdated := j.Properties.Get("DesiredCount"), j.outdatedConditions()
	var wired *tree.Node
	if helper.Type == wiring.AttributeType {
		wired = template.GetAtt(helper.ID, "DesiredCount")
	}
	// A count that is already wired stays, in whatever shape its author gave it.
	switch {
	case outdated != nil:
	case wired != nil && slices.Contains(template.References(written), helper.ID):
		return written
	case wired == nil && j.leavesCountToHelper():
		return j.ownCount
	}
	if j.conditions == nil {
		return wired
	}
	desired := assuming(j.ownCount, false, slices.Concat(j.conditions, outdated)...)
	for _, condition := range slices.Backward(j.conditions) {
		desired = choose(condition, wired, desired)
	}
	return desired
}
