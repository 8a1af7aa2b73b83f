package rehearse

import (
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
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
