package gate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/headcount/headcount/internal/hook"
	"github.com/headcount/headcount/pkg/awsclient/noredirect"
)

const (
	stackTarget     = "STACK"
	changeSetTarget = "CHANGE_SET"

	// maxPayload holds two templates at their own limit, which the parser enforces.
	maxPayload      = 20 << 20
	downloadTries   = 3
	downloadTimeout = 5 * time.Second
)

type request struct {
	ClientRequestToken    string
	StackID               string
	ChangeSetID           string
	ActionInvocationPoint string
	RequestData           struct {
		TargetType string
		Payload    string // a presigned URL, and so a secret
	}
}

// isJudged reports whether the request is about an update of a stack, or the creation of a change set.
func (r request) isJudged() bool {
	switch r.RequestData.TargetType {
	case stackTarget:
		return r.ActionInvocationPoint == "UPDATE_PRE_PROVISION"
	case changeSetTarget:
		return r.ActionInvocationPoint == "CREATE_PRE_PROVISION"
	}
	return false
}

func download(ctx context.Context, configured aws.HTTPClient, address string) (payload hook.Payload, err error) {
	client := noredirect.Client(configured, downloadTimeout)
	for range downloadTries {
		payload, err = downloadOnce(ctx, client, address)
		if err == nil {
			return payload, nil
		}
	}
	withURL, hasURL := errors.AsType[*url.Error](err)
	if hasURL {
		err = withURL.Err
	}
	return hook.Payload{}, fmt.Errorf("cannot download the hook's payload: %w", err)
}

func downloadOnce(ctx context.Context, client *http.Client, address string) (hook.Payload, error) {
	get, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return hook.Payload{}, err
	}
	reply, err := client.Do(get)
	if err != nil {
		return hook.Payload{}, err
	}
	defer func() { _ = reply.Body.Close() }()
	if reply.StatusCode != http.StatusOK {
		return hook.Payload{}, fmt.Errorf("HTTP status %d", reply.StatusCode)
	}
	var payload hook.Payload
	err = json.NewDecoder(http.MaxBytesReader(nil, reply.Body, maxPayload)).Decode(&payload)
	return payload, err
}
