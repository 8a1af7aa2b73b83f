package live

import (
	"context"
	"sync"
	"time"

	"github.com/headcount/headcount/pkg/internal/clock"
)

// A call whose context has no Patience gives up on a dead endpoint within seconds.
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

// wait pauses, and reports whether there was time for that.
func (p *Patience) wait(ctx context.Context, pause time.Duration) bool {
	if !clock.Now(ctx).Add(pause).Before(p.Deadline()) {
		return false
	}
	return clock.Sleep(ctx, pause) == nil
}

type patienceKey struct{}

// WithPatience returns a context whose calls share p.
func WithPatience(ctx context.Context, p *Patience) context.Context {
	return context.WithValue(ctx, patienceKey{}, p)
}

// Once returns a context whose calls are not retried.
func Once(ctx context.Context) context.Context {
	return WithPatience(ctx, &Patience{})
}

// Briefly returns a context for reads that can be done without. They are not retried, and leave
// most of the time for the calls that matter.
func Briefly(ctx context.Context) (context.Context, context.CancelFunc) {
	left := patienceOf(ctx).Deadline().Sub(clock.Now(ctx))
	return context.WithTimeout(Once(ctx), left/5)
}

// Wait pauses between two looks at AWS, and reports whether the context's Patience allowed it.
func Wait(ctx context.Context, pause time.Duration) bool {
	return patienceOf(ctx).wait(ctx, pause)
}

func patienceOf(ctx context.Context) *Patience {
	if p, ok := ctx.Value(patienceKey{}).(*Patience); ok {
		return p
	}
	return NewPatience(clock.Now(ctx), usualThrottling, usualFaults)
}
