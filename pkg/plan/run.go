package plan

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/headcount/headcount/pkg/awsclient/bucket"
	"github.com/headcount/headcount/pkg/forecast/checks"
	"github.com/headcount/headcount/pkg/forecast/snapshot"
)

// stackName matches the names that CloudFormation gives a new stack.
var stackName = regexp.MustCompile(`^[a-zA-Z][-a-zA-Z0-9]{0,127}$`)

// Run reads the stack and its services, and forecasts the deploy.
func Run(ctx context.Context, config aws.Config, deploy Deploy) (Plan, error) {
	reader := snapshot.NewReader(config, bucket.New(config))
	coming, err := deploy.read(ctx, reader)
	if err != nil {
		return Plan{}, err
	}
	snap, err := reader.Read(ctx, coming.Stack)
	if err != nil {
		return Plan{}, err
	}
	exists := snap.Root.ID != ""
	if !exists && !stackName.MatchString(coming.Stack) {
		return Plan{}, fmt.Errorf("there is no stack %q, and a new one's name must be a letter and up to 127 letters, digits or hyphens; give each stack its own --stack", coming.Stack)
	}
	if exists && strings.HasSuffix(snap.Root.Status, "_IN_PROGRESS") {
		return Plan{}, fmt.Errorf("stack %s is in %s; plan again when it is at rest", snap.Root.Name, snap.Root.Status)
	}

	var result checks.Result
	err = reader.Settle(ctx, snap, func() (err error) {
		result, err = checks.Plan(snap, coming)
		return err
	})
	if err != nil {
		return Plan{}, err
	}
	return Plan{
		Stack:    cmp.Or(snap.Root.Name, coming.Stack),
		Region:   snap.Region,
		Services: servicesOf(result),
		Findings: result.Findings.Of(nil),
		NewStack: !exists,
	}, nil
}

func servicesOf(result checks.Result) []Service {
	planned := []Service{}
	for _, s := range result.Services {
		planned = append(planned, Service{
			LogicalID:     s.LogicalID,
			NestedStack:   s.Stack.Path,
			Action:        s.Action,
			LiveCount:     s.LiveCount,
			CountAfter:    s.CountAfter,
			Reason:        s.Reason,
			Findings:      result.Findings.Of(s),
			ConstructPath: s.Construct,
		})
	}
	return planned
}
