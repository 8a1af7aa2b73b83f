package resource

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/aws/aws-lambda-go/cfn"

	"github.com/headcount/headcount/pkg/internal/count"
	"github.com/headcount/headcount/pkg/internal/live"
)

const (
	maxBody       = 4096
	uploadTimeout = 4 * time.Second
)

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
	DesiredCount string
	Action       count.Action
	Reason       string
}

func newResponse(r *request, result outcome) response {
	answer := response{
		Status: cfn.StatusSuccess, StackID: r.StackID, RequestID: r.RequestID, LogicalResourceID: r.LogicalResourceID,
		// A new id would turn a rollback's Update into a Delete.
		PhysicalResourceID: cmp.Or(r.PhysicalResourceID, "headcount-"+r.LogicalResourceID),
	}
	switch {
	case result.err != nil:
		answer.Status, answer.Reason, answer.advice = cfn.StatusFailed, result.err.Error(), advice(r, result)
	case r.RequestType != cfn.RequestDelete:
		answer.Data = &attributes{strconv.Itoa(result.Count), result.Action, result.Reason}
	}
	return answer
}

// advice is the remedy for a failed call, and the way out of the rollback that it may stop.
func advice(r *request, result outcome) (text string) {
	failed, isCall := errors.AsType[*live.Error](result.err)
	switch {
	case isCall && failed.Denied:
		text = "; allow " + failed.Action + " for the provider's role (for ECS, add the cluster to the provider's Clusters parameter)"
	case isCall && failed.Transient:
		text = "; try again when AWS has recovered"
	}
	resume := "run: aws cloudformation continue-update-rollback --stack-name " + r.StackID
	switch {
	case result.stack.RollingBack():
		text += ". Then, to finish the rollback, " + resume
	case result.stack.Status == "" && r.RequestType == cfn.RequestUpdate && r.fault == nil:
		text += ". If this stops a rollback, then " + resume
	}
	return text
}

// body cuts the reason until the whole fits. Escapes make its cost in bytes hard to foresee.
func (r response) body() []byte {
	cause, ellipsis := []rune(r.Reason), ""
	for {
		if r.Status == cfn.StatusFailed {
			r.Reason = string(cause) + ellipsis + r.advice
		}
		body, _ := json.Marshal(r) // strings always marshal, and come out as valid UTF-8
		if len(body) <= maxBody || len(cause) == 0 {
			return body
		}
		cause, ellipsis = cause[:min(len(cause)*9/10, maxBody)], "..."
	}
}

func (h *Handler) upload(ctx context.Context, r *request, answer response) error {
	ctx, cancel := context.WithTimeout(ctx, r.budget.toUpload())
	defer cancel()
	body := answer.body()
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		err := h.put(ctx, r.ResponseURL, body)
		if err == nil {
			return nil
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			if withURL, ok := errors.AsType[*url.Error](err); ok {
				err = withURL.Err // the URL is a credential
			}
			return fmt.Errorf("cannot deliver the answer to CloudFormation: %w", err)
		}
	}
}

// put sends no Content-Type, which the URL's signature does not cover.
func (h *Handler) put(ctx context.Context, responseURL string, body []byte) error {
	ctx, cancel := context.WithTimeout(ctx, uploadTimeout)
	defer cancel()
	put, err := http.NewRequestWithContext(ctx, http.MethodPut, responseURL, bytes.NewReader(body))
	if err != nil {
		return err
	}
	reply, err := h.options.Uploader.Do(put)
	if err != nil {
		return err
	}
	_ = reply.Body.Close()
	if reply.StatusCode/100 != 2 {
		return fmt.Errorf("HTTP status %d", reply.StatusCode)
	}
	return nil
}
