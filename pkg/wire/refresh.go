package wire

import (
	"cmp"
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/schema"
)

// An attribute wakes on every deploy if its Refresh is always new. The macro puts its request
// id there. wire puts a parameter there, whose value the provider renews.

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
	refresh := properties.Get("Refresh")
	asked := cmp.Or(j.settings.Get("Refresh").Text(), w.defaults.Get("Refresh").Text(), everyDeploy)
	switch {
	case w.isMacro():
		refresh = w.macroRefresh(refresh, asked)
	case asked == everyDeploy:
		if err := w.declareRefreshParameter(j); err != nil {
			return nil, err
		}
		if !refersTo(refresh, refreshParameter.name) {
			refresh = beside(refresh, refreshValue)
		}
	case w.hasRefreshParameter():
		refresh = withoutRefreshValue(refresh)
	}
	return withBefore(properties, tree.Field{Key: "Refresh", Value: refresh}, "Service"), nil
}

// macroRefresh keeps a Refresh that is an expression, since a parameter can change without the macro running.
func (w *wirer) macroRefresh(written *tree.Node, asked string) *tree.Node {
	if asked == onChange {
		return written
	}
	if written.Kind() != tree.Map {
		return tree.String(w.requestID)
	}
	return beside(written, tree.String(w.requestID))
}

// beside joins a value to the user's own Refresh, if there is one.
func beside(own, value *tree.Node) *tree.Node {
	if orNil(own) == nil {
		return value
	}
	return tree.Pair("Fn::Join", tree.NewList(tree.String(" "), tree.NewList(own, value)))
}

// withoutRefreshValue undoes beside.
func withoutRefreshValue(refresh *tree.Node) *tree.Node {
	if tree.Equal(refresh, refreshValue) {
		return nil
	}
	own := refresh.Get("Fn::Join").Item(1).Item(0)
	if tree.Equal(refresh, beside(own, refreshValue)) {
		return own
	}
	return refresh
}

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

// tidyRefreshParameter lets the parameter go, if the service's custom resource was the last to use it.
// The macro removes no parameter, since the deploy may have given it a value.
func (w *wirer) tidyRefreshParameter(j *job) {
	if !w.isMacro() && refersTo(j.kept("Refresh"), refreshParameter.name) {
		w.releaseRefreshParameter()
	}
}

func (e *editor) releaseRefreshParameter() {
	if e.hasRefreshParameter() && !slices.Contains(e.released, refreshParameter) {
		e.released = append(e.released, refreshParameter)
	}
}
