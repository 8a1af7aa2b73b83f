package changes

import (
	"slices"

	"github.com/headcount/headcount/pkg/cfn/cdkout"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/ecsconfig"
)

// This file finds the edits that CloudFormation refuses for a reason outside the template.

// RefusedReplacement is a resource that the deploy replaces, or may, while rollback is off.
type RefusedReplacement struct {
	Path      string
	IsCertain bool
}

// RefusedReplacements returns nil unless the deploy is a change set with rollback off.
func (s *Stack) RefusedReplacements() []RefusedReplacement {
	if set := s.App.Stacks[0].incoming.changeSet; set == nil || !set.RollbackIsOff {
		return nil
	}
	var refused []RefusedReplacement
	for _, resource := range s.After.Resources {
		if !s.Deployed.Has(resource.ID) || !s.Keeps(resource.ID) {
			continue
		}
		replacement := template.Difference{Certain: s.listed(resource.ID).Replaced}
		if ecsconfig.Replacing[resource.Type] != nil {
			replacement = s.Change(resource).Replacement
		}
		if replacement.Possible() {
			refused = append(refused, RefusedReplacement{s.Name(resource.ID), replacement.Certain})
		}
	}
	return refused
}

// RefusedExport is an export that the deploy changes or removes, or may, while other stacks import it.
type RefusedExport struct {
	Name      string
	Edit      template.Difference
	Importers []string
	// MayBeFreed says that this very deploy takes the import out of each of them, and may do that first.
	MayBeFreed bool
	Err        error // why the importers are not known
}

// RefusedExports leaves out a nested stack that goes: if that cannot be deleted, the deploy still succeeds.
func (s *Stack) RefusedExports() []RefusedExport {
	if !s.isPlanned() {
		return nil
	}
	var refused []RefusedExport
	for _, output := range s.Before.Root.Get("Outputs").Fields() {
		name := s.EvalBefore(output.Value.Get("Export", "Name")).Text()
		if _, isLive := s.Deployed.Outputs[output.Key]; !isLive || name == "" {
			continue
		}
		export := RefusedExport{Name: name, Edit: s.exportEdit(name, output)}
		// Of other resources, too many attributes are in doubt after a harmless edit.
		mayFollowService := export.Edit.Possible() && slices.ContainsFunc(template.References(output.Value), s.wasService)
		if !export.Edit.Certain && !mayFollowService {
			continue
		}
		s.App.findImporters(&export)
		if len(export.Importers) > 0 || export.Err != nil {
			refused = append(refused, export)
		}
	}
	return refused
}

func (s *Stack) isPlanned() bool { return s.incoming.template != nil && s.Unseen == "" }

func (s *Stack) wasService(logicalID string) bool {
	return s.Deployed.Resources[logicalID].Type == template.ServiceType
}

// exportEdit tells whether a deployed export gets another value, or goes. It may move to another output.
func (s *Stack) exportEdit(name string, deployed tree.Field) template.Difference {
	edit := template.Difference{Certain: true}
	for _, output := range s.After.Root.Get("Outputs").Fields() {
		plannedName := s.EvalAfter(output.Value.Get("Export", "Name"))
		exists := s.After.Exists(&template.Resource{Condition: output.Value.Get("Condition").Text()})
		switch {
		case exists.Text() == "false":
			continue
		case output.Key == "Fn::Transform" || !template.Known(plannedName):
			edit = template.Difference{Doubt: "the name of an export is not known"}
		case plannedName.Text() == name:
			return s.valueEdit(deployed, output.Value.Get("Value"))
		}
	}
	return edit
}

func (s *Stack) valueEdit(deployed tree.Field, written *tree.Node) template.Difference {
	planned := s.EvalAfter(written)
	if template.Known(planned) {
		return template.Difference{Certain: template.Mangle(planned.Text()) != template.Mangle(s.Deployed.Outputs[deployed.Key])}
	}
	return template.Compare(s.EvalBefore(deployed.Value.Get("Value")), planned)
}

func (a *Application) findImporters(export *RefusedExport) {
	importers, err := a.Snapshot.Importers.Get(export.Name)
	export.Err = err
	export.MayBeFreed = true
	dropped := a.droppedImports()
	for _, importer := range importers {
		use := cdkout.Import{Stack: importer, Region: a.Snapshot.Region, Export: export.Name}
		if !slices.Contains(a.earlier.DroppedEarlier, use) {
			export.Importers = append(export.Importers, importer)
			export.MayBeFreed = export.MayBeFreed && slices.Contains(dropped, use)
		}
	}
}

// droppedImports returns the imports that the deploy takes out of the stacks that stay.
func (a *Application) droppedImports() []cdkout.Import {
	var dropped []cdkout.Import
	for _, s := range a.Stacks {
		planned := importsIn(s.After, s.After.Root)
		for _, name := range importsIn(s.Before, s.Before.Root) {
			if s.isPlanned() && !slices.Contains(planned, name) {
				dropped = append(dropped, cdkout.Import{Stack: s.Deployed.Name, Region: a.Snapshot.Region, Export: name})
			}
		}
	}
	return dropped
}

func importsIn(scope *template.Scope, written *tree.Node) []string {
	if name := written.Get("Fn::ImportValue"); name != nil {
		return []string{scope.Eval(name).Text()}
	}
	var names []string
	for _, item := range written.Items() {
		names = append(names, importsIn(scope, item)...)
	}
	for _, field := range written.Fields() {
		names = append(names, importsIn(scope, field.Value)...)
	}
	return names
}
