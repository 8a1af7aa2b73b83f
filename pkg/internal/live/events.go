package live

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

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
			e.inDeploy = len(e.earlier) == 0
		case event.Status == "UPDATE_IN_PROGRESS", event.Status == "CREATE_IN_PROGRESS", strings.HasSuffix(event.Status, "_COMPLETE"):
			e.inDeploy = false
		}
	}
	return nil
}

// OfDeploy returns a resource's events in the deploy under way, oldest first.
func (e *Events) OfDeploy(ctx context.Context, logicalID string) ([]Event, error) {
	// One event past the deploy's start shows whether it was a retry.
	for e.pages.HasMorePages() && len(e.earlier) == 0 {
		if err := e.readPage(ctx); err != nil {
			return nil, err
		}
	}
	own := slices.DeleteFunc(slices.Clone(e.deploy), func(event Event) bool { return event.LogicalID != logicalID })
	slices.Reverse(own)
	return own, nil
}

// StoredCount returns the DesiredCount that CloudFormation last applied to a service before
// the deploy under way, or nil where the events do not hold it. A long history may take
// half of the time left; the rest is for the live count, which then stands in.
func (e *Events) StoredCount(ctx context.Context, logicalID, physicalID string) (*int, error) {
	deadline, limited := ctx.Deadline()
	giveUp := time.Now().Add(time.Until(deadline) / 2)
	for seen := 0; ; seen++ {
		for seen == len(e.earlier) {
			if !e.pages.HasMorePages() || limited && time.Now().After(giveUp) {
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
