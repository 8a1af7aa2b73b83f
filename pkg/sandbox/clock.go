package sandbox

import (
	"slices"
	"sort"
	"sync"
	"time"
)

type clock interface {
	now() time.Time
	sleep(d time.Duration)
	spawn(work func())
}

type wallClock struct{}

func (wallClock) now() time.Time        { return time.Now() }
func (wallClock) sleep(d time.Duration) { time.Sleep(d) }
func (wallClock) spawn(work func())     { go work() }

// modelClock runs one goroutine at a time. When that one sleeps or ends, time jumps to the
// next that is due, so an hour passes at once and every run is the same.
type modelClock struct {
	mutex    sync.Mutex
	time     time.Time
	sleepers []sleeper // by due time, then by arrival
}

type sleeper struct {
	due  time.Time
	wake chan struct{}
}

func newModelClock() *modelClock {
	return &modelClock{time: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
}

func (c *modelClock) now() time.Time {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.time
}

func (c *modelClock) sleep(d time.Duration) {
	wake := c.enqueue(d)
	c.wakeNext()
	<-wake
}

func (c *modelClock) spawn(work func()) {
	wake := c.enqueue(0)
	go func() {
		<-wake
		defer c.wakeNext()
		work()
	}()
}

func (c *modelClock) enqueue(d time.Duration) <-chan struct{} {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	s := sleeper{c.time.Add(d), make(chan struct{})}
	at := sort.Search(len(c.sleepers), func(i int) bool { return c.sleepers[i].due.After(s.due) })
	c.sleepers = slices.Insert(c.sleepers, at, s)
	return s.wake
}

func (c *modelClock) wakeNext() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	next := c.sleepers[0]
	c.time, c.sleepers = next.due, c.sleepers[1:]
	close(next.wake)
}
