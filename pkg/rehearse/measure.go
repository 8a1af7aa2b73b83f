package rehearse

import "github.com/headcount/headcount/pkg/sandbox"

// measureReplacement takes as the low point what runs when the old service goes.
func measureReplacement(countBefore int, old, successor sandbox.Service) Result {
	deleted := old.History[len(old.History)-1].At
	lowest := min(successor.Count(), successor.RunningAt(deleted))
	return Result{Count: new(successor.Count()), Lowest: &lowest, Lost: lowest < countBefore, Replaced: true}
}

// measureKept compares one service before a deploy and after it.
func measureKept(before, after sandbox.Service) Result {
	lowest := after.Count()
	result := Result{Count: new(after.Count()), Lowest: &lowest, Lost: after.Count() < before.Count()}
	changes := after.History[len(before.History):]
	for i, change := range changes {
		if change.Count >= before.Count() {
			continue
		}
		lowest = min(lowest, change.Count)
		if !result.Lost {
			result.DipSeconds += changes[i+1].At.Sub(change.At).Seconds()
		}
	}
	return result
}
