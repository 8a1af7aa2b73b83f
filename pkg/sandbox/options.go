package sandbox

import (
	"cmp"
	"time"
)

// Where a sandbox is, unless its Options say otherwise.
const (
	DefaultAccountID = "123456789012"
	DefaultRegion    = "us-east-1"
)

// Assumptions are the unknowns about AWS. The zero value is the worse case of each.
type Assumptions struct {
	// RollbackUsesFreshAttributes makes a rollback resolve Fn::GetAtt again, rather than
	// restore the properties that it stored.
	RollbackUsesFreshAttributes bool
	// RollbackRestoresAttributes makes a custom resource forget what it answered in a
	// rollback, rather than pass that to the next deploy.
	RollbackRestoresAttributes bool
	// StackTagsSpareCount makes a change of stack tags leave a service's count alone.
	StackTagsSpareCount bool
	// CountUpdateSparesService makes an update of the count alone send nothing else, rather
	// than undo an outside release, and fail on a CODE_DEPLOY service.
	CountUpdateSparesService bool
	// DoubtfulEditsStayInPlace makes a respelled name, an added default and an added or
	// removed LaunchType update a service, rather than replace it.
	DoubtfulEditsStayInPlace bool
}

// Options configures a Sandbox. The zero value is an account that is quick, consistent and idle.
type Options struct {
	Assumptions
	// WallClock makes the model wait in real time, as a test under testing/synctest wants.
	// Otherwise time jumps ahead, and runs are repeatable as long as one goroutine drives them.
	WallClock bool
	// AccountID and Region are those of ARNs, pseudo parameters and Config.
	AccountID, Region string
	// PageSize is the length of a page of results. The default is 100.
	PageSize int
	// ShortARNs gives services the ARNs of before 2021, which name no cluster.
	ShortARNs bool
	// MigratedARNs, beside ShortARNs, makes ECS report the long ARN, while stacks keep the short one.
	MigratedARNs bool
	// MakeUpCounts gives a number to a count or a capacity that an expression takes from outside
	// the model, such as from another custom resource. Otherwise that resource fails.
	MakeUpCounts bool
	// DuplicateDelivery invokes the provider twice for each request.
	DuplicateDelivery bool
	// TaskLimit, if set, is the most tasks that any one service gets running.
	TaskLimit int
	// Room, if set, is the most tasks that all services together get running. The older service is served first.
	Room int
	// HealthyLimit, if set, is the most of a service's tasks that pass their health checks. None does in a
	// service that is created with a container whose health check is "exit 1".
	HealthyLimit int
	// TaskStartup is how long a task takes to be running. The default is 10 s.
	TaskStartup time.Duration
	// TaskWarmUp is how long it then takes to be healthy.
	TaskWarmUp time.Duration
	// LiftDelay is the time between a new target's read of the count and its write, which moves the
	// count into range whatever has been written since.
	LiftDelay time.Duration

	// CloudFormationRate, if set, is how many calls a second CloudFormation takes from the whole
	// account, and also its burst. It throttles the rest.
	CloudFormationRate int
	// LambdaConcurrency, if set, is how many invocations of the provider run at once. The rest
	// queue, and their ServiceTimeout runs meanwhile.
	LambdaConcurrency int
	// StaleReads is how long after each write to a service DescribeServices flips between the
	// state before that write and the new one, starting with the old. The state before a
	// service's creation is MISSING, and UpdateService may not find the service either.
	StaleReads time.Duration
	// StaleReadsNeverFlip gives the old state for the whole of that time.
	StaleReadsNeverFlip bool
	// EarlierEvents is how many events of other resources stand between the events of one deploy
	// and those of the next.
	EarlierEvents int
	// OptimisticStabilization makes services and their stack emit CONFIGURATION_COMPLETE. What
	// depends on a new service, or on a replacement, starts then, before its tasks run.
	OptimisticStabilization bool
	// HookEvents adds the events of a hook that passes every stack and every resource.
	HookEvents bool
}

func (o Options) withDefaults() Options {
	o.AccountID = cmp.Or(o.AccountID, DefaultAccountID)
	o.Region = cmp.Or(o.Region, DefaultRegion)
	o.TaskStartup = cmp.Or(o.TaskStartup, usualTaskStartup)
	if o.PageSize <= 0 {
		o.PageSize = 100
	}
	return o
}
