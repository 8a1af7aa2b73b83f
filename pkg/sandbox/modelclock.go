package sandbox

import (
	"container/heap"
	"sync"
	"time"
)

// modelClock lets goroutines take turns. When one sleeps, waits or ends, it passes its turn to
// the next that is due, and time jumps there. So an hour passes at once, and every run is the same.
//
// A goroutine from outside the model brings a turn of its own. Several of them are safe, but
// the order of their turns is up to the Go scheduler.
type modelClock struct {
	mutex      sync.Mutex
	time       time.Time
	queue      sleepers
	arrivals   int
	spareTurns int // passed on when nobody was due, and kept for whoever is queued next
}

type sleeper struct {
	due     time.Time
	arrival int // orders those that are due at the same time
	index   int // in the queue, or notQueued
	woken   bool
	wake    chan struct{}
}

const notQueued = -1

func newModelClock() *modelClock {
	return &modelClock{time: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
}

func newSleeper() *sleeper { return &sleeper{index: notQueued, wake: make(chan struct{})} }

func (c *modelClock) now() time.Time {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.time
}

func (c *modelClock) sleep(d time.Duration) {
	self := newSleeper()
	c.mutex.Lock()
	c.schedule(self, d)
	c.passTurn()
	c.mutex.Unlock()
	<-self.wake
}

func (c *modelClock) spawn(work func()) {
	self := newSleeper()
	c.mutex.Lock()
	c.schedule(self, 0)
	c.mutex.Unlock()
	go func() {
		<-self.wake
		defer c.leave()
		work()
	}()
}

func (c *modelClock) leave() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.passTurn()
}

// schedule queues a sleeper, or moves one that is queued. The caller holds the mutex.
func (c *modelClock) schedule(s *sleeper, after time.Duration) {
	c.arrivals++
	s.arrival = c.arrivals
	s.due = c.time.Add(max(after, 0))
	if s.index == notQueued {
		heap.Push(&c.queue, s)
	} else {
		heap.Fix(&c.queue, s.index)
	}
	if c.spareTurns > 0 {
		c.spareTurns--
		c.passTurn()
	}
}

// passTurn wakes the next sleeper. The caller holds the mutex.
func (c *modelClock) passTurn() {
	if len(c.queue) == 0 {
		c.spareTurns++
		return
	}
	next := heap.Pop(&c.queue).(*sleeper)
	c.time = next.due
	next.woken = true
	close(next.wake)
}

func (c *modelClock) newSignal() signal { return &modelSignal{clock: c} }

// modelSignal is guarded by its clock's mutex.
type modelSignal struct {
	clock   *modelClock
	fired   bool
	waiters []*sleeper
}

func (s *modelSignal) fire() {
	s.clock.mutex.Lock()
	defer s.clock.mutex.Unlock()
	s.fired = true
	for _, waiter := range s.waiters {
		if !waiter.woken {
			s.clock.schedule(waiter, 0)
		}
	}
	s.waiters = nil
}

func (s *modelSignal) wait(limit time.Duration) bool {
	s.clock.mutex.Lock()
	defer s.clock.mutex.Unlock()
	if s.fired {
		return true
	}
	self := newSleeper()
	s.waiters = append(s.waiters, self)
	if limit != forever {
		s.clock.schedule(self, limit)
	}
	s.clock.passTurn()

	s.clock.mutex.Unlock()
	<-self.wake
	s.clock.mutex.Lock()
	return s.fired
}

// sleepers is a heap, with the first that is due on top.
type sleepers []*sleeper

func (q sleepers) Len() int { return len(q) }

func (q sleepers) Less(i, j int) bool {
	if q[i].due.Equal(q[j].due) {
		return q[i].arrival < q[j].arrival
	}
	return q[i].due.Before(q[j].due)
}

func (q sleepers) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].index = i
	q[j].index = j
}

func (q *sleepers) Push(item any) {
	s := item.(*sleeper)
	s.index = len(*q)
	*q = append(*q, s)
}

func (q *sleepers) Pop() any {
	last := len(*q) - 1
	s := (*q)[last]
	s.index = notQueued
	*q = (*q)[:last]
	return s
}
