package checks

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/headcount/headcount/pkg/forecast/services"
	"github.com/headcount/headcount/pkg/schema"
)

// This file holds the findings about a stack as a whole.

func unseenStack(f *services.Forecast, stack *services.Stack) notes {
	cause := stack.Unseen
	if err := cmp.Or(stack.Deployed.Err, stack.Err); err != nil {
		cause = err.Error()
	}
	isRoot := stack.Path == ""
	switch {
	case cause == "" || stack.ReportedAbove:
		return nil
	case isRoot && (len(f.Services) > 0 || stack.MayHoldTasks):
		return nil // each service and target says so itself
	case isRoot:
		return say("the template was not examined: %s", cause).advise(changeSetRemedy).mild()
	case stack.Err != nil || stack.MayHoldTasks:
		return say("the nested stack %s holds or may hold a running service, and was not examined: %s", stack.Path, cause)
	}
	return say("the nested stack %s was not examined: %s; it holds no running service now", stack.Path, cause).mild()
}

func otherCopy(_ *services.Forecast, stack *services.Stack) notes {
	if stack.OtherCopy == "" {
		return nil
	}
	return say("the nested stack %s was planned from its template in S3, and the file %s, which differs, was not examined", stack.Path, stack.OtherCopy).
		advise("if the deploy is to use that file, upload it and plan again").mild()
}

func hiddenTargets(f *services.Forecast, stack *services.Stack) notes {
	var found notes
	for _, old := range stack.HiddenTargets {
		isReportedWithService := slices.ContainsFunc(f.Services, func(s *services.Service) bool {
			return s.RunsAt(old.Address) && s.IsRunning() && s.Planned.Doubt != ""
		})
		if !isReportedWithService && !stack.IsUnseenChild() {
			found = append(found, say("%s scales service %s, and its new range is not known: %s", old.Path, old.Address.Name, old.Doubt)...)
		}
	}
	return found.advise(changeSetRemedy)
}

func refused(_ *services.Forecast, stack *services.Stack) notes {
	if stack.Refusal == nil {
		return nil
	}
	return say("CloudFormation will refuse the nested stack %s: %v", stack.Path, stack.Refusal)
}

func badValues(_ *services.Forecast, stack *services.Stack) notes {
	var found notes
	for _, missing := range stack.MissingValues {
		found = append(found, say("parameter %s names %s, which Parameter Store does not hold", stack.Name(missing.Parameter), missing.Name).advise(howToCreate(missing.Name))...)
	}
	return found
}

// cdkBootstrapVersion matches the value that every template of the CDK reads, and gives its qualifier.
var cdkBootstrapVersion = regexp.MustCompile(`^/cdk-bootstrap/([\w-]+)/version$`)

const cdkDefaultQualifier = "hnb659fds"

// howToCreate is the remedy for a name that Parameter Store lacks.
func howToCreate(name string) string {
	bootstrap := cdkBootstrapVersion.FindStringSubmatch(name)
	switch {
	case name == schema.RefreshParameter:
		return "install or upgrade the provider, which creates it"
	case bootstrap == nil:
		return "create it, or give the parameter another name"
	case bootstrap[1] == cdkDefaultQualifier:
		return "run cdk bootstrap for this account and region"
	}
	return "run cdk bootstrap --qualifier " + bootstrap[1] + " for this account and region"
}

func newStack(f *services.Forecast, stack *services.Stack) notes {
	switch {
	case stack.Path != "" || stack.Deployed.ID != "" || len(stack.Deployed.Resources) > 0: // those that it imports
		return nil
	case stack.Deployed.Status == "ROLLBACK_COMPLETE":
		return say("the stack's creation failed, so it holds nothing").advise("delete it before you deploy")
	}
	return say("the stack does not exist in %s, so nothing that runs was checked", f.Region).advise("if it should, check its name, the region and the profile")
}

func stuck(_ *services.Forecast, stack *services.Stack) notes {
	deployed := stack.Deployed
	switch deployed.Status {
	case "UPDATE_ROLLBACK_FAILED":
		return say("stack %s is in %s", deployed.Name, deployed.Status).advise("finish its rollback with aws cloudformation continue-update-rollback")
	case "ROLLBACK_FAILED", "DELETE_FAILED":
		return say("stack %s is in %s, and cannot be updated", deployed.Name, deployed.Status).advise("delete it")
	}
	return nil
}

func missingMacro(f *services.Forecast, stack *services.Stack) notes {
	if !stack.LacksMacro {
		return nil
	}
	return say("the template has Transform: Headcount, but %s", schema.NoProvider(f.Region))
}

// outdatedProvider covers a deploy that the provider takes part in.
func outdatedProvider(f *services.Forecast) notes {
	if f.ProviderFault == nil {
		return nil
	}
	return say("what Headcount will do in this deploy is not known: %v", f.ProviderFault)
}
