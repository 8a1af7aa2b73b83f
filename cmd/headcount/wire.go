package main

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"github.com/headcount/headcount/pkg/wire"
)

type (
	wireCommand   struct{ editOptions }
	unwireCommand struct{ editOptions }
)

func (c *wireCommand) Run() error   { return c.edit(wire.Add) }
func (c *unwireCommand) Run() error { return c.edit(wire.Remove) }

type editOptions struct {
	Files []string `arg:"" name:"file" default:"-" help:"YAML or JSON templates. Without one, or with -, standard input."`
	Write bool     `short:"w" xor:"write" help:"Rewrite each file rather than print it."`
	Diff  bool     `help:"Print a unified diff rather than the template."`
	Check bool     `xor:"write" help:"Change nothing, and exit with 2 if anything would change."`
}

func (o *editOptions) edit(change func([]byte) (wire.Result, error)) error {
	switch {
	case o.Write && slices.Contains(o.Files, standardInput):
		return errors.New("-w needs a file, and cannot rewrite standard input")
	case len(o.Files) > 1 && o.prints():
		return errors.New("several files need -w, --diff or --check")
	}
	// Work all of them out first, so that one bad file leaves every file as it was.
	sources, results := make([][]byte, len(o.Files)), make([]wire.Result, len(o.Files))
	for i, path := range o.Files {
		var err error
		if sources[i], err = readTemplate(path); err != nil {
			return err
		}
		if results[i], err = change(sources[i]); err != nil {
			return fmt.Errorf("%s: %w", displayName(path), err)
		}
	}
	var verdict error
	for i, path := range o.Files {
		if err := o.deliver(path, sources[i], results[i]); err != nil {
			return err
		}
		if o.Check && !bytes.Equal(sources[i], results[i].Text) {
			say("%s: would change; run the command with -w", displayName(path))
			verdict = errAttention
		}
	}
	return verdict
}

func (o *editOptions) prints() bool { return !o.Write && !o.Diff && !o.Check }

func (o *editOptions) deliver(path string, source []byte, result wire.Result) error {
	if o.Write && !bytes.Equal(source, result.Text) {
		if err := replaceFile(path, result.Text); err != nil {
			return fmt.Errorf("%s is unchanged: %w", path, err)
		}
	}
	for _, note := range result.Notes {
		say("%s: %s: %s", displayName(path), note.Service, note.Message)
	}
	if result.Notes == nil {
		say("%s: it has no ECS service", displayName(path))
	}
	switch {
	case o.Diff:
		return showVerbatim(udiff.Unified(path, path, string(source), string(result.Text)))
	case o.prints():
		return showVerbatim(string(result.Text))
	}
	return nil
}
