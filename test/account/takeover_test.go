package account

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/headcount/headcount/pkg/wire"
)

// byMacro leaves the wiring to the macro, which orders the scalable target after the handoff.
func byMacro(template string) string { return template }

// unordered wires a template as by hand, so that a new service has autoscaling while its tasks start.
func unordered(template string) string {
	plain := strings.Replace(template, "Transform: Headcount\n", "", 1)
	wired := must(wire.Options{}.Add([]byte(plain))).Text
	return regexp.MustCompile(`(?m)^ *DependsOn: .*\n`).ReplaceAllString(string(wired), "")
}

// busyAtSix creates a stack whose service Web has six busy tasks.
func (p *place) busyAtSix(t *testing.T, template string) *stack {
	s := p.createFrom(t, template, parameters{})
	s.change("Web", toSix)
	p.sleep(5 * time.Minute) // for the tasks to warm up
	return s
}

// renamesToIdle gives the new service no work, so its policy scales it in as soon as it can.
func renamesToIdle(wiring func(template string) string) func(*testing.T, *place) string {
	return func(t *testing.T, p *place) string {
		template := read("testdata/takeover.yaml")
		s := p.busyAtSix(t, wiring(template))
		old := s.physicalID("Web")
		s.body = wiring(strings.ReplaceAll(template, "Web", "Site"))
		s.startUpdate(parameters{"Work": "sleep 86400"})

		var mostRunning int32
		for isOpen := true; isOpen; isOpen = s.status() == "UPDATE_IN_PROGRESS" {
			p.sleep(5 * time.Second)
			mostRunning = max(mostRunning, s.serviceBeside(old).RunningCount)
		}
		status := s.rest()
		if status == "UPDATE_COMPLETE" && mostRunning < 6 {
			t.Errorf("the old service went when the new one had run only %d tasks", mostRunning)
		}
		if status != "UPDATE_COMPLETE" && s.service("Web").DesiredCount != 6 {
			t.Error("the failed deploy did not leave the old service at 6")
		}
		return fmt.Sprintf("%s; %d ran; raised again: %t", status, mostRunning, s.writesOf("SiteHandoff") > 1)
	}
}

// writesOf counts a resource's writes to ECS in the provider's log.
func (s *stack) writesOf(logicalID string) (writes int) {
	s.sleep(time.Minute) // for the log to arrive
	for line := range strings.Lines(s.log()) {
		var record struct{ Msg, Stack, Resource string }
		_ = json.Unmarshal([]byte(line), &record) // Lambda's own lines are not JSON
		if record.Msg == "write" && record.Stack == s.id && record.Resource == logicalID {
			writes++
		}
	}
	return writes
}

// serviceBeside returns the cluster's other service, or the zero value while there is none.
func (s *stack) serviceBeside(arn string) types.Service {
	cluster := s.physicalID("Cluster")
	for _, other := range must(s.ecs.ListServices(ctx, &ecs.ListServicesInput{Cluster: &cluster})).ServiceArns {
		found := must(s.ecs.DescribeServices(ctx, &ecs.DescribeServicesInput{Cluster: &cluster, Services: []string{other}})).Services
		if other != arn && len(found) > 0 {
			return found[0]
		}
	}
	return types.Service{}
}

func replacesWithUnhealthy(t *testing.T, p *place) string {
	s := p.busyAtSix(t, read("testdata/takeover.yaml"))
	before := s.physicalID("Web")
	status := s.update(parameters{"Name": "unhealthy", "HealthCheck": "exit 1"})
	if s.physicalID("Web") != before {
		t.Error("the old service is gone")
	}
	return fmt.Sprintf("%s; %d running", status, s.service("Web").RunningCount)
}
