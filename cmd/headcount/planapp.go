package main

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/headcount/headcount/pkg/cfn/cdkout"
	"github.com/headcount/headcount/pkg/plan"
)

// planApp is plan --app.
func (c *planCommand) planApp() error {
	if c.Template != "" || c.ChangeSet != "" {
		return errors.New("a cloud assembly has its own templates; leave out --template and --change-set")
	}
	stacks, err := readApp(c.App, c.Stacks)
	if err != nil {
		return err
	}
	parameters, err := c.ParameterOverrides.forApp(stacks)
	if err != nil {
		return err
	}
	c.warnOfUnreadTags()
	c.warnOfUnusedRegion(stacks)
	return untilInterrupted(func(ctx context.Context) error {
		config, err := loadAWSForAnyRegion(ctx, c.Profile, c.Region)
		if err != nil {
			return err
		}
		if err := checkCredentials(ctx, config); err != nil {
			return err
		}
		plans := plan.RunApp(ctx, config, plan.App{Stacks: stacks, Parameters: parameters, Tags: c.Tags})
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return c.concludeApp(plans)
	})
}

// concludeApp takes the output's form from how many stacks were chosen, and not from what AWS holds.
func (c *planCommand) concludeApp(plans []plan.Plan) error {
	if len(plans) == 1 {
		return c.conclude(&plans[0])
	}
	if c.Stacks == nil {
		plans = plan.WithoutIdle(plans)
	}
	return c.conclude(plan.Several{Stacks: plans})
}

// warnOfUnusedRegion is for someone who takes --region to choose among the stacks, or to move them.
func (c *planCommand) warnOfUnusedRegion(stacks []*cdkout.Stack) {
	isInRegion := func(stack *cdkout.Stack) bool { return cmp.Or(stack.Region, c.Region) == c.Region }
	if c.Region != "" && !slices.ContainsFunc(stacks, isInRegion) {
		say("warning: --region %s is not used, since the app gives each stack another", c.Region)
	}
}
