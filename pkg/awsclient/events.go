package awsclient

import (
	"context"
	"errors"
	"math"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// Events reads a stack's events, newest first, and no further back than it has to.
type Events struct {
	*eventLog
	client    *Client
	pagesLeft int
}

// eventLog is what has been read so far.
type eventLog struct {
	stackID  string
	read     []event
	reached  era // by the last event read
	nextPage *string
	isWhole  bool
}

var errTooFarBack = errors.New("the answer lies further back in the stack's events than may be read")

// era is where an event stands in relation to the deploy under way.
type era int

const (
	inDeploy era = iota
	atDeployStart
	beforeDeploy
)

type event struct {
	logicalID  string
	physicalID string
	status     string
	properties string
	era        era
}

// Events returns a reader of a stack's events.
func (c *Client) Events(stackID string) *Events {
	return &Events{eventLog: &eventLog{stackID: stackID}, client: c, pagesLeft: math.MaxInt}
}

// Through returns a reader of the same events that makes its calls through another client.
func (e *Events) Through(client *Client) *Events {
	return &Events{eventLog: e.eventLog, client: client, pagesLeft: e.pagesLeft}
}

// Within returns a reader of the same events that asks for only so many pages. A question that needs more is an error.
func (e *Events) Within(pages int) *Events {
	return &Events{eventLog: e.eventLog, client: e.client, pagesLeft: pages}
}

// Change is what the deploy under way has done to a resource.
type Change struct {
	Touched  bool
	Created  bool   // its physical resource is new
	Outgoing string // the physical id that the new one replaces, if any
}

// Change returns what the deploy under way has done to a resource.
func (e *Events) Change(ctx context.Context, r Resource) (Change, error) {
	var change Change
	err := e.readUntil(ctx, func(ev event) bool {
		if ev.era == beforeDeploy {
			return true
		}
		if ev.logicalID != r.LogicalID {
			return false
		}
		change.Touched = true
		if ev.physicalID != "" && ev.physicalID != r.PhysicalID {
			change.Outgoing = ev.physicalID
		}
		change.Created = change.Outgoing != "" || strings.HasPrefix(ev.status, "CREATE_")
		return change.Created
	})
	return change, err
}

// Applied returns the resolved properties that CloudFormation last applied to a resource, or
// nil where the events do not hold them.
func (e *Events) Applied(ctx context.Context, logicalID, physicalID string) (*tree.Node, error) {
	return e.applied(ctx, logicalID, physicalID, inDeploy)
}

// AppliedBeforeDeploy is what was Applied before the deploy under way, which its rollback restores.
func (e *Events) AppliedBeforeDeploy(ctx context.Context, logicalID, physicalID string) (*tree.Node, error) {
	return e.applied(ctx, logicalID, physicalID, beforeDeploy)
}

func (e *Events) applied(ctx context.Context, logicalID, physicalID string, latest era) (*tree.Node, error) {
	var properties *tree.Node
	err := e.readUntil(ctx, func(ev event) bool {
		if !ev.applies(logicalID, physicalID) || ev.era < latest {
			return false
		}
		properties = ev.parsedProperties()
		return true
	})
	return properties, err
}

// StoredCount returns the DesiredCount among the properties applied to a service, or nil if there is none.
func StoredCount(applied *tree.Node) *int {
	return template.Number(applied.Get("DesiredCount"))
}

// readUntil passes the events to enough, newest first, until it says so or there are no more.
func (e *Events) readUntil(ctx context.Context, enough func(event) bool) error {
	for i := 0; ; i++ {
		for i == len(e.read) {
			if e.isWhole {
				return nil
			}
			if err := e.readPage(ctx); err != nil {
				return err
			}
		}
		if enough(e.read[i]) {
			return nil
		}
	}
}

func (e *Events) readPage(ctx context.Context) error {
	if e.pagesLeft == 0 {
		return errTooFarBack
	}
	e.pagesLeft--
	page, err := e.client.stacks().DescribeStackEvents(ctx, &cloudformation.DescribeStackEventsInput{StackName: &e.stackID, NextToken: e.nextPage})
	if err != nil {
		return cannot(err, "read the stack's events")
	}
	e.nextPage = page.NextToken
	e.isWhole = aws.ToString(page.NextToken) == ""
	for _, raw := range page.StackEvents {
		if isOfHook(raw) {
			continue
		}
		e.reached = eraOf(raw, e.reached)
		e.read = append(e.read, event{
			logicalID:  aws.ToString(raw.LogicalResourceId),
			physicalID: aws.ToString(raw.PhysicalResourceId),
			status:     string(raw.ResourceStatus),
			properties: aws.ToString(raw.ResourceProperties),
			era:        e.reached,
		})
	}
	return nil
}

// isOfHook reports whether an event only says that a hook ran. It has the status of a deploy's
// start or of a resource's update, and is neither.
func isOfHook(raw types.StackEvent) bool {
	return raw.HookType != nil || strings.HasPrefix(aws.ToString(raw.ResourceStatusReason), "Hook invocations complete")
}

// eraOf places an event, given the era of the one that followed it.
func eraOf(raw types.StackEvent, following era) era {
	stackStatus := ""
	if aws.ToString(raw.PhysicalResourceId) == aws.ToString(raw.StackId) {
		stackStatus = string(raw.ResourceStatus)
	}
	inProgress := stackStatus == "CREATE_IN_PROGRESS" || stackStatus == "UPDATE_IN_PROGRESS"
	failed := stackStatus == "CREATE_FAILED" || stackStatus == "UPDATE_FAILED"
	switch {
	case following == atDeployStart && failed:
		return inDeploy // with rollback disabled, a failed attempt and its retry are one deploy
	case following != inDeploy, strings.HasSuffix(stackStatus, "_COMPLETE"):
		return beforeDeploy
	case inProgress && raw.DetailedStatus != types.DetailedStatusConfigurationComplete:
		return atDeployStart
	}
	return inDeploy
}

// applies reports whether the event records a resource taking on its properties.
func (ev event) applies(logicalID, physicalID string) bool {
	isOwn := ev.logicalID == logicalID && ev.physicalID == physicalID
	applied := ev.status == "CREATE_COMPLETE" || ev.status == "UPDATE_COMPLETE" || ev.status == "IMPORT_COMPLETE"
	return isOwn && applied
}

// parsedProperties is nil where the event has none, or only a part of them.
func (ev event) parsedProperties() *tree.Node {
	doc, err := tree.Parse([]byte(ev.properties))
	if err != nil {
		return nil
	}
	return doc.Root
}
