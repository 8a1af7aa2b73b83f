// Package rehearse takes a template through a service's life in the sandbox, with the real
// handlers, once for each way of wiring it.
package rehearse

import (
	"fmt"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/resource"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/pkg/wire"
)

const stackName = "rehearsal"

// Options configures a rehearsal.
type Options struct {
	// Parameters overrides the template's. One with no value and no default is made up.
	Parameters  map[string]string
	Assumptions sandbox.Assumptions
}

// Report is what happened to each service.
type Report struct {
	Wirings  []string // the columns
	Steps    []string // the rows
	Services []Service
	Skipped  []string // why each other service was not rehearsed
}

// Service is one service's table.
type Service struct {
	LogicalID string
	Cells     [][]Cell // by step, then by wiring
}

// Cell is what one step did to one service.
type Cell struct {
	Count   int           // the desired count afterwards
	Lowest  int           // the lowest on the way
	Dip     time.Duration // how long a service that was kept stayed below its count, if it recovered
	Lost    bool          // a service that was kept ended below its count
	Problem string        // why the step did not go as it should, in which case there are no counts
}

// Run rehearses a YAML or JSON template.
func Run(source []byte, options Options) (*Report, error) {
	t, err := template.Parse(source)
	if err != nil {
		return nil, err
	}
	r, err := prepare(t, options)
	if err != nil {
		return nil, err
	}
	report := &Report{Skipped: r.skipped}
	for _, s := range steps {
		report.Steps = append(report.Steps, s.name)
	}
	for _, s := range r.subjects {
		service := Service{LogicalID: s.id}
		for range steps {
			service.Cells = append(service.Cells, make([]Cell, len(wirings)))
		}
		report.Services = append(report.Services, service)
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for column, w := range wirings {
		report.Wirings = append(report.Wirings, w.name)
		wired, refused := w.apply(r)
		for row, s := range steps {
			group.Go(func() error {
				cells, problem := make([]Cell, len(r.subjects)), refused
				if problem == nil {
					problem = r.perform(s, wired, cells)
				}
				for i, cell := range cells {
					if problem != nil {
						cell = Cell{Problem: problem.Error()}
					}
					report.Services[i].Cells[row][column] = cell
				}
				return nil
			})
		}
	}
	return report, group.Wait()
}

// create returns a new sandbox that holds the provider and the template's stack.
func (r *rehearsal) create(t *template.Template) (*sandbox.Sandbox, error) {
	aws := sandbox.New(r.account)
	aws.Install(resource.New(resource.Options{AWS: aws.Config(), Uploader: aws.Client(), Clock: aws}), wire.Macro{})
	parameters := map[string]string{}
	for _, p := range t.Parameters() {
		if text, chosen := r.parameters[p.Name]; chosen {
			parameters[p.Name] = text
		}
	}
	return aws, deploy(aws, sandbox.Deployment{Template: t.Root.JSON(), Parameters: parameters}, "CREATE_COMPLETE")
}

func deploy(aws *sandbox.Sandbox, d sandbox.Deployment, expected ...string) error {
	d.Stack = stackName
	result, err := aws.Deploy(d)
	if err == nil && !slices.Contains(expected, result.Status) {
		err = fmt.Errorf("the stack ended in %s: %s", result.Status, result.Reason)
	}
	return err
}
