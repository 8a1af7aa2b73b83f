package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/forecast/checks"
	"github.com/headcount/headcount/pkg/plan"
)

type planCommand struct {
	Stacks             []string  `name:"stack" aliases:"stack-name" sep:"none" placeholder:"NAME" help:"A stack's name or id, or with --app a name, a construct path or a pattern. May be repeated. Also --stack-name."`
	App                string    `placeholder:"DIR" help:"Forecast the stacks of a CDK app, from the folder that cdk synth wrote."`
	Template           string    `aliases:"template-file" placeholder:"FILE" help:"The template to deploy: a file, an S3 URL, or - for standard input. Also --template-file."`
	ParameterOverrides overrides `placeholder:"KEY=VALUE ..." help:"Parameter values, or file:// and a JSON file of them. The others keep their deployed ones."`
	Tags               pairs     `placeholder:"KEY=VALUE ..." help:"All of the stack's tags, or nothing for none. Without this flag they stay, or with --app are the app's."`
	ChangeSet          string    `placeholder:"NAME|ARN" help:"Forecast a change set, in place of a template, parameters and tags. An ARN needs no --stack."`
	reportOptions
	Profile string `placeholder:"NAME" help:"The AWS profile."`
	Region  string `placeholder:"REGION" help:"The AWS region. With --app, that of each stack that has none."`
}

func (c *planCommand) Run() error {
	if err := c.checkIgnored(checks.PlanCodes()); err != nil {
		return err
	}
	if c.App != "" {
		return c.planApp()
	}
	if err := c.checkFlags(); err != nil {
		return err
	}
	region, err := c.region()
	if err != nil {
		return err
	}
	deploy, err := c.deploy()
	if err != nil {
		return err
	}
	return untilInterrupted(func(ctx context.Context) error {
		config, err := loadAWS(ctx, c.Profile, region)
		if err != nil {
			return err
		}
		plans, err := c.forecast(ctx, config, deploy)
		if err != nil {
			return fmt.Errorf("%s: %w", cmp.Or(c.ChangeSet, displayName(c.Template)), err)
		}
		if len(plans) == 1 {
			return c.conclude(&plans[0])
		}
		return c.conclude(plan.Several{Stacks: plans})
	})
}

// stacks returns each stack once. With no --stack it is "", for the one that a change set's ARN names.
func (c *planCommand) stacks() []string {
	if len(c.Stacks) == 0 {
		return []string{""}
	}
	return slices.Compact(slices.Sorted(slices.Values(c.Stacks)))
}

func (c *planCommand) checkFlags() error {
	describesDeploy := c.Template != "" || c.ParameterOverrides.given != nil || c.Tags != nil
	switch {
	case c.ChangeSet == "" && c.Template == "":
		return errors.New("plan needs --template or --change-set, or else --app")
	case c.ChangeSet != "" && describesDeploy:
		return errors.New("a change set has its own template, parameters and tags; leave out --template, --parameter-overrides and --tags")
	case slices.Contains(c.stacks(), "") && !arn.IsARN(c.ChangeSet):
		return errors.New("plan needs --stack, unless --change-set is an ARN")
	}
	return nil
}

// region returns the region that the flags name, or "".
func (c *planCommand) region() (string, error) {
	region := c.Region
	for _, name := range append(c.stacks(), c.ChangeSet) {
		if !arn.IsARN(name) {
			continue
		}
		parsed, err := arn.Parse(name)
		if err != nil {
			return "", err
		}
		if region != "" && region != parsed.Region {
			return "", fmt.Errorf("%s is in %s, but another flag names %s", name, parsed.Region, region)
		}
		region = parsed.Region
	}
	return region, nil
}

// deploy returns all of the deploy but its stack and parameters.
func (c *planCommand) deploy() (plan.Deploy, error) {
	deploy := plan.Deploy{ChangeSet: c.ChangeSet, Tags: c.Tags}
	if c.ChangeSet != "" {
		return deploy, nil
	}
	path := strings.TrimPrefix(c.Template, fileScheme)
	if strings.Contains(path, "://") {
		deploy.TemplateURL = c.Template
		return deploy, nil
	}
	source, err := readTemplate(path)
	if err != nil {
		return plan.Deploy{}, err
	}
	deploy.Template = source
	if path != standardInput {
		deploy.TemplatePath = path
	}
	return deploy, nil
}

// forecast plans the deploy for each stack. If any cannot be planned, there is no verdict.
func (c *planCommand) forecast(ctx context.Context, config aws.Config, deploy plan.Deploy) ([]plan.Plan, error) {
	parameters, err := c.ParameterOverrides.forDeploy(ctx, config, deploy)
	if err != nil {
		return nil, err
	}
	deploy.Parameters = parameters
	c.warnOfUnreadTags()

	stacks := c.stacks()
	plans := make([]plan.Plan, len(stacks))
	err = awsclient.Each(ctx, stacks, func(ctx context.Context, i int, stack string) (err error) {
		own := deploy
		own.Stack = stack
		plans[i], err = plan.Run(ctx, config, own)
		if err != nil && len(stacks) > 1 {
			return fmt.Errorf("for stack %s: %w", stack, err)
		}
		return err
	})
	return plans, err
}

func (c *planCommand) warnOfUnreadTags() {
	if c.Tags != nil {
		return
	}
	for _, file := range c.ParameterOverrides.filesWithTags {
		say("warning: the Tags of %s are not read; if the deploy sets them, pass them with --tags", file)
	}
}
