package testkit

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/headcount/headcount/pkg/resource"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/pkg/wire"
)

// Stack is the stack that an Account deploys unless told otherwise.
const Stack = "shop"

// T is the part of testing.T that rapid.T has too.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Account is a sandbox with the real provider installed.
type Account struct {
	*sandbox.Sandbox
	Handler *resource.Handler

	t     T
	mutex sync.Mutex
	log   strings.Builder
}

// NewAccount returns an empty account.
func NewAccount(t T, options sandbox.Options) *Account {
	a := &Account{Sandbox: sandbox.New(options), t: t}
	a.Reinstall(func(*resource.Options) {})
	return a
}

// Reinstall installs the provider with other options.
func (a *Account) Reinstall(adjust func(*resource.Options)) {
	options := resource.Options{AWS: a.Config(), Uploader: a.Client(), Clock: a.Sandbox, Log: slog.New(slog.NewJSONHandler(a, nil))}
	options.StateMachine = a.StateMachine()
	options.SealingKey = a.SealingKey()
	adjust(&options)
	a.Handler = resource.New(options)
	a.Install(a.Handler, wire.Macro{})
}

// Write collects the provider's log.
func (a *Account) Write(line []byte) (int, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.log.Write(line)
}

// Log returns all that the provider has logged.
func (a *Account) Log() string {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.log.String()
}

// Try deploys, and requires that every request was answered.
func (a *Account) Try(d sandbox.Deployment) sandbox.Result {
	a.t.Helper()
	d.Stack = cmp.Or(d.Stack, Stack)
	result, err := a.Deploy(d)
	isMissing := func(answer sandbox.Answer) bool { return answer.Status == "" }
	if err != nil || slices.ContainsFunc(result.Answers, isMissing) {
		a.t.Fatalf("deploy: %v, %+v", err, result)
	}
	return result
}

// Succeeds deploys a template that must go through.
func (a *Account) Succeeds(template Template) sandbox.Result {
	a.t.Helper()
	result := a.Try(sandbox.Deployment{Template: template})
	if !result.Succeeded() {
		a.t.Fatalf("the deploy ended in %s: %s", result.Status, result.Reason)
	}
	return result
}

// RollsBack deploys an update that must fail, and whose rollback must finish.
func (a *Account) RollsBack(d sandbox.Deployment) sandbox.Result {
	a.t.Helper()
	result := a.Try(d)
	if result.Status != "UPDATE_ROLLBACK_COMPLETE" {
		a.t.Fatalf("the deploy ended in %s, not in a finished rollback: %+v", result.Status, result)
	}
	return result
}

// Running deploys a template, scales Web, and gives its tasks time to start.
func (a *Account) Running(template Template, count int) *Account {
	a.t.Helper()
	a.Succeeds(template)
	a.Scale(a.Get("Web"), count)
	a.Sleep(time.Minute)
	a.TakeCalls()
	return a
}

// Get returns a service of the stack.
func (a *Account) Get(logicalID string) sandbox.Service {
	a.t.Helper()
	service, found := a.Service(Stack, logicalID)
	if !found {
		a.t.Fatalf("the stack has no service %s", logicalID)
	}
	return service
}

// Expect requires a service's count.
func (a *Account) Expect(logicalID string, count int) {
	a.t.Helper()
	if service := a.Get(logicalID); service.Count() != count {
		a.t.Fatalf("%s has %d, want %d; its history is %+v", logicalID, service.Count(), count, service.History)
	}
}

// Nested uploads a template, and returns the YAML of a nested stack that deploys it.
func (a *Account) Nested(child Template) string {
	key := fmt.Sprintf("%.8x.yaml", sha256.Sum256(child))
	a.PutObject("templates", key, child)
	return "{Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: 'https://templates.s3.amazonaws.com/" + key + "'}}"
}

// Fail gives every call of one action a fault.
func (a *Account) Fail(action string, fault sandbox.Fault) {
	a.Inject(func(call sandbox.Call) sandbox.Fault {
		if call.Action == action {
			return fault
		}
		return sandbox.NoFault
	})
}

// Actions returns the actions called since the calls were last taken.
func (a *Account) Actions() (actions []string) {
	for _, call := range a.TakeCalls() {
		actions = append(actions, call.Action)
	}
	return actions
}
