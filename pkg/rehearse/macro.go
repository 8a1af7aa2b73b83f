package rehearse

import (
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/wire"
)

// This file asks what the macro makes of a template as the user wrote it.

func usesMacro(t *template.Template) bool {
	return slices.Contains(t.Transforms(), template.HeadcountTransform)
}

// macroRefusal returns why the macro would fail on a template, or nil.
func macroRefusal(t *template.Template) error {
	_, err := t.Through(wire.Macro{}.Invoke, stackName)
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

// whyLeftAlone returns why the macro, given no new setting, would not wire the subject, or "".
func whyLeftAlone(written bundle, s *subject) string {
	result, err := wire.Add(written.get(s.stack).JSON())
	if err != nil {
		return "" // the columns show it
	}
	for _, note := range result.Notes {
		reason, isLeftAlone := strings.CutPrefix(note.Message, "left alone: ")
		if note.Service == s.id && isLeftAlone {
			return withoutRemedy(reason)
		}
	}
	return ""
}

// withoutRemedy drops what one of wire's messages tells the user to do.
func withoutRemedy(message string) string {
	cause, _, _ := strings.Cut(message, "; ")
	return cause
}

// isWired reports whether Headcount looks after the subject as it is written.
func (s *subject) isWired() bool {
	byMacro := usesMacro(s.stack.template) && s.leftAlone == ""
	return byMacro || len(s.helpers) > 0
}
