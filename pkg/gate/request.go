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

	"github.com/headcount/headcount/pkg/awsclient"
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

// payload is what a request's presigned URL holds. The templates are as written.
type payload struct {
	Template         string
	PreviousTemplate string                                       // of an update
	ChangedResources []struct{ LogicalResourceID, Action string } // of a change set
}

// changeSetActions gives DescribeChangeSet's word for each action of a payload's ChangedResources.
var changeSetActions = map[string]string{"CREATE": "Add", "UPDATE": "Modify", "DELETE": "Remove"}

// hasBegun reports whether the request is about an update, and not about a change set.
func (r request) hasBegun() bool { return r.RequestData.TargetType == stackTarget }

// isJudged reports whether the request is about an update of a stack, or about a change set.
func (r request) isJudged() bool {
	isUpdate := r.RequestData.TargetType == stackTarget && r.ActionInvocationPoint == "UPDATE_PRE_PROVISION"
	return isUpdate || r.RequestData.TargetType == changeSetTarget
}

func download(ctx context.Context, configured aws.HTTPClient, address string) (body payload, err error) {
	client := awsclient.HTTPClient(configured, downloadTimeout)
	for range downloadTries {
		body, err = downloadOnce(ctx, client, address)
		if err == nil {
			return body, nil
		}
	}
	withURL, hasURL := errors.AsType[*url.Error](err)
	if hasURL {
		err = withURL.Err
	}
	return payload{}, fmt.Errorf("cannot download the hook's payload: %w", err)
}

func downloadOnce(ctx context.Context, client *http.Client, address string) (payload, error) {
	get, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return payload{}, err
	}
	reply, err := client.Do(get)
	if err != nil {
		return payload{}, err
	}
	defer func() { _ = reply.Body.Close() }()
	if reply.StatusCode != http.StatusOK {
		return payload{}, fmt.Errorf("HTTP status %d", reply.StatusCode)
	}
	var body payload
	err = json.NewDecoder(http.MaxBytesReader(nil, reply.Body, maxPayload)).Decode(&body)
	return body, err
}
