package account

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	cfn "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"github.com/headcount/headcount/pkg/sandbox"
)

var toSix = ecs.UpdateServiceInput{DesiredCount: new(int32(6))}

// Each check returns what it saw. It fails only where the product breaks its promise.
var checks = []struct {
	name string
	run  func(*testing.T, *place) string
}{
	{"the example keeps its count", func(t *testing.T, p *place) string {
		s := p.create(t, "../../template/macro-service.yaml", parameters{})
		created := s.service("Worker").DesiredCount
		s.change("Worker", toSix)
		status := s.update(parameters{"Image": "nginx:alpine"})
		// Its scaling policy may scale in meanwhile, so ask what the deploy sent.
		return fmt.Sprintf("created at %d; %s sent %v", created, status, s.lastUpdate("Worker")["DesiredCount"])
	}},
	{"1 what a rollback sends", func(t *testing.T, p *place) string {
		s := p.probe(t, nil)
		s.change("Service", toSix)
		status := s.update(parameters{"Image": sandbox.BrokenImage})
		if count := s.service("Service").DesiredCount; count != 6 {
			t.Errorf("the failed deploy ended at %d, not 6", count)
		}
		return fmt.Sprintf("%s sent %v", status, s.lastUpdate("Service")["DesiredCount"])
	}},
	{"2 a stack tag", func(t *testing.T, p *place) string {
		s := p.probe(t, nil)
		s.change("Service", toSix)
		s.update(nil, cfn.Tag{Key: new("check"), Value: new("2")})
		return fmt.Sprintf("custom resource invoked: %t; count %d", s.lastUpdate("Keeper") != nil, s.service("Service").DesiredCount)
	}},
	{"3 a count update after an outside release", func(t *testing.T, p *place) string {
		s := p.probe(t, parameters{"Count": "0"})
		s.change("Service", ecs.UpdateServiceInput{TaskDefinition: new(s.physicalID("Release"))})
		status := s.update(parameters{"Count": "1"})
		return fmt.Sprintf("%s; release undone: %t", status, *s.service("Service").TaskDefinition != s.physicalID("Release"))
	}},
	{"3 a count update under CODE_DEPLOY", func(t *testing.T, p *place) string {
		return p.probe(t, parameters{"Count": "0", "Controller": "CODE_DEPLOY"}).update(parameters{"Count": "1"})
	}},
	{"4 LaunchType removed", replaces("Launch", "provider")},
	{"4 LaunchType switched", replaces("Launch", "EC2")},
	{"4 cluster name to ARN", replaces("ClusterAs", "arn")},
	{"4 REPLICA added", replaces("Scheduling", "REPLICA")},
	{"5 what the provider reads mid-deploy", readsMidDeploy},
	{"6 the deploy after a rollback", func(t *testing.T, p *place) string {
		s := p.probe(t, nil)
		s.change("Service", toSix)
		s.update(parameters{"Image": sandbox.BrokenImage})
		s.change("Service", ecs.UpdateServiceInput{DesiredCount: new(int32(3))})
		status := s.update(parameters{"Image": "nginx:stable", "Unrelated": "1"})
		return fmt.Sprintf("%s; count %d", status, s.service("Service").DesiredCount)
	}},
	{"7 an import in a macro's output", func(t *testing.T, p *place) string {
		s := p.create(t, "../../template/macro-service.yaml", parameters{})
		return "created " + s.physicalID("WorkerHandoff")
	}},
	{"8 the refresh parameter and a stack tag", func(t *testing.T, p *place) string {
		s := p.probe(t, parameters{"Wakes": "every-deploy"})
		s.change("Service", toSix)
		s.update(nil, cfn.Tag{Key: new("check"), Value: new("8")})
		return fmt.Sprintf("custom resource invoked: %t; count %d", s.lastUpdate("Keeper") != nil, s.service("Service").DesiredCount)
	}},
	{"9 the guard's write in a blue/green deployment", guardWrites("Strategy", "BLUE_GREEN")},
	{"9 the guard's write in a circuit breaker's rollback", guardWrites("BreakerRollsBack", "true")},
	{"10 the stack's time after a rollback", func(t *testing.T, p *place) string {
		s := p.probe(t, nil)
		status := s.update(parameters{"Image": sandbox.BrokenImage})
		return fmt.Sprintf("%s; LastUpdatedTime precedes the failure: %t", status, s.lastUpdated().Before(s.failedAt("Service")))
	}},
	{"11 a rename", renamesToIdle(byMacro)},
	{"11 a rename whose target does not wait", renamesToIdle(unordered)},
	{"12 an unhealthy replacement", replacesWithUnhealthy},
	{"13 the gate objects to a reset", gateObjects},
	{"14 a hook in a rollback", hookInRollback},
	{"15 a hook for a nested stack", hookForNestedStack},
	{"16 a hook when the template stays", hookForSameTemplate},
	{"17 the side that a hook reads", sideInsideHook},
	{"18 a change set inside a hook", changeSetInsideHook},
}

// guardWrites makes the guard write while ECS is in the middle of a deployment of some kind.
func guardWrites(parameter, value string) func(*testing.T, *place) string {
	return func(t *testing.T, p *place) string {
		s := p.probe(t, parameters{parameter: value})
		s.change("Service", toSix)
		status := s.update(parameters{"Image": sandbox.BrokenImage})
		service := s.service("Service")
		return fmt.Sprintf("%s; %d of %d running", status, service.RunningCount, service.DesiredCount)
	}
}

func replaces(parameter, value string) func(*testing.T, *place) string {
	return func(t *testing.T, p *place) string {
		s := p.probe(t, parameters{"Count": "0"})
		before := s.physicalID("Service")
		status := s.update(parameters{parameter: value})
		return fmt.Sprintf("%s; replaced: %t", status, s.physicalID("Service") != before)
	}
}

// readsMidDeploy reports, from the provider's log, a create, a replacement, and one that is rolled back.
func readsMidDeploy(t *testing.T, p *place) string {
	s := p.probe(t, nil)
	s.update(parameters{"Name": "second"})
	s.update(parameters{"Name": "third", "Image": sandbox.BrokenImage})
	p.sleep(time.Minute) // for the log to arrive
	var seen []string
	for line := range strings.Lines(p.log()) {
		var record struct{ Msg, Stack, Action, StackStatus, ServiceStatus, ServiceARN string }
		if json.Unmarshal([]byte(line), &record) == nil && record.Msg == "decision" && record.Stack == s.id {
			name := record.ServiceARN[strings.LastIndex(record.ServiceARN, "/")+1:]
			seen = append(seen, fmt.Sprintf("%s: %s, service %q %q", record.Action, record.StackStatus, name, record.ServiceStatus))
		}
	}
	return strings.Join(seen, "; ")
}

// observe runs every check, and returns what each saw.
func observe(t *testing.T, label string, p *place) map[string]string {
	seen := map[string]string{}
	for _, check := range checks {
		t.Run(label+"/"+check.name, func(t *testing.T) { seen[check.name] = check.run(t, p) })
	}
	return seen
}
