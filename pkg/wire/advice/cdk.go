package advice

import (
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/template"
)

// This file words the remedies for a CDK app, whose next synthesis would overwrite an edit of its template.

// IsMadeByCDK reports whether the next cdk synth will overwrite the service's template.
func (s Service) IsMadeByCDK() bool { return s.ConstructPath() != "" }

func isMadeByCDK(t *template.Template) bool {
	return slices.ContainsFunc(t.Resources, func(r *template.Resource) bool { return r.ConstructPath() != "" })
}

// NeedsProtect reports whether Headcount.protect is the way to wire the service. It refuses a stack that has the macro.
func (s Service) NeedsProtect() bool { return s.IsMadeByCDK() && !s.Written.UsesMacro() }

// protect says how to protect the service, with an edit of the defaults.
func (s Service) protect(edit Edit) string {
	call := "call Headcount.protect(service)"
	if props := edit.props(); props != "" {
		call = "call Headcount.protect(service, { " + props + " })"
	}
	switch {
	case edit.StartAtZero:
		return "give the service a desiredCount that is a plain number, so that protect can see the 0"
	case s.Attribute != "":
		return "take " + s.Attribute + " out of the app, give the service a plain desiredCount, and " + call
	case s.HasHandoff:
		return call + ", with any other settings that it has now" // the nearest call takes none from those further out
	}
	return call
}

// props returns the edit as it is written in a call of Headcount.protect.
func (e Edit) props() string {
	var props []string
	if e.KeepLiveCount {
		props = append(props, "onReplacement: OnReplacement.LIVE")
	}
	if e.ApplyEdits {
		props = append(props, "onCountEdit: OnCountEdit.APPLY")
	}
	if e.Predecessor != "" {
		props = append(props, `previousLogicalIds: ["`+strings.Join(e.predecessors(), `", "`)+`"]`)
	}
	return strings.Join(props, ", ")
}
