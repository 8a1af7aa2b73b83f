package main

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/headcount/headcount/pkg/rehearse"
	"github.com/headcount/headcount/pkg/sandbox"
)

// gcPercent suits a rehearsal, which keeps little memory and makes much garbage. Go's default makes it far slower.
const gcPercent = 400

type rehearseCommand struct {
	File               string    `arg:"" help:"A YAML or JSON template, wired or not, or - for standard input. Or the folder that cdk synth wrote."`
	Stacks             []string  `name:"stack" sep:"none" placeholder:"NAME" help:"Of a CDK app, rehearse only this stack: a name, a construct path or a pattern. May be repeated."`
	ParameterOverrides overrides `placeholder:"KEY=VALUE ..." help:"Parameter values, or file:// and a JSON file of them. Those with no value and no default are made up."`
	Service            []string  `placeholder:"ID" help:"Rehearse only this service: a logical id, a path like App/Api/Web, or a construct path. May be repeated."`
	Assume             []string  `enum:"fresh-rollback,harmless-stack-tags" placeholder:"CASE" help:"Take the better case of an unknown about AWS: ${enum}."`
	Tables             bool      `xor:"format" help:"Print each service's table. Without this or --service, several services get one line each."`
	JSON               bool      `xor:"format" help:"Print every result as JSON."`
}

func (c *rehearseCommand) Run() error {
	debug.SetGCPercent(gcPercent)
	if isFolder(c.File) {
		return c.rehearseApp()
	}
	if c.Stacks != nil {
		return fmt.Errorf("--stack chooses from the folder that cdk synth wrote, and %s is no folder", displayName(c.File))
	}
	source, err := readTemplate(c.File)
	if err != nil {
		return err
	}
	report, err := c.rehearse(source)
	if err != nil {
		return fmt.Errorf("%s: %w", displayName(c.File), err)
	}
	return c.show(report)
}

func (c *rehearseCommand) show(report *rehearse.Report) error {
	if c.JSON {
		return showJSON(report)
	}
	if c.Tables || c.Service != nil || len(report.Services) == 1 {
		return show(report.String())
	}
	return show(report.Summary())
}

func (c *rehearseCommand) rehearse(source []byte) (*rehearse.Report, error) {
	parameters, err := c.ParameterOverrides.forTemplate(source)
	if err != nil {
		return nil, err
	}
	options := c.options(parameters)
	if c.File != standardInput {
		options.TemplatePath = c.File
	}
	return rehearse.Run(source, options)
}

func (c *rehearseCommand) rehearseApp() error {
	stacks, err := readApp(c.File, c.Stacks)
	if err != nil {
		return err
	}
	parameters, err := c.ParameterOverrides.forApp(stacks)
	if err != nil {
		return err
	}
	rehearsed, failures := rehearse.RunApp(stacks, c.options(parameters))
	if rehearsed.Stacks == nil {
		return failures
	}
	return errors.Join(c.showApp(rehearsed), failures)
}

func (c *rehearseCommand) showApp(app rehearse.AppReport) error {
	if c.JSON && !app.HasOneStack() {
		return showJSON(app)
	}
	return c.show(app.Joined())
}

func (c *rehearseCommand) options(parameters map[string]string) rehearse.Options {
	return rehearse.Options{
		Parameters: parameters,
		Services:   c.Service,
		Assumptions: sandbox.Assumptions{
			RollbackUsesFreshAttributes: slices.Contains(c.Assume, "fresh-rollback"),
			StackTagsSpareCount:         slices.Contains(c.Assume, "harmless-stack-tags"),
		},
		Progress: func(done, total int) { progress("Rehearsed %d of %d services", done, total) },
	}
}
