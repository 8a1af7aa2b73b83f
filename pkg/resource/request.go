package resource

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/aws/aws-lambda-go/cfn"

	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/resource/observe"
	"github.com/headcount/headcount/pkg/schema"
)

type request struct {
	cfn.Event
	observe.Request
	fault  error // what is wrong with the request
	budget budget
	log    *slog.Logger
}

// parseRequest fails only where there is nobody to answer.
func parseRequest(payload []byte) (*request, error) {
	r := &request{}
	malformed := json.Unmarshal(payload, &r.Event)
	if r.ResponseURL == "" {
		return nil, errors.New("not a custom resource request: it has no ResponseURL")
	}
	properties, unreadable := tree.From(r.ResourceProperties)
	settings, invalid := schema.ParseSettings(r.ResourceType, properties)
	r.Settings = settings
	r.fault = cmp.Or(checkRequestType(r.RequestType), malformed, unreadable, invalid)
	if r.RequestType == cfn.RequestUpdate {
		// Bad old properties are what a rollback comes to undo, so they are no fault.
		oldProperties, _ := tree.From(r.OldResourceProperties)
		r.Old, _ = schema.ParseSettings(r.ResourceType, oldProperties)
		r.IsUpdate = true
	}
	return r, nil
}

// timeout is how long CloudFormation waits for the answer.
func (r *request) timeout() time.Duration {
	if r.Settings.Timeout == nil {
		return longestTimeout
	}
	return time.Duration(*r.Settings.Timeout) * time.Second
}

func checkRequestType(t cfn.RequestType) error {
	if t != cfn.RequestCreate && t != cfn.RequestUpdate && t != cfn.RequestDelete {
		return fmt.Errorf("unknown RequestType %q", t)
	}
	return nil
}
