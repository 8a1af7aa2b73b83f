// Package wire adds Headcount's resources to a template, and takes them out. The macro and
// the CLI share one pure function from tree to tree, and differ only in how they write it.
package wire

import (
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/wire/match"
)

// Result is a template's new text, and what became of each service.
type Result struct {
	Text  []byte
	Notes []Note
}

// Note says what became of a service, and why.
type Note struct {
	Service string
	Message string
	// Warning marks a note that matters even when the template does not change.
	Warning bool `json:",omitempty"`
}

// wholeTemplate is the Service of a Note that is about no one resource.
const wholeTemplate = "the template"

// Options are choices that the template itself need not state.
type Options struct {
	// Wiring, "Attribute" or "Handoff", takes the place of the template's default Wiring,
	// unless that is None.
	Wiring string
	// OnReplacement, "Live", "Minimum" or "Initial", is given to each wired service whose own
	// Metadata.Headcount states none.
	OnReplacement string
	// Services are wired though no scalable target points at them. An id that the template
	// lacks is passed over and gets no Note, so that one Options can serve many templates.
	Services []string
	// TrustMacro leaves the text as it is where the template's macro will do the wiring, and
	// returns an error where the macro would fail.
	TrustMacro bool
	// Check is for a caller that only asks whether the text would change. The notes say what would be done.
	Check bool
}

// Add wires a YAML or JSON template, and keeps every byte that it need not change.
func (o Options) Add(source []byte) (Result, error) {
	doc, t, err := parse(source)
	if err != nil {
		return Result{}, err
	}
	if o.TrustMacro && t.UsesMacro() {
		tried, err := tryMacro(t, o)
		if err != nil {
			return Result{}, err
		}
		if tried.fulfils(o) {
			return Result{Text: source, Notes: tried.notes}, nil
		}
	}
	wired, err := wire(t, run{Options: o})
	if err != nil {
		return Result{}, err
	}
	text, err := doc.Splice(wired.Root)
	if err != nil {
		return Result{}, err
	}
	warnings, err := checkLimits(measure(t, len(source)), measure(wired.Template, len(text)))
	if err != nil {
		return Result{}, err
	}
	return Result{Text: text, Notes: slices.Concat(wired.notes, warnings, checkInlineSize(len(source), len(text)))}, nil
}

// settings returns the options that are passed on to the resource, as Metadata.Headcount would hold them.
func (o Options) settings() *tree.Node {
	if o.OnReplacement == "" {
		return nil
	}
	return tree.Pair(onReplacement, tree.String(o.OnReplacement))
}

// Remove takes the wiring and the macro out of a template, and leaves each count out.
func Remove(source []byte) (Result, error) {
	doc, t, err := parse(source)
	if err != nil {
		return Result{}, err
	}
	unwired, err := unwire(t)
	if err != nil {
		return Result{}, err
	}
	text, err := doc.Splice(unwired.Root)
	if err != nil {
		return Result{}, err
	}
	return Result{Text: text, Notes: unwired.notes}, nil
}

func parse(source []byte) (*tree.Document, *template.Template, error) {
	doc, err := tree.Parse(source)
	if err != nil {
		return nil, nil, err
	}
	t, err := template.New(doc.Root)
	if err != nil {
		return nil, nil, err
	}
	return doc, t, match.CheckKeys(t)
}

// outcome is a template after wiring or unwiring.
type outcome struct {
	*template.Template
	notes []Note
}

// run says who is wiring.
type run struct {
	Options
	requestID  string     // the macro's, or "" for the CLI
	parameters *tree.Node // their values in this deploy, which only the macro gets
	isTrial    bool       // the CLI asks what the macro will do
}

func (r run) isMacro() bool { return r.requestID != "" }

// wire is the one function behind both front ends.
func wire(t *template.Template, r run) (outcome, error) {
	w, err := newWirer(t, r)
	if err != nil {
		return outcome{}, err
	}
	for _, loop := range t.Loops {
		if err := w.reportLoop(loop); err != nil {
			return outcome{}, err
		}
	}
	for _, service := range t.OfType(template.ServiceType) {
		if err := w.wireService(service); err != nil {
			return outcome{}, err
		}
	}
	for _, express := range t.OfType(template.ExpressType) {
		w.warn(express.ID, "not covered: it is an Express Mode service, which has no DesiredCount for Headcount to set")
	}
	w.warnOfStrayTargets()
	w.warnOfStraySettings()
	if !r.isMacro() { // the macro removes no parameter, since the deploy may have given it a value
		w.releaseRefreshParameter()
	}
	return w.finish()
}
