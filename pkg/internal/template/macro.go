package template

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/headcount/headcount/pkg/internal/tree"
)

// Through returns what a macro's function makes of the template, called as CloudFormation calls it.
func (t *Template) Through(invoke func(context.Context, []byte) ([]byte, error), requestID string) (*Template, error) {
	request := tree.Pair("requestId", tree.String(requestID)).With("fragment", t.Root)
	payload, err := invoke(context.Background(), request.JSON())
	if err != nil {
		return nil, err
	}
	var response struct {
		RequestID, Status, ErrorMessage string
		Fragment                        json.RawMessage
	}
	switch err := json.Unmarshal(payload, &response); {
	case err != nil || response.RequestID != requestID:
		return nil, errors.New("malformed response")
	case !strings.EqualFold(response.Status, "success"):
		return nil, errors.New(response.ErrorMessage)
	}
	return Parse(response.Fragment)
}
