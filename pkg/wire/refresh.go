package wire

import (
	"cmp"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/schema"
)

// CloudFormation runs an attribute on every deploy only if its Refresh is always new. The macro
// puts its request id there. wire puts a parameter there, whose value the provider renews.

var (
	refreshParameter = declaration{
		section: "Parameters",
		name:    "HeadcountRefresh",
		definition: tree.NewMap(
			tree.Field{Key: "Type", Value: tree.String("AWS::SSM::Parameter::Value<String>")},
			tree.Field{Key: "Default", Value: tree.String(schema.RefreshParameter)},
		),
	}
	refreshValue = template.Ref(refreshParameter.name)
)

// withRefresh gives an attribute's properties their Refresh.
func (w *wirer) withRefresh(j *job, properties *tree.Node) (*tree.Node, error) {
	asked := cmp.Or(j.settings.Get("Refresh").Text(), w.defaults.Get("Refresh").Text(), everyDeploy)
	refresh := properties.Get("Refresh")
	switch {
	case asked == everyDeploy && w.isMacro():
		refresh = withRequestID(refresh, w.requestID)
	case asked == everyDeploy:
		if err := w.declareRefreshParameter(j); err != nil {
			return nil, err
		}
		refresh = withParameter(refresh)
	case w.hasRefreshParameter() && !w.isMacro():
		refresh = withoutParameter(refresh)
	}
	return withBefore(properties, tree.Field{Key: "Refresh", Value: refresh}, "Service"), nil
}

// withRequestID replaces fixed text. It keeps an expression, since a parameter can change without the macro running.
func withRequestID(refresh *tree.Node, requestID string) *tree.Node {
	if refresh.Kind() != tree.Map {
		return tree.String(requestID)
	}
	return joined(refresh, tree.String(requestID))
}

func withParameter(refresh *tree.Node) *tree.Node {
	if refersTo(refresh, refreshParameter.name) {
		return refresh
	}
	return joined(refresh, refreshValue)
}

// withoutParameter undoes withParameter.
func withoutParameter(refresh *tree.Node) *tree.Node {
	own := refresh.Get("Fn::Join").Item(1).Item(0) // nil where the parameter stands alone
	if tree.Equal(refresh, joined(own, refreshValue)) {
		return own
	}
	return refresh
}

// joined adds a value to the user's own Refresh, if there is one.
func joined(own, value *tree.Node) *tree.Node {
	if orNil(own) == nil {
		return value
	}
	return tree.Pair("Fn::Join", tree.NewList(tree.String(" "), tree.NewList(own, value)))
}

// hasRefreshParameter is false for a parameter of the user's that only has the same name.
func (e *editor) hasRefreshParameter() bool {
	existing := e.Root.Get("Parameters", refreshParameter.name)
	for _, f := range refreshParameter.definition.Fields() {
		if !tree.Equal(existing.Get(f.Key), f.Value) {
			return false
		}
	}
	return true
}

func (w *wirer) declareRefreshParameter(j *job) error {
	if w.hasRefreshParameter() {
		return nil
	}
	if clash := w.holderOf(refreshParameter.name); clash != nil {
		return clash.Errorf("%s: its Refresh needs a new parameter %s, and that name is taken; rename that one", j.ID, refreshParameter.name)
	}
	w.declared = append(w.declared, refreshParameter)
	return nil
}

// releaseRefreshParameter lets the parameter go, unless something still uses it.
func (e *editor) releaseRefreshParameter() {
	if e.hasRefreshParameter() {
		e.released = append(e.released, refreshParameter)
	}
}
