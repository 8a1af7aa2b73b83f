package plan_test

import (
	"testing"

	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

func TestARowShowsTheRangeThatChanges(t *testing.T) {
	const wider = "Scaling.MaxCapacity = 120"
	hidden := leftOut.With("/Parameters.Max = {Type: Number, NoEcho: true, Default: 100}")
	for name, c := range map[string]struct {
		before, after testkit.Template
		isMoved       bool // a schedule has set the range to 30-90
		want          string
	}{
		"only the range":      {before: leftOut, after: leftOut.With(wider), want: "changes its range from 2-100 to 2-120"},
		"under the macro":     {before: leftOut.BareMacro(), after: leftOut.With(wider).BareMacro(), want: "changes its range from 2-100 to 2-120"},
		"beside another edit": {before: leftOut, after: leftOut.With(wider, newTag), want: "changes Tags; changes its range from 2-100 to 2-120"},
		"and the count": {
			before: leftOut, after: leftOut.With("Scaling.MinCapacity = 60"),
			want: "changes its range from 2-100 to 60-100; its scalable target moves the count into its range",
		},
		"from the live one": {before: leftOut, isMoved: true, after: leftOut.With(wider), want: "changes its range from 30-90 to 2-120"},
		"a first target":    {before: leftOut.With("Scaling ="), after: leftOut, want: "gives it the range 2-100"},
		"a last target":     {before: leftOut, after: leftOut.With("Scaling ="), want: "removes its scalable target"},
		"to one that is not known": {
			before: hidden.With("Scaling.MaxCapacity = !Ref Max"), after: hidden.With("Scaling.MaxCapacity = !Ref Max", "Scaling.MinCapacity = 3"),
			want: "its count is not known: the range of Scaling is not known",
		},
		"no edit":              {before: leftOut, isMoved: true, after: leftOut},
		"another of its edits": {before: leftOut, after: leftOut.With("Scaling.SuspendedState.DynamicScalingInSuspended = true")},
	} {
		t.Run(name, func(t *testing.T) {
			a := testkit.NewAccount(t, sandbox.Options{}).Running(c.before, 50)
			if c.isMoved {
				check(a.SetRange(a.Get("Web"), 30, 90))
			}
			if got := forecast(t, a, plan.Deploy{Template: c.after}).Services[0].Reason; got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
