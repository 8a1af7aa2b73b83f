package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/config"
	"golang.org/x/term"

	"github.com/headcount/headcount/pkg/plan"
)

type planCommand struct {
	Stack              string   `required:"" placeholder:"NAME" help:"The stack's name or id. It need not exist yet."`
	Template           string   `required:"" placeholder:"FILE" help:"The template to deploy, or - for standard input."`
	ParameterOverrides pairs    `placeholder:"KEY=VALUE ..." help:"Parameter values. The others keep their deployed ones."`
	Tags               pairs    `placeholder:"KEY=VALUE ..." help:"All of the stack's tags. Without this they stay."`
	Ignore             []string `placeholder:"CODE" help:"Silence a finding. May be repeated."`
	JSON               bool     `help:"Print JSON rather than a table."`
	Profile            string   `help:"The AWS profile."`
	Region             string   `help:"The AWS region."`
}

func (c *planCommand) Run() error {
	for _, code := range c.Ignore {
		if !slices.Contains(plan.Codes(), code) {
			return fmt.Errorf("--ignore: no finding is called %s; the codes are %s", code, strings.Join(plan.Codes(), ", "))
		}
	}
	source, err := readTemplate(c.Template)
	if err != nil {
		return err
	}
	ctx := context.Background()
	awsConfig, err := config.LoadDefaultConfig(ctx, config.WithSharedConfigProfile(c.Profile), config.WithRegion(c.Region))
	if err != nil {
		return err
	}
	if awsConfig.Region == "" {
		return errors.New("no AWS region is set; pass --region, or set AWS_REGION")
	}
	forecast, err := plan.Run(ctx, awsConfig, plan.Deploy{Stack: c.Stack, Template: source, Parameters: c.ParameterOverrides, Tags: c.Tags})
	if err != nil {
		return fmt.Errorf("%s: %w", displayName(c.Template), err)
	}
	forecast.Ignore(c.Ignore...)
	if c.JSON {
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(forecast)
	} else {
		err = show(planTable(forecast, term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("NO_COLOR") == ""))
	}
	if err == nil && forecast.Serious() {
		return errAttention
	}
	return err
}
