// Package wire adds Headcount's resources to a template, and takes them out. The macro and
// the CLI share one pure function from tree to tree, and differ only in how they write it.
package wire

import (
	"fmt"
	"slices"

	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
)

// MaxBytes is the size of the largest template that is read.
const MaxBytes = tree.MaxBytes

// Result is a template's new text, and what became of each service.
type Result struct {
	Text  []byte
	Notes []Note
}

// Note says what became of a service, and why.
type Note struct {
	Service string
	Message string
}

// Add wires a YAML or JSON template, and keeps every byte that it need not change.
func Add(source []byte) (Result, error) {
	return rewrite(source, func(t *template.Template) (*tree.Node, []Note, error) { return wire(t, "") })
}

// Remove takes the wiring and the macro out of a template, and leaves each count out.
func Remove(source []byte) (Result, error) { return rewrite(source, unwire) }

func rewrite(source []byte, change func(*template.Template) (*tree.Node, []Note, error)) (Result, error) {
	doc, err := tree.Parse(source)
	if err != nil {
		return Result{}, err
	}
	t, err := template.New(doc.Root)
	if err != nil {
		return Result{}, err
	}
	root, notes, err := change(t)
	if err != nil {
		return Result{}, err
	}
	text, err := doc.Splice(root)
	return Result{text, notes}, err
}

// wire is the one function behind both front ends. requestID is the macro's, or "" for the CLI.
func wire(t *template.Template, requestID string) (*tree.Node, []Note, error) {
	w, err := newWirer(t, requestID)
	if err != nil {
		return nil, nil, err
	}
	for _, loop := range t.Loops {
		if err := w.reportLoop(loop); err != nil {
			return nil, nil, err
		}
	}
	for _, service := range t.OfType(template.ServiceType) {
		if err := w.wireService(service); err != nil {
			return nil, nil, err
		}
	}
	root, err := w.finish()
	return root, w.notes, err
}

func unwire(t *template.Template) (*tree.Node, []Note, error) {
	if slices.Contains(t.Transforms(), template.HeadcountTransform) {
		// Without the macro, the counts that it replaces would come back into force.
		if i := slices.IndexFunc(t.Loops, holdsService); i >= 0 {
			return nil, nil, t.Loops[i].Node.Errorf("%s holds a service or its scalable target, which unwire cannot edit; take the counts out of the loop and remove the transform by hand", t.Loops[i].ID)
		}
		root, _, err := wire(t, "")
		if err == nil {
			t, err = template.New(root.With("Transform", t.WithoutTransform(template.HeadcountTransform).Get("Transform")))
		}
		if err != nil {
			return nil, nil, err
		}
	}
	e, err := newEditor(t)
	if err != nil {
		return nil, nil, err
	}
	for _, service := range t.OfType(template.ServiceType) {
		if e.helpers[service.ID] == nil {
			e.note(service.ID, "left alone: it is not wired")
		} else {
			e.unwireService(service)
		}
	}
	root, err := e.finish()
	return root, e.notes, err
}

// reportLoop speaks up for a service or a target that is hidden in an unexpanded Fn::ForEach.
func (w *wirer) reportLoop(loop *template.Resource) error {
	if !holdsService(loop) {
		return nil
	}
	message := fmt.Sprintf("this loop holds a service or its scalable target and has not been expanded; use the macro, listed after the expansion: Transform: [%s, %s]",
		template.LanguageTransform, template.HeadcountTransform)
	if w.isMacro() {
		return fmt.Errorf("%s: %s", loop.ID, message)
	}
	w.note(loop.ID, "left alone: "+message)
	return nil
}

func holdsService(loop *template.Resource) bool {
	return loop.Node.Contains(func(n *tree.Node) bool {
		return n.Get("Type").Text() == template.ServiceType || n.Get("Type").Text() == template.TargetType && scalesService(n.Get("Properties"))
	})
}
