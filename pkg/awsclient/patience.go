package awsclient

import (
	"context"
	"sync"
	"time"

	"github.com/headcount/headcount/pkg/clock"
)

// A call whose Client has no Patience gives up on a dead endpoint within seconds.
const (
	usualThrottling = 5 * time.Minute
	usualFaults     = 12 * time.Second
)

// Patience says how long the calls that share it are retried. Throttling is waited out
// until its end. Other faults get a shorter time, counted from AWS's last proper answer.
type Patience struct {
	end    time.Time
	faults time.Duration

	mutex    sync.Mutex
	answered time.Time
}

// NewPatience returns a Patience that starts now.
func NewPatience(now time.Time, throttling, faults time.Duration) *Patience {
	return &Patience{end: now.Add(throttling), faults: faults, answered: now}
}

// Deadline returns when the calls give up, unless AWS answers one before then.
func (p *Patience) Deadline() time.Time {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	forFaults := p.answered.Add(p.faults)
	if forFaults.Before(p.end) {
		return forFaults
	}
	return p.end
}

func (p *Patience) noteAnswer(now time.Time) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.answered = now
}

// Wait pauses between two looks at AWS, and reports whether there was time for that.
func (p *Patience) Wait(ctx context.Context, pause time.Duration) bool {
	if !clock.Now(ctx).Add(pause).Before(p.Deadline()) {
		return false
	}
	return clock.Sleep(ctx, pause) == nil
}
