package main

// This file holds what --help says beyond the flags. An indented paragraph is printed as it stands.

func (*planCommand) Help() string {
	return `plan exits with 2 on an error that the template does not accept: the deploy will or may leave fewer tasks serving or stop
a service from scaling out, or cannot succeed, or could not be judged. A lower maximum passes while it holds the live count.
plan exits with 1 if it could not run.
Several stacks each get the same template, parameters and tags, or their own change set of that name, and share one verdict.

The action is create, none, update, replace, delete or unknown. It is maybe-replace where AWS does not
document the result. AFTER includes what a handoff and a scalable target do.

--parameter-overrides takes any number of these, and the last value for a key wins:

	Image=shop:2
	ParameterKey=Image,ParameterValue=shop:2
	ParameterKey=Image,UsePreviousValue=true
	file://prod.json

The file holds a list of either form, or CodePipeline's {"Parameters": {...}}. Parameters that you leave out keep
their deployed values. update-stack gives them their defaults instead, so if you use it, pass them all.

A nested stack's template comes from its change set, a path relative to its parent, the CDK's assets, or S3. In a change
set, an imported service keeps its count, and so does one whose count a drift-aware change set leaves to AWS.

--app plans each stack in its own region, with the outputs that the stacks before it will change. Those that --stack leaves
out count as unchanged. A stack with no service and no finding is not shown. plan assumes none of the CDK's roles,
so plan each account with its own --profile.

--json prints this, or {"stacks": [...]} for several stacks. A count that is not known is null.

	stack, region
	services: logicalId, nestedStack, constructPath, action, reason,
	          liveCount, countAfter, findings
	findings: code, severity, message, accepted, summary`
}

func (*auditCommand) Help() string {
	return `audit exits with 2 on an error that no template accepts, and with 1 if it could not run.

WIRING is where the count comes from: fixed in the template, left-out of it, or Headcount's attribute or handoff.
RANGE is the live scalable target's. AFTER is the count after a deploy of the deployed template that changes the
task definition, or the tags where CodeDeploy or an external controller releases the service.
REPLACED is the count that a replacement of the service would start at. DAEMON services are left out.

audit lists the services, and asks CloudFormation for the stack of each. With --stack it lists each stack's resources
instead. Only that finds a stack whose every service was deleted by hand, so --stack '*' is slower and more thorough.
An account that two profiles share counts once.

--json prints this. A count that is not known is null, and otherServices are those in no stack that was read.

	services: account, region, stack, logicalId, nestedStack, constructPath,
	          wiring, minCapacity, maxCapacity, liveCount, countAfter,
	          replacementCount, findings
	findings: code, severity, message, accepted, summary, account, region, stack
	regions:  account, region, provider, gate, otherServices`
}

func (*rehearseCommand) Help() string {
	return `A nested stack's template comes from a path relative to its parent, or from the CDK's assets. For an S3 URL it is the
one file under the root's folder that the URL ends in, such as services/web.yaml for s3://bucket/v2/services/web.yaml.
A template on standard input has no folder, so its nested stacks cannot be read.

Each stack of a CDK app is rehearsed alone, so a scalable target in another stack is not seen. If a stack cannot be
read, the others are still shown, and the exit status is 1. A service with no target is scaled to 20, or twice its count.
The only macros that a template may use are Headcount, SAM, AWS::LanguageExtensions and AWS::SecretsManager.

--assume fresh-rollback assumes that a rollback uses the attribute that was just answered, and
--assume harmless-stack-tags that a change of stack tags does not resend the count.

--json prints this, or {"stacks": [...], "conclusion": [...]} for several stacks. The verdict is loses, shrinks, dips,
fails, cannot-tell, no-room, keeps or not-scaled. A step that failed or was not taken has null for its counts.

	stack, skipped, conclusion
	services: logicalId, nestedStack, constructPath, scaling, verdict, atRisk,
	          guesses, notes, results
	results:  step, wiring, count, lowest, lost, dipSeconds, asked, problem`
}

func (*wireCommand) Help() string {
	return `A scalable target belongs to the service that its ResourceId refers to, or names as its ServiceName is written. Its range
is copied, unless that depends on the service. The target comes to depend on the service's handoff, which for a conditional
target may get a condition, <Service>IsAutoscaled. An attribute gets its Refresh from a new parameter, HeadcountRefresh.

A later run keeps each resource's kind and the values that it states, and adds those that it lacks. A DesiredCount that you
write on a wired service is an edit of its initial count, where OnCountEdit applies one. Warnings name what may be unprotected.

--wiring and --on-replacement also change a service that is wired already, and replace the template's defaults. A service's
own Metadata.Headcount wins over them, a default Wiring of None stays, and a service that may start at 0 is given no handoff.

In a folder, wire reads the templates among .yaml, .yml, .json, .template, .cfn and .txt files, and skips node_modules, hidden
folders and links to folders. There, and with --check, a template that has the macro stays unchanged, and fails only if the macro would.

Input is UTF-8. A file keeps its comments, layout, owner, mode and links. If one template is broken, none is written. wire refuses
an edit through a YAML anchor or beside a repeated key, and one that passes CloudFormation's limits: 500 resources,
200 parameters, 60 dynamic references and 1 MB.`
}

func (*unwireCommand) Help() string {
	return `unwire removes the macro and what wiring added, and leaves DesiredCount out, so that the next deploy keeps the live count.
Metadata.Headcount stays, and so does the count for a target that is off. It refuses to remove the macro if Fn::ForEach or
Fn::Transform may hide a service or a target.`
}
