package rehearse

import (
	"time"

	"github.com/headcount/headcount/pkg/sandbox"
)

// settleTime lets the tasks of a scale-out start.
const settleTime = time.Minute

// measure compares a service before a deploy with what has become of it, and with the
// service that now has its logical id.
func measure(before, became, after sandbox.Service) Cell {
	cell := Cell{Count: after.Count(), Lowest: after.Count()}
	if after.ARN != before.ARN {
		// The low point of a replacement is what runs when the old service goes.
		cell.Lowest = min(cell.Count, after.RunningAt(became.History[len(became.History)-1].At))
		return cell
	}
	cell.Lost, cell.Lowest = cell.Count < before.Count(), min(cell.Count, before.Count())
	changes := after.History[len(before.History):]
	for i, change := range changes {
		cell.Lowest = min(cell.Lowest, change.Count)
		if change.Count < before.Count() && !cell.Lost {
			cell.Dip += changes[i+1].At.Sub(change.At)
		}
	}
	return cell
}
