package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/headcount/headcount/pkg/internal/tree"
)

const (
	answerPath    = "/answers/"
	lambdaTimeout = 15 * time.Minute
)

// Answer is the provider's answer to one request. Status is empty if none came in time.
type Answer struct {
	LogicalResourceID, RequestType     string
	Status, Reason, PhysicalResourceID string
	Data                               map[string]string
}

// customHandler speaks the custom resource protocol to the installed provider.
type customHandler struct{ opaque }

func (customHandler) replaces(_, _ *tree.Node) bool   { return false }
func (h customHandler) create(r *resource) error      { return h.request("Create", r, nil) }
func (h customHandler) update(r, old *resource) error { return h.request("Update", r, old.properties) }

// delete ignores a failure, as CloudFormation's cleanup does.
func (h customHandler) delete(r *resource) { _ = h.request("Delete", r, nil) }

func (h customHandler) request(requestType string, r *resource, oldProperties *tree.Node) error {
	id := h.unique("request")
	request := tree.Pair("RequestType", tree.String(requestType)).With("RequestId", tree.String(id)).
		With("ResponseURL", tree.String(endpoint+answerPath+id+"?X-Amz-Signature=signature")).
		With("StackId", tree.String(h.stack.id)).With("ResourceType", tree.String(r.kind)).With("LogicalResourceId", tree.String(r.id)).
		With("ResourceProperties", r.properties).With("OldResourceProperties", oldProperties)
	if requestType != "Create" {
		request = request.With("PhysicalResourceId", tree.String(cmp.Or(r.physicalID, id)))
	}
	h.deliver(request.JSON(), 0)
	if h.options.DuplicateDelivery {
		h.deliver(request.JSON(), 300*time.Millisecond)
	}
	seconds, _ := strconv.Atoi(r.properties.Get("ServiceTimeout").Text())
	answer := Answer{LogicalResourceID: r.id, RequestType: requestType}
	defer func() { h.result.Answers = append(h.result.Answers, answer) }()
	if !h.waitUntil(time.Duration(cmp.Or(seconds, 3600))*time.Second, func() bool { return h.answers[id] != nil }) {
		return errors.New("CloudFormation did not receive a response from your Custom Resource")
	}
	body := h.answers[id]
	if len(body) > 4096 || !utf8.Valid(body) || json.Unmarshal(body, &answer) != nil || answer.PhysicalResourceID == "" {
		return errors.New("invalid response object")
	}
	if r.physicalID = answer.PhysicalResourceID; answer.Status != "SUCCESS" {
		return errors.New(answer.Reason)
	}
	r.attributes = answer.Data
	return nil
}

// deliver invokes the provider as Lambda does: asynchronously, and twice more after an error.
func (h customHandler) deliver(payload []byte, delay time.Duration) {
	h.inBackground(func() {
		for _, pause := range []time.Duration{delay, time.Minute, 2 * time.Minute} {
			h.Sleep(pause)
			ctx, cancel := context.WithTimeout(context.Background(), lambdaTimeout)
			_, err := h.provider.Invoke(ctx, payload)
			if cancel(); err == nil {
				return
			}
		}
	})
}
