package live

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"

	"github.com/headcount/headcount/pkg/internal/tree"
)

// Event is a step in the life of a stack's resource.
type Event struct {
	LogicalID, PhysicalID, Status string

	properties string
}

// Events reads a stack's events, newest first, and no further back than it is asked to.
type Events struct {
	pages    *cloudformation.DescribeStackEventsPaginator
	deploy   []Event // those of the deploy under way
	earlier  []Event
	inDeploy bool
	atRest   bool // the events have reached back to the stack at rest
}

// Events returns a reader of a stack's events.
func (c *Client) Events(stackID string) *Events {
	return &Events{inDeploy: true, pages: cloudformation.NewDescribeStackEventsPaginator(c.stacks, &cloudformation.DescribeStackEventsInput{StackName: &stackID})}
}

func (e *Events) readPage(ctx context.Context) error {
	page, err := e.pages.NextPage(ctx)
	if err != nil {
		return cannot(err, "read the stack's events")
	}
	for _, raw := range page.StackEvents {
		event := Event{aws.ToString(raw.LogicalResourceId), aws.ToString(raw.PhysicalResourceId), string(raw.ResourceStatus), aws.ToString(raw.ResourceProperties)}
		switch {
		case event.PhysicalID != aws.ToString(raw.StackId) && e.inDeploy:
			e.deploy = append(e.deploy, event)
		case event.PhysicalID != aws.ToString(raw.StackId):
			e.earlier = append(e.earlier, event)
		case event.Status == "UPDATE_FAILED" || event.Status == "CREATE_FAILED":
			// With rollback disabled, a failed attempt and its retry are one deploy.
			e.inDeploy = !e.atRest
		case event.Status == "UPDATE_IN_PROGRESS", event.Status == "CREATE_IN_PROGRESS":
			e.inDeploy = false
		case strings.HasSuffix(event.Status, "_COMPLETE"):
			e.inDeploy, e.atRest = false, true
		}
	}
	return nil
}

// OfDeploy returns a resource's events in the deploy under way, oldest first.
func (e *Events) OfDeploy(ctx context.Context, logicalID string) ([]Event, error) {
	// The event before the deploy's start shows whether it was a retry.
	for e.pages.HasMorePages() && !e.atRest && len(e.earlier) == 0 {
		if err := e.readPage(ctx); err != nil {
			return nil, err
		}
	}
	own := slices.DeleteFunc(slices.Clone(e.deploy), func(event Event) bool { return event.LogicalID != logicalID })
	slices.Reverse(own)
	return own, nil
}

// StoredCount returns the DesiredCount that CloudFormation last applied to a service before
// the deploy under way, or nil where the events do not hold it.
func (e *Events) StoredCount(ctx context.Context, logicalID, physicalID string) (*int, error) {
	for seen := 0; ; seen++ {
		for seen == len(e.earlier) {
			if !e.pages.HasMorePages() {
				return nil, nil
			}
			if err := e.readPage(ctx); err != nil {
				return nil, err
			}
		}
		event := e.earlier[seen]
		applied := event.Status == "CREATE_COMPLETE" || event.Status == "UPDATE_COMPLETE" || event.Status == "IMPORT_COMPLETE"
		if applied && event.LogicalID == logicalID && event.PhysicalID == physicalID {
			return event.desiredCount(), nil
		}
	}
}

func (e Event) desiredCount() *int {
	if doc, err := tree.Parse([]byte(e.properties)); err == nil {
		if n, err := strconv.Atoi(doc.Root.Get("DesiredCount").Text()); err == nil {
			return &n
		}
	}
	return nil
}
