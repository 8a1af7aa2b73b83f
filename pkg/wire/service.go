package wire

import (
	"cmp"
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/count"
	"github.com/headcount/headcount/pkg/schema"
	"github.com/headcount/headcount/pkg/wire/advice"
	"github.com/headcount/headcount/pkg/wire/match"
)

// wirer decides, service by service, whether to wire it and how.
type wirer struct {
	*editor
	run
	defaults *tree.Node                // the template's own Metadata.Headcount
	targets  map[string][]match.Target // by service
	needs    dependencies              // with what each service has come to depend on, through the range that is copied for it
	users    map[string][]tree.Field   // filled by usersOf
}

func newWirer(t *template.Template, r run) (*wirer, error) {
	e, err := newEditor(t)
	if err != nil {
		return nil, err
	}
	defaults := t.Root.Get("Metadata", "Headcount")
	if err := checkSettings(wholeTemplate, defaults); err != nil {
		return nil, err
	}
	return &wirer{
		editor:   e,
		run:      r,
		defaults: defaults,
		targets:  targetsByService(e.allTargets),
		needs:    dependencies{Template: t, added: map[string][]string{}},
	}, nil
}

// job is one service on its way to being wired.
type job struct {
	*template.Resource
	settings *tree.Node         // its Metadata.Headcount, with InitialDesiredCount from its properties
	named    bool               // it is in Options.Services
	custom   *template.Resource // the attribute or handoff that already names it, or nil
	ownCount *tree.Node         // its DesiredCount, less what an attribute gives

	// These are worked out in this order.
	scaling
	initial      *tree.Node // the custom resource's InitialDesiredCount
	initialIsOwn bool       // initial is taken from ownCount
	kind         kind
	remarks      []string // for the note
	warning      bool     // the note is a warning
}

func (j *job) remark(text string) { j.remarks = append(j.remarks, text) }

// warn adds a remark that matters even when the template does not change.
func (j *job) warn(text string) {
	j.warning = true
	j.remark(text)
}

// kept returns a property of the attribute or handoff that the service already has.
func (j *job) kept(key string) *tree.Node {
	if j.custom == nil {
		return nil
	}
	return j.custom.Properties.Get(key)
}

func (j *job) has(k kind) bool {
	return j.custom != nil && j.custom.Type == k.resourceType
}

// setting takes the first that is stated: by the service, the options, the resource that the
// service already has, the template, or the defaults of its kind.
func (w *wirer) setting(j *job, key string) *tree.Node {
	return cmp.Or(j.settings.Get(key), w.Options.settings().Get(key), j.inherited(key), w.defaults.Get(key), j.kind.defaults.Get(key))
}

// inherited is kept, except that a handoff's Apply only raises, and would make an attribute lower too.
func (j *job) inherited(key string) *tree.Node {
	becomesAttribute := j.has(handoff) && j.kind == attribute
	if key == onCountEdit && becomesAttribute && j.kept(key).Text() == string(count.Apply) {
		return nil
	}
	return j.kept(key)
}

func (w *wirer) newJob(service *template.Resource) (*job, error) {
	j := &job{
		Resource: service,
		settings: service.Node.Get("Metadata", "Headcount"),
		named:    slices.Contains(w.Services, service.ID),
		ownCount: w.ownCount(service),
	}
	if err := checkSettings(j.ID, j.settings); err != nil {
		return nil, err
	}
	inline := service.Properties.Get(initialCount)
	if err := checkSettings(j.ID, tree.Pair(initialCount, inline)); err != nil {
		return nil, err
	}
	if inline != nil && j.settings.Get(initialCount) == nil {
		j.settings = j.settings.With(initialCount, inline)
	}
	if existing := w.customResources[j.ID]; existing != nil {
		j.custom = existing[0]
	}
	return j, nil
}

// askedWiring returns the Wiring that applies to the service, or "" where it is Headcount's choice.
func (w *wirer) askedWiring(j *job) string {
	if own := j.settings.Get("Wiring"); own != nil {
		return own.Text()
	}
	byDefault := w.defaults.Get("Wiring").Text()
	if byDefault != noWiring {
		return cmp.Or(w.Wiring, byDefault)
	}
	if j.custom != nil || j.named {
		return w.Wiring // a default does not undo what is wired on purpose
	}
	return noWiring
}

func (w *wirer) wireService(service *template.Resource) error {
	j, err := w.newJob(service)
	if err != nil {
		return err
	}
	if w.askedWiring(j) == noWiring {
		return w.keepUnwired(j)
	}
	obstacle := w.written(j).Obstacle()
	if obstacle != "" {
		return w.leaveAlone(j, obstacle)
	}
	j.scaling = w.scalingOf(service)
	if j.doubtful != "" {
		j.warn(j.doubtful + " may scale it, so it is wired, but without that target's range; " +
			"build the ResourceId from the right service's Name, such as ${" + j.ID + ".Name}, or give this service Wiring: None")
	}
	if err := w.chooseKindAndInitial(j); err != nil {
		return err
	}
	return w.writeCustomResource(j)
}

func (w *wirer) keepUnwired(j *job) error {
	if inline := j.Properties.Get(initialCount); inline != nil {
		return inline.Errorf("%s: InitialDesiredCount does nothing with Wiring: None; remove one of them", j.ID)
	}
	if j.named {
		return j.Node.Errorf("%s cannot be wired: its Wiring is None; remove that setting", j.ID)
	}
	if j.custom == nil {
		w.note(j.ID, "left alone: "+string(advice.OptedOut))
		return nil
	}
	w.unwireService(j.Resource)
	return nil
}

func (w *wirer) leaveAlone(j *job, obstacle advice.Obstacle) error {
	leftAlone := "left alone: " + obstacle.WithRemedy()
	switch {
	case j.settings != nil && w.isMacro():
		return advice.Refusal{Cause: j.Node.Errorf("%s cannot be wired: %s", j.ID, obstacle), Remedy: "remove its Headcount settings"}
	case j.named:
		return j.Node.Errorf("%s cannot be wired: %s", j.ID, obstacle)
	case j.custom != nil && obstacle != advice.NoTarget:
		w.warn(j.ID, leftAlone+"; "+j.custom.ID+" still names it and is not kept up to date, so set Wiring: None to remove it")
	case j.settings != nil, w.targets[j.ID] != nil:
		w.warn(j.ID, leftAlone)
	default:
		w.note(j.ID, leftAlone)
	}
	return nil
}

// written returns the service as package advice takes it.
func (w *wirer) written(j *job) advice.Service {
	isNamedByResource := j.custom != nil && schema.ServiceOf(j.custom) != ""
	return advice.Service{Resource: j.Resource, Written: w.Template, HasTarget: w.targets[j.ID] != nil, IsPicked: j.named || isNamedByResource}
}
