package services_test

import (
	"testing"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/forecast/changes"
	"github.com/headcount/headcount/pkg/forecast/services"
	"github.com/headcount/headcount/pkg/forecast/snapshot"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// firstRow forecasts a deploy of a stack whose service has scaled out to 100.
func firstRow(t *testing.T, before, after testkit.Template) *services.Service {
	a := testkit.NewAccount(t, sandbox.Options{}).Running(before, 100)
	planned, err := template.Parse(after)
	if err != nil {
		t.Fatal(err)
	}
	reader := snapshot.NewReader(a.Config(), nil)
	snap, err := reader.Read(t.Context(), testkit.Stack)
	if err != nil {
		t.Fatal(err)
	}
	var forecast *services.Forecast
	err = reader.Settle(t.Context(), snap, func() (err error) {
		forecast, err = services.Run(snap, changes.Deploy{Stack: testkit.Stack, Template: planned})
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return forecast.Services[0]
}

func TestWhatBecomesOfAService(t *testing.T) {
	const image, name = "Task.Cpu = 512", "Web.ServiceName = next"
	fixed := testkit.Shop // its DesiredCount is 4, and its minimum 2
	leftOut := fixed.With("Web.DesiredCount =")
	for title, c := range map[string]struct {
		before, after testkit.Template
		action        services.Action
		count         int
		doesWorkOf    string
	}{
		"no edit":                    {fixed, fixed, services.None, 100, "Web"},
		"an update sends the count":  {fixed, fixed.With(image), services.Update, 4, "Web"},
		"unless that is left out":    {leftOut, leftOut.With(image), services.Update, 100, "Web"},
		"a range moves the count":    {fixed, fixed.With("Scaling.MaxCapacity = 30"), services.None, 30, "Web"},
		"a replacement starts small": {leftOut, leftOut.With(name), services.Replace, 2, "Web"},
		"unless it has a handoff":    {fixed.Protected(), fixed.With(name).Protected(), services.Replace, 100, "Web"},
		"a rename is a new service":  {fixed, fixed.Renamed("Web", "Site"), services.Create, 4, "Web"},
	} {
		t.Run(title, func(t *testing.T) {
			row := firstRow(t, c.before, c.after)
			if row.Action != c.action || *row.CountAfter != c.count || row.Takeover.Outgoing.Path != c.doesWorkOf {
				t.Errorf("got %s to %d (%s), in place of %s", row.Action, *row.CountAfter, row.Reason, row.Takeover.Outgoing.Path)
			}
		})
	}
}
