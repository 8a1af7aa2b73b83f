package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/headcount/headcount/pkg/cfn/cdkout"
	"github.com/headcount/headcount/pkg/report"
	"github.com/headcount/headcount/pkg/wire"
)

type editOptions struct {
	Files []string `arg:"" name:"file" default:"-" help:"YAML or JSON templates, or folders to search for them. Without one, or with -, standard input."`
	Write bool     `short:"w" xor:"write" help:"Rewrite each file rather than print it."`
	Diff  bool     `help:"Print a unified diff rather than the template."`
	Check bool     `xor:"write" help:"Change nothing, and exit with 2 if anything would change."`
}

type wireCommand struct {
	editOptions
	Wiring        string   `placeholder:"handoff|attribute" help:"The wiring of each service that states none. Without it, a new one gets the handoff, unless it may start at 0."`
	OnReplacement string   `placeholder:"live|minimum|initial" help:"The count of a replacement, for each service that states none. Without it, live."`
	Services      []string `name:"service" placeholder:"ID" help:"Wire this service though no scalable target in its template points at it. May be repeated."`
	Strict        bool     `help:"With --check, exit with 2 on a warning too."`
}

var (
	wiringSettings      = map[string]string{"": "", "attribute": "Attribute", "handoff": "Handoff"}
	replacementSettings = map[string]string{"": "", "live": "Live", "minimum": "Minimum", "initial": "Initial"}
)

func (c *wireCommand) Run() error {
	wiring, known := wiringSettings[strings.ToLower(c.Wiring)]
	if !known {
		return fmt.Errorf("--wiring must be attribute or handoff; it is %q", c.Wiring)
	}
	onReplacement, known := replacementSettings[strings.ToLower(c.OnReplacement)]
	if !known {
		return fmt.Errorf("--on-replacement must be live, minimum or initial; it is %q", c.OnReplacement)
	}
	if c.Strict && !c.Check {
		return errors.New("--strict needs --check")
	}
	work, err := c.prepare(wire.Recognize, func(file input, source []byte) (wire.Result, error) {
		options := wire.Options{
			Wiring:        wiring,
			OnReplacement: onReplacement,
			Services:      c.Services,
			TrustMacro:    c.Check || file.inFolder,
			Check:         c.Check,
		}
		return options.Add(source)
	})
	if err != nil {
		return err
	}
	for _, id := range c.Services {
		if work.faults == nil && !work.speaksOf(id) {
			return fmt.Errorf("--service %s: no template has an ECS service with that logical id", id)
		}
	}
	if err := c.finish(work, "call Headcount.protect(app) in the CDK app instead"); err != nil {
		return err
	}
	if c.Strict && work.warnings() > 0 {
		return errAttention
	}
	return nil
}

type unwireCommand struct{ editOptions }

func (c *unwireCommand) Run() error {
	work, err := c.prepare(recognizeWired, func(_ input, source []byte) (wire.Result, error) { return wire.Remove(source) })
	if err != nil {
		return err
	}
	return c.finish(work, "call Headcount.release(app) in the CDK app instead, in place of Headcount.protect or the transform")
}

// recognizeWired warns only of a file that unwire cannot edit and that may use Headcount.
func recognizeWired(source []byte) (isTemplate bool, warning string) {
	isTemplate, _ = wire.Recognize(source)
	if isTemplate || !usesHeadcount.Match(source) {
		return isTemplate, ""
	}
	return false, "it uses Headcount, and is no plain template; take the count out of each autoscaled service, and remove Headcount by hand"
}

var usesHeadcount = regexp.MustCompile(`Transform["']?:[\s\w"':,.\[-]*?\bHeadcount\b|Type["']?:\s*["']?Custom::DesiredCount`)

// recognizer tells the templates in a folder from its other files.
type recognizer func(source []byte) (isTemplate bool, warning string)

// batch is all that a run would do. It is worked out first, so that one bad file leaves
// every file as it was.
type batch struct {
	edits      []edit
	faults     []error
	searched   bool // a folder was given
	passedOver int  // files that are no templates, and got a warning
}

// edit is one template, and what it becomes.
type edit struct {
	input
	wire.Result
	source []byte
}

func (e edit) changes() bool { return !bytes.Equal(e.source, e.Text) }

func (b batch) speaksOf(service string) bool {
	isAbout := func(note wire.Note) bool { return note.Service == service }
	return slices.ContainsFunc(b.edits, func(e edit) bool { return slices.ContainsFunc(e.Notes, isAbout) })
}

func (b batch) warnings() int {
	count := b.passedOver
	for _, e := range b.edits {
		for _, note := range e.Notes {
			if note.Warning {
				count++
			}
		}
	}
	return count
}

func (o *editOptions) prints() bool { return !o.Write && !o.Diff && !o.Check }

func (o *editOptions) prepare(recognize recognizer, change func(file input, source []byte) (wire.Result, error)) (batch, error) {
	work := batch{searched: slices.ContainsFunc(o.Files, isFolder)}
	switch {
	case o.Write && slices.Contains(o.Files, standardInput):
		return batch{}, errors.New("-w needs a file, and cannot rewrite standard input")
	case o.prints() && len(o.Files) > 1:
		return batch{}, errors.New("several files need -w, --diff or --check")
	case o.prints() && work.searched:
		return batch{}, errors.New("a folder needs -w, --diff or --check")
	}
	files, err := listInputs(o.Files)
	if err != nil {
		return batch{}, err
	}
	for _, file := range files {
		source, err := readTemplate(file.path)
		if err != nil {
			work.faults = append(work.faults, err)
			continue
		}
		if file.inFolder {
			isTemplate, warning := recognize(source)
			work.warnOfFile(file, warning)
			if !isTemplate {
				continue
			}
		}
		result, err := change(file, source)
		if err != nil {
			work.faults = append(work.faults, fmt.Errorf("%s: %w", file.name(), err))
			continue
		}
		work.edits = append(work.edits, edit{input: file, Result: result, source: source})
	}
	return work, nil
}

func (b *batch) warnOfFile(file input, warning string) {
	if warning != "" {
		b.passedOver++
		say("%s: passed over: %s", file.name(), warning)
	}
}

// finish does the work. cdkRemedy says how a CDK app gets the same result.
func (o *editOptions) finish(work batch, cdkRemedy string) error {
	if work.faults != nil && !o.Check {
		return errors.Join(work.faults...)
	}
	changed := 0
	for _, e := range work.edits {
		if err := o.deliver(e, cdkRemedy); err != nil {
			return err
		}
		if e.changes() {
			changed++
		}
	}
	if work.faults != nil {
		return errors.Join(work.faults...)
	}
	if work.searched {
		o.sumUp(work, changed)
	}
	if o.Check && changed > 0 {
		return errAttention
	}
	return nil
}

func (o *editOptions) deliver(e edit, cdkRemedy string) error {
	if o.Write && e.changes() {
		// Ctrl-C waits for the file in hand, and so leaves no draft behind.
		err := untilInterrupted(func(context.Context) error { return replaceFile(e.path, e.source, e.Text) })
		if err != nil {
			return err
		}
	}
	sayNotes(e)
	if e.changes() && e.path != standardInput && cdkout.Holds(e.path) {
		say("%s: warning: it is in a cloud assembly, so the next cdk synth will overwrite it; %s", e.name(), cdkRemedy)
	}
	if o.Check && e.changes() {
		say("%s: would change; run the command with -w in place of --check", e.name())
	}
	switch {
	case o.Diff:
		return showVerbatim(udiff.Unified(e.path, e.path, string(e.source), string(e.Text)))
	case o.prints():
		return showVerbatim(string(e.Text))
	}
	return nil
}

// sayNotes keeps to the warnings for a template of a folder that stays as it is.
func sayNotes(e edit) {
	isQuiet := e.inFolder && !e.changes()
	for _, note := range e.Notes {
		if note.Warning || !isQuiet {
			say("%s: %s", e.name(), report.OneLine(note.Service+": "+note.Message))
		}
	}
	if e.Notes == nil && !isQuiet {
		say("%s: it has no ECS service", e.name())
	}
}

func (o *editOptions) sumUp(work batch, changed int) {
	verb := "would change"
	if o.Write {
		verb = "changed"
	}
	summary := fmt.Sprintf("templates: %d read, %d %s", len(work.edits), changed, verb)
	if warnings := work.warnings(); warnings > 0 {
		summary += fmt.Sprintf("; warnings above: %d", warnings)
	}
	say("%s", summary)
}
