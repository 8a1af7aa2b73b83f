package main

import (
	"fmt"
	"slices"

	"github.com/headcount/headcount/pkg/rehearse"
	"github.com/headcount/headcount/pkg/sandbox"
)

type rehearseCommand struct {
	File               string    `arg:"" help:"A YAML or JSON template, wired or not, or - for standard input."`
	ParameterOverrides overrides `placeholder:"KEY=VALUE ..." help:"Parameter values, or file:// and a JSON file of them. Those with no value and no default are made up."`
	Service            []string  `placeholder:"ID" help:"Rehearse only this service: a logical id, or a path like App/Api/Web. May be repeated."`
	Assume             []string  `enum:"fresh-rollback,harmless-stack-tags" placeholder:"CASE" help:"Take the better case of an unknown about AWS: ${enum}."`
}

func (c *rehearseCommand) Run() error {
	source, err := readTemplate(c.File)
	if err != nil {
		return err
	}
	report, err := c.rehearse(source)
	if err != nil {
		return fmt.Errorf("%s: %w", displayName(c.File), err)
	}
	return show(report.String())
}

func (c *rehearseCommand) rehearse(source []byte) (*rehearse.Report, error) {
	parameters, err := c.ParameterOverrides.forTemplate(source)
	if err != nil {
		return nil, err
	}
	options := rehearse.Options{
		Parameters: parameters,
		Services:   c.Service,
		Assumptions: sandbox.Assumptions{
			RollbackUsesFreshAttributes: slices.Contains(c.Assume, "fresh-rollback"),
			StackTagsSpareCount:         slices.Contains(c.Assume, "harmless-stack-tags"),
		},
		Progress: func(done, total int) { progress("Rehearsed %d of %d services", done, total) },
	}
	if c.File != "-" {
		options.TemplatePath = c.File
	}
	return rehearse.Run(source, options)
}
