package services

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // the gate's runtime may have no time zones

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// This file reads when a scheduled action runs, and what it sets.

// Schedule is a scheduled action.
type Schedule struct {
	minimum, maximum int // each is unset where it is left out, or not known
	starts, ends     time.Time
	runsOnce         bool
	lastRun          span
}

// span holds a moment that is not known exactly.
type span struct{ earliest, latest time.Time }

const unset = -1

var forever = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// lastYear matches a cron expression that lists its years.
var lastYear = regexp.MustCompile(`^cron\(.*[ ,-](\d{4})\)$`)

// daily matches a cron expression that runs once on every day.
var daily = regexp.MustCompile(`^cron\((\d+) (\d+) [*?] \* [*?]( \S+)?\)$`)

func scheduleOf(action *tree.Node, now time.Time) Schedule {
	bound := func(key string) int {
		return *cmp.Or(template.Number(action.Get("ScalableTargetAction", key)), new(unset))
	}
	s := Schedule{minimum: bound("MinCapacity"), maximum: bound("MaxCapacity")}
	s.starts = slices.MaxFunc([]time.Time{now, timeOf(action.Get("StartTime").Text(), time.UTC, now)}, time.Time.Compare)
	s.ends = timeOf(action.Get("EndTime").Text(), time.UTC, forever)
	expression := action.Get("Schedule").Text()
	zone, err := time.LoadLocation(action.Get("Timezone").Text()) // it holds for the expression alone
	if err != nil {
		zone = time.UTC
	}
	last := forever
	if at, isOnce := strings.CutPrefix(expression, "at("); isOnce {
		s.runsOnce = true
		last = timeOf(strings.TrimSuffix(at, ")"), zone, forever)
	}
	if year := lastYear.FindStringSubmatch(expression); year != nil {
		last = timeOf(year[1]+"-12-31T23:59:59", zone, forever)
	}
	if last.Before(s.ends) {
		s.ends = last
	}
	s.lastRun = s.findLastRun(expression, zone)
	return s
}

// findLastRun takes a schedule that does not run daily to run at least weekly.
func (s Schedule) findLastRun(expression string, zone *time.Location) span {
	if s.runsOnce || s.ends.Equal(forever) {
		return span{s.ends, s.ends}
	}
	fields := daily.FindStringSubmatch(expression)
	if fields == nil {
		return span{s.ends.AddDate(0, 0, -7), s.ends}
	}
	minute, _ := strconv.Atoi(fields[1])
	hour, _ := strconv.Atoi(fields[2])
	year, month, day := s.ends.In(zone).Date()
	last := time.Date(year, month, day, hour, minute, 0, 0, zone)
	if !last.Before(s.ends) {
		last = last.AddDate(0, 0, -1)
	}
	return span{last.UTC(), last.UTC()}
}

func timeOf(text string, zone *time.Location, otherwise time.Time) time.Time {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateOnly} {
		if parsed, err := time.ParseInLocation(layout, text, zone); err == nil {
			return parsed.UTC()
		}
	}
	return otherwise
}

// whyHidden says why a scheduled action's bounds or dates are not known, or returns "".
func whyHidden(action *tree.Node) string {
	return template.Why(tree.NewList(template.At(action, "ScalableTargetAction"), template.At(action, "StartTime"), template.At(action, "EndTime")))
}

// Sets returns what the working schedules set MinCapacity or MaxCapacity to.
func (all Ways) Sets(bound string) []int {
	var values []int
	for _, w := range all.setting(bound) {
		values = append(values, w.valueOf(bound))
	}
	return values
}

func (all Ways) setting(bound string) Ways {
	return slices.DeleteFunc(all.Working(Scheduled), func(w Way) bool { return w.valueOf(bound) == unset })
}

func (s Schedule) valueOf(bound string) int {
	if bound == "MinCapacity" {
		return s.minimum
	}
	return s.maximum
}

// SetsAsStarts is Sets for the schedules that recur, within a week of when the first such of another side starts.
func (all Ways) SetsAsStarts(other Ways, bound string) []int {
	runsOnce := func(w Way) bool { return w.runsOnce }
	recurring := slices.DeleteFunc(other.setting(bound), runsOnce)
	if len(recurring) == 0 {
		return nil
	}
	first := slices.MinFunc(recurring, func(a, b Way) int { return a.starts.Compare(b.starts) })
	return slices.DeleteFunc(all.setting(bound), func(w Way) bool { return runsOnce(w) || w.starts.After(first.starts.AddDate(0, 0, 7)) }).Sets(bound)
}

// SetsInTheEnd is Sets for the schedules that never end, or else for the lowest of those that may run last.
func (all Ways) SetsInTheEnd(bound string) []int {
	setting := all.setting(bound)
	if len(setting) == 0 {
		return nil
	}
	last := slices.MaxFunc(setting, func(a, b Way) int { return a.lastRun.earliest.Compare(b.lastRun.earliest) })
	values := slices.DeleteFunc(setting, func(w Way) bool { return w.lastRun.latest.Before(last.lastRun.earliest) }).Sets(bound)
	if last.ends.Equal(forever) {
		return values
	}
	return []int{slices.Min(values)}
}
