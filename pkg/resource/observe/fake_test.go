package observe

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/ecsconfig"
)

// fate is what the incoming template says of a resource.
type fate int

const (
	goes fate = iota
	stays
	hasCondition
)

// thing is a deployed resource. The zero thing is a service with no tasks, which runs shop:1 and goes.
type thing struct {
	kind       string
	fate       fate
	tasks      int
	container  string // the default is Image: shop:1
	properties string

	isNew     bool // this deploy made it
	isStale   bool // ECS does not find it at first sight
	vanishes  bool // ECS finds it only at first sight
	isGone    bool // ECS does not find it at all
	isDeleted bool // CloudFormation has deleted it

	shortARN bool
	cluster  string // the default is prod
	name     string // the default is its path, with dashes
	noEvents bool
}

// things is an application's resources, by their paths from the root stack.
type things map[string]thing

func (t thing) address(at string) awsclient.Address {
	return awsclient.Address{Cluster: cmp.Or(t.cluster, "prod"), Name: cmp.Or(t.name, strings.ReplaceAll(at, "/", "-"))}
}

func (t thing) physicalID(at string) string {
	switch {
	case t.kind != "":
		return at
	case t.shortARN:
		return "arn:aws:ecs:r:1:service/" + t.address(at).Name
	}
	return "arn:aws:ecs:r:1:service/" + t.address(at).Cluster + "/" + t.address(at).Name
}

func (t thing) resource(at string) awsclient.Resource {
	resource := awsclient.Resource{LogicalID: path.Base(at), Type: cmp.Or(t.kind, template.ServiceType), PhysicalID: t.physicalID(at)}
	if t.isDeleted {
		resource.Status = "DELETE_COMPLETE"
	}
	return resource
}

func (t thing) service(at string) *awsclient.Service {
	s := &awsclient.Service{Address: t.address(at), Desired: t.tasks, Properties: yaml("{" + t.properties + "}")}
	if s.Properties.Get("TaskDefinition") == nil {
		s.Properties = s.Properties.With("TaskDefinition", tree.String(s.Cluster+"-"+s.Name+":1"))
	}
	if t.isNew {
		s.Created = deployBegan.Add(time.Second)
	}
	return s
}

func yaml(text string) *tree.Node {
	document, err := tree.Parse([]byte(text))
	if err != nil {
		panic(err)
	}
	return document.Root
}

var (
	deployBegan = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
	errRefused  = errors.New("refused")
)

// account is what the fake Readers of one request share.
type account struct {
	things
	isCreate bool
	reads    []string
	failAt   int  // the number of the read that fails, from 1
	isTrying bool // the reads are within Try
	needed   bool // the read that failed was not
}

func (a *account) read(what string) error {
	a.reads = append(a.reads, what)
	if len(a.reads) != a.failAt {
		return nil
	}
	a.needed = !a.isTrying
	return errRefused
}

// fake is the Reader of the stack at a path, which is "." for the root.
type fake struct {
	Reader // what a search does not call
	*account
	at string
}

func (f fake) Try(ctx context.Context, read func(context.Context, Reader) error) bool {
	f.isTrying = true
	defer func() { f.isTrying = false }()
	return read(ctx, f) == nil
}

func (f fake) Stack() awsclient.Stack {
	if f.isCreate {
		return awsclient.Stack{ID: f.at, Status: "CREATE_IN_PROGRESS", Started: deployBegan}
	}
	return awsclient.Stack{ID: f.at, Status: "UPDATE_IN_PROGRESS", Started: deployBegan}
}

func (f fake) listed() map[string]awsclient.Resource {
	listed := map[string]awsclient.Resource{}
	for at, t := range f.things {
		if path.Dir(at) == f.at {
			listed[path.Base(at)] = t.resource(at)
		}
	}
	return listed
}

func (f fake) List(context.Context) (map[string]awsclient.Resource, error) {
	return f.listed(), f.read("List")
}

func (f fake) Resources(_ context.Context, logicalIDs []string) ([]awsclient.Resource, error) {
	var resources []awsclient.Resource
	for _, id := range logicalIDs {
		resources = append(resources, f.listed()[id])
	}
	return resources, f.read("Resources")
}

func (f fake) Declared(_ context.Context, logicalID string) (*template.Resource, error) {
	declared := map[fate]*template.Resource{stays: {}, hasCondition: {Condition: "On"}}
	return declared[f.things[path.Join(f.at, logicalID)].fate], f.read("Declared")
}

func (f fake) AppliedBeforeDeploy(ctx context.Context, resource awsclient.Resource) (*tree.Node, error) {
	return f.Applied(ctx, resource)
}

func (f fake) Applied(_ context.Context, resource awsclient.Resource) (*tree.Node, error) {
	t := f.things[path.Join(f.at, resource.LogicalID)]
	if t.noEvents {
		return nil, f.read("Applied")
	}
	return tree.Pair("Cluster", tree.String(t.address("").Cluster)), f.read("Applied")
}

func (f fake) Parent(context.Context) (Reader, error) {
	if f.at == "." {
		return nil, nil
	}
	return fake{account: f.account, at: path.Dir(f.at)}, f.read("Parent")
}

func (f fake) Nested(stack awsclient.Resource) Reader {
	return fake{account: f.account, at: stack.PhysicalID}
}

func (f fake) active(address awsclient.Address, atFirstSight bool) *awsclient.Service {
	for _, at := range slices.Sorted(maps.Keys(f.things)) {
		t := f.things[at]
		isUnseen := t.isGone || (t.isStale && atFirstSight) || (t.vanishes && !atFirstSight)
		if t.address(at) == address && !isUnseen {
			return t.service(at)
		}
	}
	return nil
}

func (f fake) Services(_ context.Context, addresses []awsclient.Address) (map[awsclient.Address]*awsclient.Service, error) {
	services := map[awsclient.Address]*awsclient.Service{}
	for _, address := range addresses {
		if address.Cluster == "" {
			panic("ECS would look in the default cluster")
		}
		services[address] = f.active(address, true)
	}
	return services, f.read("Services")
}

func (f fake) Service(_ context.Context, places []awsclient.Address) (*awsclient.Service, error) {
	var found *awsclient.Service
	for _, place := range places {
		found = cmp.Or(found, f.active(place, false))
	}
	return found, f.read("Service")
}

func (f fake) Tasks(_ context.Context, references []*tree.Node) ([]ecsconfig.Task, error) {
	tasks := make([]ecsconfig.Task, len(references))
	for at, t := range f.things {
		for i, reference := range references {
			if tree.Equal(t.service(at).Properties.Get("TaskDefinition"), reference) {
				tasks[i] = ecsconfig.TaskOf(yaml("ContainerDefinitions: [{" + cmp.Or(t.container, "Image: 'shop:1'") + "}]"))
			}
		}
	}
	tasks[0].Family = tree.String("shop") // which counts only where the service names no task definition, as in a plan
	return tasks, f.read("Tasks")
}

func (f fake) Range(context.Context, awsclient.Address) (*awsclient.Range, error) {
	return &awsclient.Range{Min: 3, Max: 30}, f.read("Range")
}
