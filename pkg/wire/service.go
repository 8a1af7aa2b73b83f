package wire

import (
	"cmp"
	"slices"

	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
	"github.com/headcount/headcount/pkg/internal/wiring"
)

// wirer decides, service by service, whether to wire it and how.
type wirer struct {
	*editor
	requestID string
	defaults  *tree.Node
	targets   map[string][]target
	newNeeds  map[string][]string // what each service has come to depend on, through its helper
}

func newWirer(t *template.Template, requestID string) (*wirer, error) {
	e, err := newEditor(t)
	w := &wirer{e, requestID, t.Root.Get("Metadata", "Headcount"), findTargets(t), map[string][]string{}}
	return w, cmp.Or(err, checkSettings("the template", w.defaults))
}

func (w *wirer) isMacro() bool { return w.requestID != "" }

// job is one service on its way to being wired.
type job struct {
	*template.Resource
	scaling
	settings *tree.Node         // its Metadata.Headcount, with InitialDesiredCount from its properties
	helper   *template.Resource // the Headcount resource that already names it
	ownCount *tree.Node
	initial  *tree.Node
}

// setting prefers the service's word, then what its helper already says, then the template's.
func (w *wirer) setting(j *job, key string) *tree.Node {
	var kept *tree.Node
	if j.helper != nil {
		kept = j.helper.Properties.Get(key)
	}
	return cmp.Or(j.settings.Get(key), kept, w.defaults.Get(key))
}

func (w *wirer) wireService(service *template.Resource) error {
	j := &job{Resource: service, settings: service.Node.Get("Metadata", "Headcount"), ownCount: w.ownCount(service)}
	inline := service.Properties.Get("InitialDesiredCount")
	if err := cmp.Or(checkSettings(j.ID, j.settings), checkSettings(j.ID, tree.Pair("InitialDesiredCount", inline))); err != nil {
		return err
	}
	if inline != nil && j.settings.Get("InitialDesiredCount") == nil {
		j.settings = j.settings.With("InitialDesiredCount", inline)
	}
	if helpers := w.helpers[j.ID]; helpers != nil {
		j.helper = helpers[0]
	}
	asked := cmp.Or(j.settings.Get("Wiring"), w.defaults.Get("Wiring")).Text()
	if asked == noWiring && j.helper != nil && j.settings.Get("Wiring") == nil {
		asked = "" // a default does not undo what was wired on purpose
	}

	switch obstacle := w.obstacle(j); {
	case asked == noWiring && inline != nil:
		return inline.Errorf("%s: InitialDesiredCount does nothing with Wiring: None; remove one of them", j.ID)
	case asked == noWiring && j.helper != nil:
		w.unwireService(service)
	case asked == noWiring:
		w.note(j.ID, "left alone: its Wiring is None")
	case obstacle != "" && j.settings != nil && w.isMacro():
		return j.Node.Errorf("%s cannot be wired: %s; remove its Headcount settings", j.ID, obstacle)
	case obstacle != "" && j.helper != nil:
		w.note(j.ID, "left alone: "+obstacle+"; "+j.helper.ID+" still names it and is not kept up to date, so set Wiring: None to remove it")
	case obstacle != "":
		w.note(j.ID, "left alone: "+obstacle)
	case j.settings == nil && j.helper == nil && w.targets[j.ID] == nil:
		w.note(j.ID, "left alone: no scalable target in the template points at it; to wire it anyway, give it Metadata.Headcount")
	default:
		return w.connect(j, asked)
	}
	return nil
}

// obstacle returns why a service must be left alone, or "".
func (w *wirer) obstacle(j *job) string {
	function, _ := j.Properties.Call()
	controlledBy := func(controller string) bool {
		return j.settings == nil && j.helper == nil && mayBe(w.Template, controller, j.Properties, "DeploymentController", "Type")
	}
	switch {
	case slices.Contains(w.Transforms(), "AWS::CodeDeployBlueGreen"),
		w.Root.Get("Hooks").Contains(func(n *tree.Node) bool { return n.Text() == "AWS::CodeDeploy::BlueGreen" }):
		return "the template has the CodeDeploy blue/green hook, which allows no other change beside a deployment"
	case function != "", j.Properties.Get("Fn::Transform") != nil, j.Properties.Kind() != tree.Map && j.Properties.Kind() != tree.Null:
		return "its Properties are not written out as a mapping, so they cannot be copied"
	case mayBe(w.Template, "DAEMON", j.Properties, "SchedulingStrategy"):
		return "it is, or may be, a DAEMON service, which takes no count"
	case controlledBy("CODE_DEPLOY"), controlledBy("EXTERNAL"):
		return "CODE_DEPLOY or EXTERNAL controls it, or may, and a count update can fail there; to wire it anyway, give it Metadata.Headcount"
	}
	return ""
}

func (w *wirer) connect(j *job, asked string) error {
	j.scaling = w.scalingOf(j.Resource)
	j.initial = w.setting(j, "InitialDesiredCount")
	counts := j.scaledCounts()
	givesCount := slices.ContainsFunc(counts, func(n *tree.Node) bool { return n != nil })
	// No service gains a stored count unasked, not even in one branch, unless a handoff cannot serve.
	storesCount := j.initial != nil || givesCount && (!slices.Contains(counts, nil) || mayBe(w.Template, "0", j.ownCount))
	if j.initial == nil && !j.leavesCountToHelper() && (givesCount || !j.scaled) {
		// Where it gave no count, ECS gave 1, and the resource alone could answer 0.
		j.initial = mapBranches(j.ownCount, func(branch *tree.Node) *tree.Node { return cmp.Or(branch, tree.Int(1)) })
	}
	kind := wiring.AttributeType
	switch {
	case asked == "" && j.helper != nil:
		kind = j.helper.Type
	case asked == byHandoff, asked == "" && !storesCount:
		kind = wiring.HandoffType
	}
	if j.initial == nil && !j.scaled && kind == wiring.AttributeType && j.helper.Type != kind && j.helper.Properties.Get("MinCapacity") == nil {
		j.initial = tree.Int(1) // what a handoff with no settings left it at
	}
	if kind == wiring.HandoffType && (j.helper == nil || j.helper.Type != kind || j.settings != nil) && mayBe(w.Template, "0", j.initial) {
		return j.Node.Errorf("%s: a handoff cannot give an initial count of 0, since a service without a count starts at 1; use Wiring: Attribute", j.ID)
	}
	return w.writeHelper(j, kind)
}
