package awsclient

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/sfn"
)

// StartExecution starts a state machine. An execution that has the name already is no error.
func (c *Client) StartExecution(ctx context.Context, stateMachine, name, input string) error {
	in := &sfn.StartExecutionInput{StateMachineArn: &stateMachine, Name: &name, Input: &input}
	_, err := sfn.NewFromConfig(c.Config()).StartExecution(ctx, in)
	if hasCode(err, "ExecutionAlreadyExists", "") {
		return nil
	}
	return cannot(err, "start state machine %s", stateMachine)
}
