package rehearse

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/internal/madeup"
	"github.com/headcount/headcount/pkg/internal/service"
	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
	"github.com/headcount/headcount/pkg/sandbox"
)

const (
	highestPeak  = 100
	unscaledPeak = 20 // for a service with no scalable target, scaled by hand
)

type rehearsal struct {
	account    sandbox.Options
	template   *template.Template // as written, with its loops expanded
	parameters map[string]string
	subjects   []subject
	skipped    []string
}

// subject is a service that is rehearsed.
type subject struct {
	id     string
	target string // the logical id of its scalable target, if it has one
	peak   int
}

// prepare deploys the template once, to learn which services it makes and how far they scale.
func prepare(t *template.Template, options Options) (r *rehearsal, err error) {
	// Outputs play no part, and one that shows an attribute would stop a change of wiring.
	if t, err = template.New(t.Root.With("Outputs", nil)); err != nil {
		return nil, err
	}
	r = &rehearsal{template: t}
	r.account, r.parameters = madeup.Account(t), madeup.Parameters(t)
	r.account.Assumptions = options.Assumptions
	maps.Copy(r.parameters, options.Parameters)
	if r.parameters, err = t.ChooseParameters(r.parameters, nil); err != nil {
		return nil, err
	}
	values := map[string]*tree.Node{}
	for _, p := range t.Parameters() {
		values[p.Name] = p.Value(r.parameters[p.Name])
	}
	scope := template.NewScope(t, values, nowhere{})
	if slices.Contains(t.Transforms(), template.LanguageTransform) {
		if r.template, err = scope.ExpandLoops(); err != nil {
			return nil, err
		}
	}
	if !slices.Contains(t.Transforms(), template.HeadcountTransform) {
		t, _ = template.New(withoutInlineCounts(r.template)) // still a template
	}
	aws, err := r.create(t)
	if err != nil && len(madeup.Parameters(t)) > len(options.Parameters) {
		err = fmt.Errorf("%w (some parameters were made up; give real ones with --parameter-overrides)", err)
	}
	if err != nil {
		return nil, fmt.Errorf("the sandbox cannot create this stack: %w", err)
	}
	for _, declared := range r.template.OfType(template.ServiceType) {
		r.consider(aws, declared.ID, scope.Eval(declared.Properties))
	}
	if r.subjects == nil {
		return nil, errors.New("no service to rehearse: " + cmp.Or(strings.Join(r.skipped, "; "), "the template has no "+template.ServiceType))
	}
	return r, nil
}

func (r *rehearsal) consider(aws *sandbox.Sandbox, id string, properties *tree.Node) {
	created, exists := aws.Service(stackName, id)
	switch controller := properties.Get("DeploymentController", "Type").Text(); {
	case !exists:
		r.skipped = append(r.skipped, id+" is not created with these parameters")
	case service.IsDaemon(properties):
		r.skipped = append(r.skipped, id+" is a DAEMON service, which has no count")
	case controller == "CODE_DEPLOY" || controller == "EXTERNAL":
		r.skipped = append(r.skipped, id+" is deployed by "+controller+", which the sandbox does not model")
	default:
		s := subject{id: id, peak: max(unscaledPeak, 2*created.Count())}
		if target, maximum := aws.Target(created); target != "" {
			s.target, s.peak = target, min(maximum, max(highestPeak, 2*created.Count()))
		}
		r.subjects = append(r.subjects, s)
	}
}

// nowhere is the world before any stack exists.
type nowhere struct{}

func (nowhere) Lookup(name, _ string) *tree.Node { return template.Kept.Value("%s", name) }
func (nowhere) Import(name string) *tree.Node    { return template.Kept.Value("%s", name) }
