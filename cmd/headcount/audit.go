package main

import (
	"context"
	"fmt"

	"github.com/headcount/headcount/pkg/audit"
	"github.com/headcount/headcount/pkg/awsclient/identity"
	"github.com/headcount/headcount/pkg/forecast/checks"
)

type auditCommand struct {
	Region  []string `placeholder:"REGION" help:"A region to audit. May be repeated. The default is that of each profile."`
	Stack   []string `placeholder:"PATTERN" sep:"none" help:"Only the root stacks whose names match, as in 'prod-*'. May be repeated."`
	Profile []string `placeholder:"NAME" sep:"none" help:"An AWS profile. May be repeated, to audit several accounts at once."`
	reportOptions
}

func (c *auditCommand) Run() error {
	if err := c.checkIgnored(checks.AuditCodes()); err != nil {
		return err
	}
	return untilInterrupted(func(ctx context.Context) error {
		profiles, err := c.profiles(ctx)
		if err != nil {
			return err
		}
		options := audit.Options{
			Regions:  c.Region,
			Stacks:   c.Stack,
			Progress: func(text string) { progress("%s", text) },
		}
		result, err := audit.Run(ctx, profiles, options)
		if err != nil {
			return err
		}
		return c.conclude(&result)
	})
}

// profiles returns at least one. Among several, one with bad credentials is left for the audit to name.
func (c *auditCommand) profiles(ctx context.Context) ([]identity.Profile, error) {
	names := c.Profile
	if len(names) == 0 {
		names = []string{""}
	}
	firstRegion := ""
	if len(c.Region) > 0 {
		firstRegion = c.Region[0]
	}
	var profiles []identity.Profile
	for _, name := range names {
		config, err := loadAWS(ctx, name, firstRegion)
		if err != nil && len(names) > 1 {
			return nil, fmt.Errorf("profile %s: %w", name, err)
		}
		if err != nil {
			return nil, err
		}
		profiles = append(profiles, identity.Profile{Name: name, Config: config})
	}
	if len(profiles) == 1 {
		if err := checkCredentials(ctx, profiles[0].Config); err != nil {
			return nil, err
		}
	}
	identity.Resolve(ctx, profiles)
	return profiles, nil
}
