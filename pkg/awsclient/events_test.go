package awsclient_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/headcount/headcount/pkg/awsclient"
)

// answering returns a client whose every call gets one body.
func answering(t *testing.T, body string) *awsclient.Client {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, body) }))
	t.Cleanup(server.Close)
	return awsclient.New(aws.Config{Region: "us-east-1", BaseEndpoint: &server.URL, Credentials: credentials.NewStaticCredentialsProvider("test", "test", "")})
}

// These are histories that the sandbox does not make. Each event is "physical-id status
// count-or-detail", newest first.
func TestHistories(t *testing.T) {
	const rollingBack, created = "stack UPDATE_ROLLBACK_IN_PROGRESS, ", ", stack CREATE_COMPLETE, web CREATE_COMPLETE 2"
	ofHooks := map[string]string{"HOOK": "<HookType>A::B::C</HookType>", "HOOKS_DONE": "<ResourceStatusReason>Hook invocations complete.</ResourceStatusReason>"}
	for name, c := range map[string]struct{ events, want string }{
		"a retry with rollback disabled": {
			rollingBack + "stack UPDATE_IN_PROGRESS, stack UPDATE_FAILED, web UPDATE_COMPLETE 50, stack UPDATE_IN_PROGRESS" + created, "touched true, stored 2",
		},
		"a nested stack that had finished": {
			rollingBack + "stack UPDATE_COMPLETE_CLEANUP_IN_PROGRESS, web UPDATE_COMPLETE 50, stack UPDATE_IN_PROGRESS" + created, "touched true, stored 2",
		},
		"an earlier replacement that was rolled back": {
			rollingBack + "stack UPDATE_IN_PROGRESS, stack UPDATE_ROLLBACK_COMPLETE, newer UPDATE_COMPLETE 9, stack UPDATE_IN_PROGRESS" + created, "touched false, stored 2",
		},
		"a stack event in the middle of the deploy": {
			rollingBack + "stack UPDATE_IN_PROGRESS CONFIGURATION_COMPLETE, web UPDATE_COMPLETE 50, stack UPDATE_IN_PROGRESS" + created, "touched true, stored 2",
		},
		"a hook that refused the service's update": {
			rollingBack + "web UPDATE_IN_PROGRESS HOOK, stack UPDATE_IN_PROGRESS" + created, "touched false, stored 2",
		},
		"a stack's hook that ended late": {
			rollingBack + "stack UPDATE_IN_PROGRESS HOOKS_DONE, web UPDATE_COMPLETE 50, stack UPDATE_IN_PROGRESS" + created, "touched true, stored 2",
		},
		"a count that was last left out": {
			rollingBack + "stack UPDATE_IN_PROGRESS, stack UPDATE_COMPLETE, web UPDATE_COMPLETE, stack UPDATE_IN_PROGRESS" + created, "touched false, stored none",
		},
	} {
		var members strings.Builder
		for event := range strings.SplitSeq(c.events, ", ") {
			fields := append(strings.Fields(event), "")
			logicalID := "Web"
			if fields[0] == "stack" {
				logicalID = "shop"
			}
			fmt.Fprintf(&members, `<member><StackId>stack</StackId><LogicalResourceId>%s</LogicalResourceId><PhysicalResourceId>%s</PhysicalResourceId>
				<ResourceStatus>%s</ResourceStatus><ResourceProperties>{"DesiredCount": "%[4]s"}</ResourceProperties><DetailedStatus>%[4]s</DetailedStatus>%s</member>`,
				logicalID, fields[0], fields[1], fields[2], ofHooks[fields[2]])
		}
		events := answering(t, "<DescribeStackEventsResponse><DescribeStackEventsResult><StackEvents>"+members.String()+
			"</StackEvents></DescribeStackEventsResult></DescribeStackEventsResponse>").Events("stack")
		change, err := events.Change(t.Context(), awsclient.Resource{LogicalID: "Web", PhysicalID: "web"})
		got := fmt.Sprintf("touched %t, stored none", change.Touched)
		applied, _ := events.AppliedBeforeDeploy(t.Context(), "Web", "web")
		if stored := awsclient.StoredCount(applied); stored != nil {
			got = fmt.Sprintf("touched %t, stored %d", change.Touched, *stored)
		}
		if got != c.want || err != nil {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}

func TestOnlyAClearAnswerMeansThatAServiceIsGone(t *testing.T) {
	for body, gone := range map[string]bool{
		`{"failures": [{"reason": "MISSING"}]}`:  true,
		`{"services": [{"status": "DRAINING"}]}`: true,
		`{"services": [{"status": "INACTIVE"}]}`: true,
		`{"failures": [{"reason": "INTERNAL"}]}`: false,
		`{}`:                                     false,
	} {
		if found, err := answering(t, body).Service(t.Context(), awsclient.Address{Cluster: "prod", Name: "web"}); found != nil || (err == nil) != gone {
			t.Errorf("%s: got %v, %v", body, found, err)
		}
	}
}
