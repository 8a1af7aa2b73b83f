package resource

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-lambda-go/cfn"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/count"
)

const maxBody = 4096

// limitedByClusters is the actions that the provider's role may take only in the clusters of its Clusters parameter.
var limitedByClusters = []string{"ecs:DescribeServices", "ecs:UpdateService"}

type response struct {
	Status             cfn.StatusType `json:"Status"`
	Reason             string         `json:"Reason,omitempty"`
	PhysicalResourceID string         `json:"PhysicalResourceId"`
	StackID            string         `json:"StackId"`
	RequestID          string         `json:"RequestId"`
	LogicalResourceID  string         `json:"LogicalResourceId"`
	Data               *attributes    `json:"Data,omitempty"`

	advice string // follows Reason, and survives when Reason is cut
}

type attributes struct {
	DesiredCount string `json:",omitempty"`
	Action       count.Action
	Reason       string
}

func newResponse(r *request, result outcome) response {
	answer := response{
		Status:            cfn.StatusSuccess,
		StackID:           r.StackID,
		RequestID:         r.RequestID,
		LogicalResourceID: r.LogicalResourceID,
		// A new id would turn a rollback's Update into a Delete.
		PhysicalResourceID: cmp.Or(r.PhysicalResourceID, "headcount-"+r.LogicalResourceID),
	}
	switch {
	case result.err != nil:
		answer.Status = cfn.StatusFailed
		answer.Reason = aboutWhat(r, result.err) + result.err.Error()
		answer.advice = remedy(r, result.err) + wayOutOfRollback(r, result.seen)
	case result.hasNoCount:
		answer.Data = &attributes{Action: result.Action, Reason: result.Reason}
	case r.RequestType != cfn.RequestDelete:
		answer.Data = &attributes{strconv.Itoa(result.Count), result.Action, result.Reason}
	}
	return answer
}

// aboutWhat names the service before the error of a call that was about something else.
func aboutWhat(r *request, err error) string {
	name := cmp.Or(awsclient.AddressOf(r.Settings.ServiceARN).Name, r.Settings.ServiceLogicalID)
	if !awsclient.IsFailedCall(err) || strings.Contains(err.Error(), name) {
		return ""
	}
	return "for service " + name + ": "
}

// remedy says what to do about a failed call. Other errors say so themselves.
func remedy(r *request, err error) string {
	failed, isCall := errors.AsType[*awsclient.Error](err)
	switch {
	case isCall && failed.Denied && slices.Contains(limitedByClusters, failed.Action):
		return "; add the cluster to the provider's Clusters parameter, or else allow " + failed.Action + " for the provider's role"
	case isCall && failed.Denied:
		return "; allow " + failed.Action + " for the provider's role"
	case awsclient.Throttled(err) && r.timeout() < lambdaLimit:
		return "; raise this resource's ServiceTimeout, or deploy fewer stacks at once"
	case awsclient.Throttled(err):
		return "; deploy fewer stacks at once"
	case awsclient.Transient(err):
		return "; try again when AWS has recovered"
	}
	return ""
}

// wayOutOfRollback says how to finish a rollback that a failure stops, or may stop.
func wayOutOfRollback(r *request, seen evidence) string {
	stack := awsclient.Stack{Status: seen.StackStatus}
	resume := "run: aws cloudformation continue-update-rollback --stack-name " + cmp.Or(seen.RootStack, r.StackID)
	mayBeRollback := stack.Status == "" && r.IsUpdate && r.fault == nil
	switch {
	case stack.RollingBack():
		return ". Then, to finish the rollback, " + resume
	case mayBeRollback:
		return ". If this stops a rollback, then " + resume + " (for a nested stack, name its root instead)"
	}
	return ""
}

// body cuts the reason until the whole fits. Escapes make its cost in bytes hard to foresee.
func (r response) body() []byte {
	cause := []rune(r.Reason)
	ellipsis := ""
	for {
		if r.Status == cfn.StatusFailed {
			r.Reason = string(cause) + ellipsis + r.advice
		}
		body, _ := json.Marshal(r) // strings always marshal, and come out as valid UTF-8
		if len(body) <= maxBody || len(cause) == 0 {
			return body
		}
		cause = cause[:min(len(cause)*9/10, maxBody)]
		ellipsis = "..."
	}
}
