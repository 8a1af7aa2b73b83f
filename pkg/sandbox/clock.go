package sandbox

import (
	"math"
	"sync"
	"time"
)

// forever is the limit of a wait that has none.
const forever = time.Duration(math.MaxInt64)

// clock is the time of the whole model, and the only way in which anything in it waits.
type clock interface {
	now() time.Time
	sleep(d time.Duration)
	spawn(work func())
	newSignal() signal
}

// signal is something that happens once.
type signal interface {
	// fire ends every wait, now and from now on. It may be called again.
	fire()
	// wait reports whether the signal fired within limit.
	wait(limit time.Duration) bool
}

// Now returns the model's time.
func (s *Sandbox) Now() time.Time { return s.clock.now() }

// Sleep waits in the model's time.
func (s *Sandbox) Sleep(d time.Duration) { s.clock.sleep(d) }

// SideBySide runs tasks concurrently in the model's time, and returns when all have ended.
// A task must wait only through Sleep, SideBySide and calls to the sandbox, never for another task.
func (s *Sandbox) SideBySide(tasks ...func()) {
	group := taskGroup{clock: s.clock}
	for _, task := range tasks {
		group.start(task)
	}
	group.wait()
}

// pause lets the rest of the world run for a while. The caller holds the mutex.
func (s *Sandbox) pause(d time.Duration) {
	s.unlocked(func() { s.clock.sleep(d) })
}

// await reports whether a signal fired within limit. The caller holds the mutex.
func (s *Sandbox) await(event signal, limit time.Duration) (fired bool) {
	s.unlocked(func() { fired = event.wait(limit) })
	return fired
}

// taskGroup is a sync.WaitGroup in a clock's time. One goroutine waits for it.
type taskGroup struct {
	clock clock

	mutex   sync.Mutex
	running int
	ended   signal // nil until someone waits
}

func (g *taskGroup) start(task func()) {
	g.mutex.Lock()
	g.running++
	g.mutex.Unlock()
	g.clock.spawn(func() {
		defer g.done()
		task()
	})
}

func (g *taskGroup) done() {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.running--
	if g.running == 0 && g.ended != nil {
		g.ended.fire()
	}
}

func (g *taskGroup) wait() {
	ended := g.clock.newSignal()
	g.mutex.Lock()
	g.ended = ended
	if g.running == 0 {
		ended.fire()
	}
	g.mutex.Unlock()
	ended.wait(forever)
}

type wallClock struct{}

func (wallClock) now() time.Time        { return time.Now() }
func (wallClock) sleep(d time.Duration) { time.Sleep(d) }
func (wallClock) spawn(work func())     { go work() }
func (wallClock) newSignal() signal     { return &wallSignal{fired: make(chan struct{})} }

type wallSignal struct {
	once  sync.Once
	fired chan struct{}
}

func (s *wallSignal) fire() { s.once.Do(func() { close(s.fired) }) }

func (s *wallSignal) wait(limit time.Duration) bool {
	if limit == forever {
		<-s.fired
		return true
	}
	select {
	case <-s.fired:
		return true
	case <-time.After(limit):
		return false
	}
}
