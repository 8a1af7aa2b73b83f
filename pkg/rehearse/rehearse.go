// Package rehearse takes a template through a service's life in the sandbox, with the real
// handlers, as written, with the count left out, and with Headcount.
//
// It deploys the whole application once, to learn which services it makes. It then rehearses
// each service on a slice of the application that holds only what that service needs. So no
// service affects another's table, and the time grows only with their number.
package rehearse

import (
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/headcount/headcount/pkg/sandbox"
)

// Options configures a rehearsal.
type Options struct {
	// Parameters overrides the template's. One with no value and no default is made up.
	Parameters  map[string]string
	Assumptions sandbox.Assumptions
	// TemplatePath is the file that the template came from. Without it, no nested stack can be read.
	TemplatePath string
	// Services picks some services, by logical id or by a path like App/Api/Web. The default is all.
	Services []string
	// Progress, if set, is told how many services are done. It is never called side by side.
	Progress func(done, total int)
}

// Run rehearses a YAML or JSON template.
func Run(source []byte, options Options) (*Report, error) {
	app, err := load(source, options)
	if err != nil {
		return nil, err
	}
	found, err := takeSurvey(app)
	if err != nil {
		return nil, err
	}
	subjects, err := found.choose(options.Services)
	if err != nil {
		return nil, err
	}
	services := rehearseAll(found, subjects, options.Progress)
	return &Report{
		Services:   services,
		Skipped:    neverNil(found.skipped),
		Conclusion: conclude(services, found.unseen),
		unseen:     found.unseen,
	}, nil
}

func rehearseAll(found *survey, subjects []*subject, progress func(done, total int)) []Service {
	services := make([]Service, len(subjects))
	var mutex sync.Mutex
	done := 0
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, s := range subjects {
		group.Go(func() error {
			services[i] = rehearseOne(found, s)
			mutex.Lock()
			defer mutex.Unlock()
			done++
			if progress != nil {
				progress(done, len(subjects))
			}
			return nil
		})
	}
	_ = group.Wait() // a problem is in its result
	return services
}

func rehearseOne(found *survey, s *subject) Service {
	results := fillTable(found.app, cutSlice(found, s), s)
	verdict := s.verdict(results.Column(AsWritten))
	return Service{
		NestedStack:   s.stack.path,
		LogicalID:     s.id,
		ConstructPath: s.constructPath(),
		Scaling:       s.bounds,
		Verdict:       verdict,
		AtRisk:        verdict == Loses || verdict == Shrinks || verdict == Dips,
		Guesses:       neverNil(s.guesses()),
		Notes:         neverNil(s.notes()),
		Results:       results,
		name:          s.name(),
		peak:          s.peak,
		advice:        s.advise(results),
	}
}

// neverNil makes an empty list [] in JSON.
func neverNil(texts []string) []string { return append([]string{}, texts...) }
