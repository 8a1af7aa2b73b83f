package sandbox

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/headcount/headcount/pkg/internal/tree"
)

// BrokenImage is an image whose tasks never start. So is any that has its tag.
const BrokenImage = "busybox:" + brokenTag

const (
	brokenTag   = "does-not-exist"
	taskStartup = 10 * time.Second
)

// Who set a count.
const (
	ByCloudFormation = "CloudFormation"
	ByAutoscaling    = "autoscaling"
	ByAPI            = "UpdateService"
)

// Service is an ECS service and its past.
type Service struct {
	ARN, Cluster, Name string
	History            []Change // each time that the desired count was set; deletion sets 0
}

// Change is one setting of a desired count.
type Change struct {
	At    time.Time
	Count int
	By    string
}

// Count returns the desired count.
func (s Service) Count() int { return s.History[len(s.History)-1].Count }

// RunningAt returns the tasks that had had time to start, and had not been stopped.
func (s Service) RunningAt(t time.Time) int {
	running := 0
	for _, c := range s.History {
		if !c.At.After(t.Add(-taskStartup)) {
			running = c.Count
		} else if !c.At.After(t) {
			running = min(running, c.Count)
		}
	}
	return running
}

func (s Service) targetID() string { return "service/" + s.Cluster + "/" + s.Name }

type ecsService struct {
	Service
	active     bool
	properties *tree.Node
	stackTags  map[string]string
}

// Service returns the service behind a stack's logical id, and whether there is one.
func (s *Sandbox) Service(stackName, logicalID string) (Service, bool) {
	defer s.lock()()
	if st := s.findStack(stackName); st != nil && st.resources[logicalID] != nil {
		if service := s.serviceOf(st.resources[logicalID]); service != nil {
			return service.Service, true
		}
	}
	return Service{}, false
}

// Reread returns a service as it is now, even if it has been replaced or deleted.
func (s *Sandbox) Reread(service Service) Service {
	defer s.lock()()
	return s.findService(service.Cluster, service.Name).Service
}

// Scale sets a service's count, as autoscaling would. It ignores one that has been deleted.
func (s *Sandbox) Scale(service Service, count int) {
	defer s.lock()()
	if found := s.findService(service.Cluster, service.Name); found.active {
		s.setCount(found, count, ByAutoscaling)
	}
}

// Edit changes a service outside its stack. properties is YAML or JSON, as in a template.
func (s *Sandbox) Edit(service Service, properties string) error {
	defer s.lock()()
	doc, err := tree.Parse([]byte(properties))
	if err != nil {
		return err
	}
	found := s.findService(service.Cluster, service.Name)
	for _, f := range doc.Root.Fields() {
		found.properties = found.properties.With(f.Key, f.Value)
	}
	return nil
}

// findService returns the latest service of that name, active or not.
func (s *Sandbox) findService(cluster, name string) *ecsService {
	for _, service := range slices.Backward(s.services) {
		if service.Cluster == cluster && service.Name == name {
			return service
		}
	}
	return nil
}

func (s *Sandbox) setCount(service *ecsService, count int, by string) {
	service.History = append(service.History, Change{s.Now(), count, by})
}

func (s *Sandbox) running(service *ecsService) int {
	running := service.RunningAt(s.Now())
	return min(running, cmp.Or(s.options.TaskLimit, running))
}

func (s *Sandbox) isBroken(service *ecsService) bool {
	reference := service.properties.Get("TaskDefinition")
	broken := func(n *tree.Node) bool { return strings.Contains(n.Text(), brokenTag) }
	return broken(reference) || s.definitions[s.definitionARN(reference.Text())].Contains(broken)
}

// definitionARN completes a family, or a family and revision.
func (s *Sandbox) definitionARN(reference string) string {
	name := lastSegment(reference)
	if !strings.Contains(name, ":") {
		name = fmt.Sprintf("%s:%d", name, max(s.revisions[name], 1))
	}
	return arn("ecs", "task-definition/"+name)
}

type taskDefinitionHandler struct{ opaque }

func (taskDefinitionHandler) replaces(old, properties *tree.Node) bool {
	return !tree.Equal(old.With("Tags", nil), properties.With("Tags", nil))
}

func (h taskDefinitionHandler) create(r *resource) error {
	family := lastSegment(cmp.Or(r.properties.Get("Family").Text(), h.unique(h.stack.name+"-"+r.id)))
	h.revisions[family]++
	r.physicalID = h.definitionARN(fmt.Sprintf("%s:%d", family, h.revisions[family]))
	h.definitions[r.physicalID] = r.properties.With("Family", tree.String(family))
	return nil
}
