package rehearse

import (
	"errors"
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/wire"
)

// This file asks what the macro makes of a template as the user wrote it.

// macroRefusal returns why the macro would fail on a template, or nil.
func macroRefusal(t *template.Template) error {
	_, err := t.Through(template.Macro{Invoke: wire.Macro{}.Invoke, RequestID: stackName}, nil)
	return err
}

// checkMacroBeforeLoops finds the failure that the rehearsal would hide, as it expands loops first.
func checkMacroBeforeLoops(t *template.Template) error {
	macro := slices.Index(t.Transforms(), template.HeadcountTransform)
	loops := slices.Index(t.Transforms(), template.LanguageTransform)
	if macro < 0 || macro > loops {
		return nil
	}
	return macroRefusal(t)
}

// refusalOfSetting is macroRefusal for a setting that the user never wrote, so it leaves out the remedy.
func refusalOfSetting(t *template.Template) error {
	_, err := wire.Options{TrustMacro: true}.Add(t.Root.JSON())
	if located, isLocated := errors.AsType[*tree.Error](err); isLocated {
		return errors.New(located.Cause)
	}
	return err
}

// isWired reports whether Headcount looks after the subject as it is written.
func (s *subject) isWired() bool {
	byMacro := s.stack.template.UsesMacro() && s.leftAlone == ""
	return byMacro || len(s.customResources) > 0
}
