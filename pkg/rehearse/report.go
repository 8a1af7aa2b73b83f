package rehearse

import (
	"path"
	"slices"
)

// Report is what happened to each service of one root stack.
type Report struct {
	Stack    string    `json:"stack,omitempty"` // in a CDK app
	Services []Service `json:"services"`
	Skipped  []string  `json:"skipped"` // why each other service, or nested stack, was not rehearsed
	// Conclusion says in a few sentences what the tables mean, and what to do next.
	Conclusion []string `json:"conclusion"`

	unseen []string // the names of what was skipped and may lose tasks
}

// Service is one service's table, and what that comes to.
type Service struct {
	NestedStack   string   `json:"nestedStack,omitempty"` // like App/Api
	LogicalID     string   `json:"logicalId"`
	ConstructPath string   `json:"constructPath,omitempty"`
	Scaling       *Range   `json:"scaling"` // nil if nothing scales it
	Verdict       Verdict  `json:"verdict"`
	AtRisk        bool     `json:"atRisk"`  // it is autoscaled, and known to lose tasks
	Guesses       []string `json:"guesses"` // what the verdict rests on, like Env=dev
	Notes         []string `json:"notes"`   // what the table assumes
	Results       Results  `json:"results"` // row by row

	name   string
	peak   int // what it scaled out to
	advice []sentence
}

// Path returns the service's logical id after those of its nested stacks, like App/Api/Web.
func (s Service) Path() string { return path.Join(s.NestedStack, s.LogicalID) }

// Range is a scalable target's.
type Range struct {
	Min int `json:"minCapacity"`
	Max int `json:"maxCapacity"`
}

// Result is what one step did to one service, in one wiring. A step that failed has no counts.
// Nor has an edit of the count where there is none to edit, or no room above it.
type Result struct {
	Step       string  `json:"step"`
	Wiring     string  `json:"wiring"`
	Count      *int    `json:"count"`  // the desired count afterwards
	Lowest     *int    `json:"lowest"` // the lowest on the way
	Lost       bool    `json:"lost"`   // it ended below its count, or the old service went before the new one ran as many
	Replaced   bool    `json:"-"`
	DipSeconds float64 `json:"dipSeconds,omitempty"` // how long it stayed below its count, if it recovered
	Asked      int     `json:"asked,omitempty"`      // the count that an edit of the count asked for
	Problem    string  `json:"problem,omitempty"`    // why the step failed
}

func isLoss(r Result) bool         { return r.Lost }
func isLossInUpdate(r Result) bool { return r.Lost && !r.Replaced }
func isFailure(r Result) bool      { return r.Problem != "" }
func isDip(r Result) bool          { return r.DipSeconds > 0 }
func isHarm(r Result) bool         { return isLoss(r) || isFailure(r) || isDip(r) }

// Results is a table, or a part of one.
type Results []Result

// Column returns the results of one wiring.
func (all Results) Column(wiring string) Results {
	return all.only(func(r Result) bool { return r.Wiring == wiring })
}

// Of returns a column's result for a step.
func (all Results) Of(step string) Result {
	return all.only(func(r Result) bool { return r.Step == step })[0]
}

func (all Results) only(is func(Result) bool) Results {
	return slices.DeleteFunc(slices.Clone(all), func(r Result) bool { return !is(r) })
}

func (all Results) has(is func(Result) bool) bool { return slices.ContainsFunc(all, is) }
