package sandbox

import (
	"slices"
)

// Deployment creates a stack, or updates it.
type Deployment struct {
	Stack      string
	Template   []byte
	Parameters map[string]string // those left out keep their value
	Tags       map[string]string // nil keeps the stack's tags
	// UsePreviousTemplate deploys the stack's processed template again, in place of Template.
	// Its macros do not run.
	UsePreviousTemplate bool
	// Files reads the template of a nested stack that is named by a local path. It gets the path
	// from the folder of Template, with slashes. For an S3 URL, see PutObject. A nested stack
	// whose template the sandbox is not given is opaque, like any type that it does not know.
	Files func(path string) ([]byte, error)
	// RevertDrift makes it a drift-aware change set, which sends an autoscaled service's count only if that is edited.
	RevertDrift bool
	// Express turns rollback off, unless DisableRollback is set to false. The model still waits for each resource.
	Express         bool
	DisableRollback *bool
	// FailAt is the logical id of a resource that fails when its turn comes, changed or not.
	// Here as everywhere, that of a nested resource is a path, like App/Api/Web.
	FailAt string
	// Meanwhile runs beside the deploy, in the model's time.
	Meanwhile func()
}

func (d Deployment) rollbackIsOff() bool {
	if d.DisableRollback != nil {
		return *d.DisableRollback
	}
	return d.Express
}

// Result is how a deploy ended.
type Result struct {
	Status  string   // the stack's
	Reason  string   // the first failure
	Updated []string // the logical ids that it updated in place, going forward
	Answers []Answer // one for each request to the provider
	// FailedAt is the logical id of the first resource that failed.
	FailedAt string
	// MadeUpCounts names what Options.MakeUpCounts gave a number, like Web.DesiredCount.
	MadeUpCounts []string
}

// Succeeded reports whether the deploy went through.
func (r Result) Succeeded() bool {
	return r.Status == "CREATE_COMPLETE" || r.Status == "UPDATE_COMPLETE"
}

// deploy is one call of Deploy while it runs.
type deploy struct {
	*Sandbox
	executes      *changeSet // nil in a direct deploy
	failAt        string
	revertsDrift  bool
	rollbackIsOff bool
	nestedStacks  int // so far
	result        Result
	background    taskGroup // invocations, and Meanwhile
}

// Deploy returns when the stack is at rest and every invocation has ended. An error means
// that CloudFormation would have refused the deploy before it began.
func (s *Sandbox) Deploy(d Deployment) (Result, error) {
	defer s.lock()()
	return s.execute(d, nil)
}

func (s *Sandbox) execute(d Deployment, set *changeSet) (Result, error) {
	st, err := s.stackToDeploy(d.Stack)
	if err != nil {
		return Result{}, err
	}
	def, err := s.defineRoot(st, d)
	if err != nil {
		return Result{}, err
	}
	run := s.newDeploy()
	run.executes = set
	run.failAt = d.FailAt
	run.revertsDrift = d.RevertDrift
	run.rollbackIsOff = d.rollbackIsOff()
	if d.Meanwhile != nil {
		run.background.start(d.Meanwhile)
	}
	ended := s.clock.newSignal()
	if s.load != nil {
		run.background.start(func() { s.autoscaleUntil(ended) })
	}
	o := run.newOperation(st, def)
	if st.definition == nil {
		o.createOrRollBack()
	} else {
		o.updateOrRollBack()
	}
	ended.fire()
	return run.finish(st), nil
}

// stackToDeploy returns the stack of that name if it can be updated, or else a new one.
func (s *Sandbox) stackToDeploy(name string) (*stack, error) {
	st := s.findStack(name)
	if st == nil {
		return s.newStack(name), nil
	}
	return st, st.checkUpdatable()
}

func (s *Sandbox) newDeploy() *deploy {
	return &deploy{Sandbox: s, background: taskGroup{clock: s.clock}}
}

func (d *deploy) finish(st *stack) Result {
	d.unlocked(d.background.wait)
	d.result.Status = st.status
	slices.Sort(d.result.Updated)
	return d.result
}

func (s *Sandbox) deleteStack(name string) {
	defer s.lock()()
	st := s.findStack(name)
	if st == nil {
		return
	}
	if st.definition == nil { // only under review
		s.stacks.remove(st.name)
		return
	}
	run := s.newDeploy()
	run.newOperation(st, st.definition).deleteAll()
	run.finish(st)
}
