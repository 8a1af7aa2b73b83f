package wire

import (
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// scaledCounts returns each count that the service itself gives where autoscaling is on,
// with nil for a branch that gives none.
func (j *job) scaledCounts() []*tree.Node {
	if j.conditions == nil {
		return branches(j.ownCount)
	}
	var counts []*tree.Node
	for _, condition := range j.conditions {
		counts = append(counts, branches(whenOn(j.ownCount, condition))...)
	}
	return counts
}

// givesCount reports whether the service has a count of its own anywhere that autoscaling is on.
func (j *job) givesCount() bool {
	return slices.ContainsFunc(j.scaledCounts(), func(count *tree.Node) bool { return count != nil })
}

// hasWiredBranch reports whether the service's count is already Headcount's in some branch,
// and so says nothing there of its initial count.
func (j *job) hasWiredBranch() bool {
	return j.custom != nil && slices.Contains(branches(j.ownCount), nil)
}

// countIsWrittenAgain reports whether someone has given a wired service a DesiredCount of its own.
func (j *job) countIsWrittenAgain() bool {
	return j.custom != nil && !j.hasWiredBranch() && !refersTo(j.ownCount, j.custom.ID)
}

// desiredCount is the service's count once wired. Where autoscaling is off, it is what it was.
func (w *wirer) desiredCount(j *job, customID string) *tree.Node {
	written := j.Properties.Get("DesiredCount")
	outdated := w.outdatedConditions(j)

	// A count that is already wired stays, in whatever shape its author gave it.
	if outdated == nil && j.kind == attribute && refersTo(written, customID) {
		return written
	}
	if outdated == nil && j.kind == handoff && j.hasWiredBranch() {
		return j.ownCount
	}

	var wired *tree.Node // a handoff leaves the count out
	if j.kind == attribute {
		wired = template.GetAtt(customID, "DesiredCount")
	}
	if j.conditions == nil {
		return wired
	}
	desired := whenOff(j.ownCount, slices.Concat(j.conditions, outdated))
	for _, condition := range slices.Backward(j.conditions) {
		desired = choose(condition, wired, desired)
	}
	return desired
}

// outdatedConditions returns the conditions under which an earlier run wired the service,
// if its targets now have others.
func (w *wirer) outdatedConditions(j *job) []string {
	if j.custom == nil || !j.scaled {
		return nil
	}
	earlier := w.conditionsOfHandoff(j)
	if earlier == nil && !tree.Equal(j.kept("MaxCapacity"), j.maximum) {
		earlier = conditionsOfBound(j.kept("MaxCapacity"))
	}
	if slices.Equal(earlier, j.conditions) {
		return nil
	}
	return earlier
}

// conditionsOfBound returns the conditions of a bound that was copied from conditional targets.
func conditionsOfBound(bound *tree.Node) []string {
	var conditions []string
	for f := forkOf(bound); f != nil; f = forkOf(f.no) {
		conditions = append(conditions, f.condition)
		if f.no == nil {
			return conditions
		}
	}
	return nil
}
