package sandbox

import (
	"time"

	"github.com/headcount/headcount/pkg/internal/tree"
)

type stack struct {
	id, name, status string
	definition       *definition
	resources        map[string]*resource
	events           []event // oldest first
}

// resource is CloudFormation's record of a resource. A step of a deploy makes a new record,
// so that a rollback finds the old one as it was.
type resource struct {
	id, kind, physicalID string
	properties           *tree.Node
	attributes           map[string]string
	stackTags            map[string]string
	status               string
	updated              time.Time
}

// event is spelled for the API's XML. StackResourceSummary and StackResourceDetail reuse it.
type event struct {
	EventID              string `xml:"EventId,omitempty"`
	StackID              string `xml:"StackId,omitempty"`
	LogicalResourceID    string `xml:"LogicalResourceId"`
	PhysicalResourceID   string `xml:"PhysicalResourceId,omitempty"`
	ResourceType         string
	ResourceStatus       string
	ResourceStatusReason string     `xml:",omitempty"`
	ResourceProperties   string     `xml:",omitempty"`
	Timestamp            *time.Time `xml:",omitempty"`
	LastUpdatedTimestamp *time.Time `xml:",omitempty"`
}

func (r *resource) summary() event {
	return event{LogicalResourceID: r.id, PhysicalResourceID: r.physicalID, ResourceType: r.kind, ResourceStatus: r.status, LastUpdatedTimestamp: new(r.updated)}
}

func (o *operation) record(r *resource, status, reason string) {
	r.status, r.updated = status, o.Now()
	e := r.summary()
	e.EventID, e.StackID, e.ResourceStatusReason = o.unique("event"), o.stack.id, reason
	e.Timestamp, e.LastUpdatedTimestamp = e.LastUpdatedTimestamp, nil
	if r.properties != nil {
		e.ResourceProperties = string(r.properties.JSON())
	}
	o.stack.events = append(o.stack.events, e)
}

func (o *operation) enter(status string) {
	o.stack.status = status
	o.record(&resource{id: o.stack.name, kind: "AWS::CloudFormation::Stack", physicalID: o.stack.id}, status, "")
}

// asText turns numbers and booleans into strings, as CloudFormation passes them on.
func asText(_ string, n *tree.Node) *tree.Node {
	if n.Kind() == tree.Scalar {
		return tree.String(n.Text())
	}
	return n.Rewrite(asText)
}
