package wire

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/wire/advice"
	"github.com/headcount/headcount/pkg/wire/match"
)

// Macro is the Lambda behind Transform: Headcount. It implements lambda.Handler.
type Macro struct {
	// Log, if set, gets one record for each service.
	Log *slog.Logger
}

type macroRequest struct {
	RequestID  string          `json:"requestId"`
	Fragment   json.RawMessage `json:"fragment"`
	Parameters json.RawMessage `json:"templateParameterValues"`
}

// Invoke reports a bad template in its response, since CloudFormation shows the user
// nothing of an error that the function returns.
func (m Macro) Invoke(_ context.Context, payload []byte) ([]byte, error) {
	var request macroRequest
	if err := json.Unmarshal(payload, &request); err != nil || request.RequestID == "" {
		return nil, errors.New("not a macro request: it has no requestId")
	}
	response := tree.Pair("requestId", tree.String(request.RequestID))
	expanded, err := expandFragment(request)
	if err != nil {
		message := withoutLine(err)
		m.log("failure", request.RequestID, Note{Message: message})
		return response.With("status", tree.String("failure")).With("errorMessage", tree.String(message)).JSON(), nil
	}
	for _, note := range expanded.notes {
		m.log("wiring", request.RequestID, note)
	}
	return response.With("status", tree.String("success")).With("fragment", expanded.Root).JSON(), nil
}

// withoutLine returns an error's text. The lines of the request are not those of the user's file.
func withoutLine(err error) string {
	if refusal, isRefusal := errors.AsType[advice.Refusal](err); isRefusal {
		return withoutLine(refusal.Cause) + "; " + refusal.Remedy
	}
	if located, isLocated := errors.AsType[*tree.Error](err); isLocated {
		return located.Cause
	}
	return err.Error()
}

func (m Macro) log(event, requestID string, note Note) {
	if m.Log != nil {
		m.Log.Info(event, "requestId", requestID, "service", note.Service, "outcome", note.Message)
	}
}

func expandFragment(request macroRequest) (expanded outcome, err error) {
	defer func() {
		cause := recover()
		if cause != nil {
			err = fmt.Errorf("internal error, please report it as a bug in Headcount: panic: %v", cause)
		}
	}()
	t, err := template.Parse(request.Fragment)
	if err != nil {
		return outcome{}, err
	}
	if err := match.CheckKeys(t); err != nil {
		return outcome{}, err
	}
	r := run{requestID: request.RequestID}
	if request.Parameters != nil {
		values, err := tree.Parse(request.Parameters)
		if err != nil {
			return outcome{}, err
		}
		r.parameters = values.Root
	}
	return expand(t, r)
}

// expand is all that the macro does to a template.
func expand(t *template.Template, r run) (outcome, error) {
	wired, err := wire(t, r)
	if err != nil {
		return outcome{}, err
	}
	warnings, err := checkLimits(measure(t, len(t.Root.JSON())), measure(wired.Template, len(wired.Root.JSON())))
	if err != nil {
		return outcome{}, err
	}
	wired.notes = append(wired.notes, warnings...)
	return wired, nil
}
