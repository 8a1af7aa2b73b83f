package sandbox

import (
	"errors"
	"strconv"
	"time"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

// This file models the provider's state machine, which asks the function until a wait is over,
// and the secret under which the function seals its state.

const (
	stateMachineName = "headcount-wait"
	stateMachineTime = 65 * time.Minute
	checkRetries     = 3
	checkRetryPause  = 5 * time.Second
	noSlotPause      = 10 * time.Second
)

var errNoSlot = errors.New("the function has no free slot")

// StateMachine returns the ARN of the provider's state machine.
func (s *Sandbox) StateMachine() string { return s.arn("states", "stateMachine:"+stateMachineName) }

// SealingKey returns the ARN of the provider's secret.
func (s *Sandbox) SealingKey() string { return s.arn("secretsmanager", "secret:SealingKey-AbCdEf") }

func (s *Sandbox) getSecretValue(in *tree.Node) (*tree.Node, *apiError) {
	if in.Get("SecretId").Text() != s.SealingKey() {
		return nil, badRequest("ResourceNotFoundException", "Secrets Manager can't find the specified secret.")
	}
	return tree.Pair("SecretString", tree.String("the sandbox's sealing key")), nil
}

func (s *Sandbox) startExecution(in *tree.Node) (*tree.Node, *apiError) {
	if in.Get("stateMachineArn").Text() != s.StateMachine() {
		return nil, badRequest("StateMachineDoesNotExist", "State Machine Does Not Exist")
	}
	name := in.Get("name").Text()
	if s.executions[name] {
		return nil, badRequest("ExecutionAlreadyExists", "Execution Already Exists")
	}
	input, err := tree.Parse([]byte(in.Get("input").Text()))
	if err != nil {
		return nil, badRequest("InvalidExecutionInput", "%s", err)
	}
	s.executions[name] = true
	s.clock.spawn(func() { s.runExecution(name, input.Root) })
	return tree.Pair("executionArn", tree.String(s.arn("states", "execution:"+stateMachineName+":"+name))), nil
}

// runExecution gives each reply back to the function, after the pause that the reply asks for.
func (s *Sandbox) runExecution(name string, state *tree.Node) {
	end := s.Now().Add(stateMachineTime)
	for s.Now().Before(end) {
		pause, _ := strconv.Atoi(state.Get("Pause").Text()) // none is 0
		s.Sleep(time.Duration(pause) * time.Second)
		reply, err := s.runTask(name, state, end)
		if err != nil {
			failure := tree.Pair("Error", tree.String("States.TaskFailed"))
			_, _ = s.runTask(name, state.With("Failure", failure), end) // the execution fails either way
			return
		}
		doc, err := tree.Parse(reply)
		if err != nil || doc.Root.Get("Done").Text() == "true" {
			return
		}
		state = doc.Root
	}
}

// runTask invokes the function and waits for it. Such an invocation is not queued, but refused.
func (s *Sandbox) runTask(name string, state *tree.Node, end time.Time) ([]byte, error) {
	execution := tree.Pair("Name", tree.String(name)).With("State", state)
	payload := tree.Pair("Execution", execution).JSON()
	retries := 0
	for {
		reply, err := s.invokeNow(payload)
		switch {
		case errors.Is(err, errNoSlot) && s.Now().Before(end):
			s.Sleep(noSlotPause)
		case err != nil && retries < checkRetries:
			retries++
			s.Sleep(checkRetryPause)
		default:
			return reply, err
		}
	}
}
