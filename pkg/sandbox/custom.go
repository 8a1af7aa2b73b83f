package sandbox

import (
	"cmp"
	"encoding/json"
	"errors"
	"time"
	"unicode/utf8"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

const (
	answerPath            = "/answers/"
	maxAnswerSize         = 4096
	defaultServiceTimeout = time.Hour
	duplicateDelay        = 300 * time.Millisecond
)

// Answer is the provider's answer to one request. Status is empty if none came in time.
type Answer struct {
	LogicalResourceID, RequestType     string
	Status, Reason, PhysicalResourceID string
	Data                               map[string]string
}

// awaitedAnswer is a response URL that nothing has been uploaded to yet.
type awaitedAnswer struct {
	arrived signal
	body    []byte
}

// customHandler speaks the custom resource protocol to the installed provider.
type customHandler struct{ opaque }

func (customHandler) replaces(_, _ *tree.Node) bool   { return false }
func (h customHandler) create(r *resource) error      { return h.request("Create", r, nil) }
func (h customHandler) update(r, old *resource) error { return h.request("Update", r, old.properties) }

// delete ignores a failure, as CloudFormation's cleanup does.
func (h customHandler) delete(r *resource) { _ = h.request("Delete", r, nil) }

func (h customHandler) request(requestType string, r *resource, oldProperties *tree.Node) error {
	if h.provider == nil {
		return errors.New("no provider is installed; call Install first")
	}
	id := h.unique("request")
	request := tree.Pair("RequestType", tree.String(requestType)).
		With("RequestId", tree.String(id)).
		With("ResponseURL", tree.String(endpoint+answerPath+id+"?X-Amz-Signature=signature")).
		With("StackId", tree.String(h.stack.id)).
		With("ResourceType", tree.String(r.kind)).
		With("LogicalResourceId", tree.String(r.id)).
		With("ResourceProperties", r.properties).
		With("OldResourceProperties", oldProperties)
	if requestType != "Create" {
		request = request.With("PhysicalResourceId", tree.String(cmp.Or(r.physicalID, id)))
	}

	answer, err := h.exchange(id, request.JSON(), serviceTimeout(r.properties))
	answer.LogicalResourceID = r.id
	answer.RequestType = requestType
	h.result.Answers = append(h.result.Answers, answer)
	if err != nil {
		return err
	}
	r.physicalID = answer.PhysicalResourceID
	if answer.Status != "SUCCESS" {
		return errors.New(answer.Reason)
	}
	r.attributes = answer.Data
	return nil
}

func serviceTimeout(properties *tree.Node) time.Duration {
	seconds, err := integer(properties.Get("ServiceTimeout"))
	if err != nil || seconds <= 0 {
		return defaultServiceTimeout
	}
	return time.Duration(seconds) * time.Second
}

// exchange sends a request to the provider, and waits for its answer.
func (h customHandler) exchange(id string, payload []byte, timeout time.Duration) (Answer, error) {
	awaited := &awaitedAnswer{arrived: h.clock.newSignal()}
	h.requests[id] = awaited
	defer delete(h.requests, id)

	h.background.start(func() { h.invokeProvider(payload) })
	if h.options.DuplicateDelivery {
		h.background.start(func() {
			h.Sleep(duplicateDelay)
			h.invokeProvider(payload)
		})
	}
	if !h.await(awaited.arrived, timeout) {
		return Answer{}, errors.New("CloudFormation did not receive a response from your Custom Resource")
	}
	return parseAnswer(awaited.body)
}

// acceptAnswer takes the first upload for a request. Later ones are lost, as nobody reads them.
func (s *Sandbox) acceptAnswer(id string, body []byte) {
	defer s.lock()()
	awaited := s.requests[id]
	if awaited == nil {
		return
	}
	delete(s.requests, id)
	awaited.body = body
	awaited.arrived.fire()
}

func parseAnswer(body []byte) (Answer, error) {
	errInvalid := errors.New("invalid response object")
	if len(body) > maxAnswerSize || !utf8.Valid(body) {
		return Answer{}, errInvalid
	}
	var answer Answer
	err := json.Unmarshal(body, &answer)
	if err != nil || answer.PhysicalResourceID == "" {
		return answer, errInvalid
	}
	return answer, nil
}
