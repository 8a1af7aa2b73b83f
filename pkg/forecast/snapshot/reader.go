package snapshot

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/clock"
)

// Reader reads the snapshots of one region, and shares among them what is not about one stack.
// It is safe for concurrent use.
type Reader struct {
	aws      *awsclient.Client
	objects  Objects
	exports  once[map[string]awsclient.Export]
	provider once[Provider]
	schemas  sync.Map // of *once[live.Schema], by resource type
}

// Objects reads templates from S3. It is passed in, so that a Lambda need not link S3's client.
type Objects interface {
	Read(ctx context.Context, object template.Object) ([]byte, error)
}

// NewReader returns a Reader on the SDK's configuration.
func NewReader(config aws.Config, objects Objects) *Reader {
	return &Reader{aws: awsclient.New(config), objects: objects}
}

// Read reads a stack by name or id. A stack that does not exist is no error.
func (r *Reader) Read(ctx context.Context, stack string) (*Snapshot, error) {
	snapshots, err := r.ReadAll(ctx, []string{stack})
	if err != nil {
		return nil, err
	}
	return snapshots[0], snapshots[0].Root.Err
}

// ReadRest is Read for a caller that has described the stack, and has its template unless that is nil.
func (r *Reader) ReadRest(ctx context.Context, described awsclient.Stack, deployed *template.Template) (*Snapshot, error) {
	root := r.readStack(ctx, described.ID, &Stack{Stack: described, Template: deployed})
	snapshots, err := r.withServices(ctx, root)
	if err != nil {
		return nil, err
	}
	return snapshots[0], root.Err
}

// ReadAll reads many stacks, with their services in shared batches. A stack that cannot be
// read has its error in Root.Err.
func (r *Reader) ReadAll(ctx context.Context, stacks []string) ([]*Snapshot, error) {
	roots := make([]*Stack, len(stacks))
	err := awsclient.Each(ctx, stacks, func(ctx context.Context, i int, name string) error {
		roots[i] = r.readRoot(ctx, name)
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	return r.withServices(ctx, roots...)
}

// withServices returns a snapshot of each root, with its services and their ranges.
func (r *Reader) withServices(ctx context.Context, roots ...*Stack) ([]*Snapshot, error) {
	var snapshots []*Snapshot
	var all Snapshot
	for _, root := range roots {
		snapshots = append(snapshots, &Snapshot{Root: root, Region: r.aws.Region(), Now: clock.Now(ctx), events: map[string]*awsclient.Events{}})
		for _, address := range root.addresses() {
			_, _ = all.Services.Get(address)
			_, _ = all.Ranges.Get(address)
		}
	}
	if err := awsclient.Together(ctx, r.inputReads(&all)...); err != nil {
		return nil, err
	}
	for _, s := range snapshots {
		for _, address := range s.Root.addresses() {
			running, err := all.Services.Get(address)
			s.Services.Put(address, running, err)
			bounds, err := all.Ranges.Get(address)
			s.Ranges.Put(address, bounds, err)
		}
	}
	return snapshots, nil
}

func (r *Reader) readRoot(ctx context.Context, name string) *Stack {
	described, err := r.aws.Stack(ctx, name)
	if errors.Is(err, awsclient.ErrNoStack) {
		return Absent()
	}
	if err != nil {
		return unreadable(name, err)
	}
	if described.IsEmpty() {
		s := Absent()
		s.Status = described.Status
		return s
	}
	return r.readStack(ctx, described.ID, &Stack{Stack: described})
}

// readStack reads what s lacks.
func (r *Reader) readStack(ctx context.Context, id string, s *Stack) *Stack {
	var describeErr error
	err := awsclient.Together(ctx,
		func(context.Context) error {
			// Only this call tells a missing stack from other faults, so theirs must not cancel it.
			if s.ID == "" {
				s.Stack, describeErr = r.aws.Stack(ctx, id)
			}
			return nil
		},
		func(ctx context.Context) (err error) {
			if s.Template == nil {
				s.Template, err = r.aws.Template(ctx, id)
			}
			return err
		},
		func(ctx context.Context) (err error) {
			s.Resources, err = r.aws.Resources(ctx, id)
			return err
		})
	if err := cmp.Or(describeErr, err); err != nil {
		return unreadable(id, err)
	}
	s.Children, err = r.readChildren(ctx, s)
	if err != nil {
		return unreadable(id, err)
	}
	return s
}

func (r *Reader) readChildren(ctx context.Context, parent *Stack) (map[string]*Stack, error) {
	var nested []awsclient.Resource
	for id, resource := range parent.Resources {
		if template.IsNested(resource.Type) && parent.Has(id) {
			nested = append(nested, resource)
		}
	}
	read := make([]*Stack, len(nested))
	err := awsclient.Each(ctx, nested, func(ctx context.Context, i int, resource awsclient.Resource) error {
		read[i] = r.readStack(ctx, resource.PhysicalID, &Stack{})
		return nil
	})
	children := map[string]*Stack{}
	for i, resource := range nested {
		children[resource.LogicalID] = read[i]
	}
	return children, err
}

func unreadable(name string, err error) *Stack {
	s := Absent()
	s.Name = name
	s.Err = err
	return s
}

// addresses returns where the services of a stack and its children are. It leaves out those
// with a short ARN, whose cluster takes evaluating.
func (s *Stack) addresses() []awsclient.Address {
	var found []awsclient.Address
	for id, resource := range s.Resources {
		address := awsclient.AddressOf(resource.PhysicalID)
		if resource.Type == template.ServiceType && s.Has(id) && address.Cluster != "" {
			found = append(found, address)
		}
	}
	for _, child := range s.Children {
		found = append(found, child.addresses()...)
	}
	return found
}

func (r *Reader) schema(ctx context.Context, resourceType string) (awsclient.Schema, error) {
	shared, _ := r.schemas.LoadOrStore(resourceType, &once[awsclient.Schema]{})
	return shared.(*once[awsclient.Schema]).get(ctx, func(ctx context.Context) (awsclient.Schema, error) { return r.aws.Schema(ctx, resourceType) })
}

// once is a value that is read at most one time.
type once[V any] struct {
	done  sync.Once
	entry entry[V]
}

func (o *once[V]) get(ctx context.Context, read func(context.Context) (V, error)) (V, error) {
	o.done.Do(func() { o.entry.value, o.entry.err = read(ctx) })
	return o.entry.value, o.entry.err
}
