package resource

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/aws/aws-lambda-go/cfn"

	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
	"github.com/headcount/headcount/pkg/internal/wiring"
)

type request struct {
	cfn.Event
	properties, oldProperties *tree.Node // oldProperties is nil except on an Update
	settings, old             wiring.Settings
	fault                     error // what is wrong with the request
	budget                    budget
}

// parseRequest fails only where there is nobody to answer.
func parseRequest(payload []byte) (*request, error) {
	r := &request{}
	malformed := json.Unmarshal(payload, &r.Event)
	if r.ResponseURL == "" {
		return nil, errors.New("not a custom resource request: it has no ResponseURL")
	}
	var unreadable, invalid error
	r.properties, unreadable = tree.From(r.ResourceProperties)
	r.settings, invalid = wiring.ParseSettings(r.ResourceType, r.properties)
	switch r.RequestType {
	case cfn.RequestUpdate:
		// Bad old properties are what a rollback comes to undo.
		r.oldProperties, _ = tree.From(r.OldResourceProperties)
		r.old, _ = wiring.ParseSettings(r.ResourceType, r.oldProperties)
	case cfn.RequestCreate, cfn.RequestDelete:
	default:
		malformed = fmt.Errorf("unknown RequestType %q", r.RequestType)
	}
	r.fault = cmp.Or(malformed, unreadable, invalid)
	return r, nil
}

// clusters returns where to look for a service with a short ARN, likeliest first.
func (r *request) clusters(rollingBack bool) []string {
	cluster := func(s wiring.Settings) string {
		if name := tree.String(s.Cluster + s.Service.Get("Cluster").Text()); template.Resolved(name) {
			return name.Text()
		}
		return ""
	}
	switch {
	case r.oldProperties == nil:
		return []string{cluster(r.settings)}
	case rollingBack: // old and new are swapped
		return []string{cluster(r.settings), cluster(r.old)}
	}
	return []string{cluster(r.old), cluster(r.settings)}
}
