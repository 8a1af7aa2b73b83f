package main

import (
	"context"
	"errors"

	"github.com/headcount/headcount/pkg/forecast/checks"
	"github.com/headcount/headcount/pkg/plan"
)

// planApp is plan --app.
func (c *planCommand) planApp() error {
	if c.Template != "" || c.ChangeSet != "" {
		return errors.New("a cloud assembly has its own templates; leave out --template and --change-set")
	}
	if err := c.checkIgnored(checks.PlanCodes()); err != nil {
		return err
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
	return untilInterrupted(func(ctx context.Context) error {
		config, err := loadAWSForAnyRegion(ctx, string(c.Profile), c.Region)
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
		return c.concludeStack(plans[0])
	}
	if c.Stacks == nil {
		plans = plan.WithoutIdle(plans)
	}
	for i := range plans {
		plans[i].Ignore(c.Ignore...)
	}
	several := plan.Several{Stacks: plans}
	return conclude(c.reportOptions, several, several.Table())
}
