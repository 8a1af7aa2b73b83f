package awsclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/count"
	"github.com/headcount/headcount/pkg/ecsconfig"
)

// ServicesPerCall is the most that DescribeServices takes.
const ServicesPerCall = 10

// Address is where a service is.
type Address struct{ Cluster, Name string }

// AddressOf reads a service's ARN. A short ARN, from before 2021, leaves Cluster empty.
func AddressOf(arn string) Address {
	if parts := strings.Split(arn, "/"); len(parts) == 3 {
		return Address{parts[1], parts[2]}
	}
	return Address{Name: ecsconfig.Name(arn)}
}

// Service is an ACTIVE service.
type Service struct {
	Address
	Desired     int
	Running     int
	Created     time.Time
	LatestEvent string
	Health      count.Health
	Properties  *tree.Node // spelled as a template would spell them
}

// Count returns the desired count, or nil for no service.
func (s *Service) Count() *int {
	if s == nil {
		return nil
	}
	return &s.Desired
}

// Service reads one service, and returns nil if it is not ACTIVE.
func (c *Client) Service(ctx context.Context, address Address) (*Service, error) {
	found, err := c.describe(ctx, address.Cluster, []string{address.Name})
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, nil
	}
	return found[0], nil
}

// Services reads services, and leaves out those that are not ACTIVE. Its calls follow one another,
// to leave ECS's rate to a deploy's other requests.
func (c *Client) Services(ctx context.Context, addresses []Address) (map[Address]*Service, error) {
	services := map[Address]*Service{}
	for _, batch := range Batches(addresses) {
		var names []string
		for _, address := range batch {
			names = append(names, address.Name)
		}
		found, err := c.describe(ctx, batch[0].Cluster, names)
		if err != nil {
			return nil, err
		}
		for _, s := range found {
			services[s.Address] = s
		}
	}
	return services, nil
}

// Batches splits addresses into those that one call can read.
func Batches(addresses []Address) [][]Address {
	byCluster := map[string][]Address{}
	for _, address := range addresses {
		byCluster[address.Cluster] = append(byCluster[address.Cluster], address)
	}
	var batches [][]Address
	for _, cluster := range slices.Sorted(maps.Keys(byCluster)) {
		batches = slices.AppendSeq(batches, slices.Chunk(byCluster[cluster], ServicesPerCall))
	}
	return batches
}

// describe folds every way of being gone into absence: MISSING, no such cluster, DRAINING, INACTIVE.
func (c *Client) describe(ctx context.Context, cluster string, names []string) ([]*Service, error) {
	out, err := c.ecs().DescribeServices(ctx, &ecs.DescribeServicesInput{Cluster: &cluster, Services: names})
	if hasCode(err, "ClusterNotFoundException", "") {
		return nil, nil
	}
	if err == nil {
		err = unaccounted(out, len(names))
	}
	if err != nil {
		return nil, cannot(err, "read service %s in cluster %s", strings.Join(names, ", "), cluster)
	}
	var services []*Service
	for _, found := range out.Services {
		if aws.ToString(found.Status) != "ACTIVE" {
			continue
		}
		s, err := newService(found, cluster)
		if err != nil {
			return nil, err
		}
		services = append(services, s)
	}
	return services, nil
}

func newService(found types.Service, cluster string) (*Service, error) {
	properties, err := asTemplate(found, cluster)
	if err != nil {
		return nil, err
	}
	s := &Service{
		Address:    Address{cluster, aws.ToString(found.ServiceName)},
		Desired:    int(found.DesiredCount),
		Running:    int(found.RunningCount),
		Created:    aws.ToTime(found.CreatedAt),
		Health:     healthOf(found),
		Properties: properties,
	}
	if len(found.Events) > 0 {
		s.LatestEvent = aws.ToString(found.Events[0].Message)
	}
	return s, nil
}

// unaccounted fails unless ECS described each service or said that it is missing.
func unaccounted(out *ecs.DescribeServicesOutput, asked int) error {
	for _, failure := range out.Failures {
		reason := aws.ToString(failure.Reason)
		if reason != "MISSING" {
			return fmt.Errorf("ECS reports %s", reason)
		}
	}
	if len(out.Services)+len(out.Failures) < asked {
		return errors.New("ECS's answer leaves it out")
	}
	return nil
}

// asTemplate relies on the SDK naming its fields as CloudFormation does, with few exceptions.
func asTemplate(s types.Service, cluster string) (*tree.Node, error) {
	view := struct {
		types.Service
		Cluster                     string
		Role                        *string
		PlacementStrategies         []types.PlacementStrategy
		ServiceConnectConfiguration *types.ServiceConnectConfiguration
		VolumeConfigurations        []types.ServiceVolumeConfiguration
		VpcLatticeConfigurations    []types.VpcLatticeConfiguration
	}{Service: s, Cluster: cluster, Role: s.RoleArn, PlacementStrategies: s.PlacementStrategy}
	for _, d := range s.Deployments {
		if aws.ToString(d.Status) == "PRIMARY" {
			view.ServiceConnectConfiguration = d.ServiceConnectConfiguration
			view.VolumeConfigurations = d.VolumeConfigurations
			view.VpcLatticeConfigurations = d.VpcLatticeConfigurations
		}
	}
	view.Events = nil
	view.Deployments = nil
	view.TaskSets = nil
	return tree.From(view)
}

// Tags reads a service's tags.
func (c *Client) Tags(ctx context.Context, address Address) (map[string]string, error) {
	out, err := c.ecs().DescribeServices(ctx, &ecs.DescribeServicesInput{
		Cluster: &address.Cluster, Services: []string{address.Name}, Include: []types.ServiceField{types.ServiceFieldTags},
	})
	if err != nil {
		return nil, cannot(err, "read the tags of service %s", address.Name)
	}
	tags := map[string]string{}
	for _, found := range out.Services {
		for _, tag := range found.Tags {
			tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
		}
	}
	return tags, nil
}

// ErrNoService is the error of a write to a service that ECS does not find active.
var ErrNoService = errors.New("ECS does not find it active")

// SetCount is Headcount's only write to ECS. It carries the count and nothing else, and is never
// retried, since the count that it was based on may have moved. It returns the service as the
// write left it, which unlike a read is never stale.
func (c *Client) SetCount(ctx context.Context, address Address, count int) (*Service, error) {
	in := &ecs.UpdateServiceInput{Cluster: &address.Cluster, Service: &address.Name, DesiredCount: new(int32(count))}
	out, err := c.Once().ecs().UpdateService(ctx, in)
	for _, code := range []string{"ServiceNotFoundException", "ServiceNotActiveException", "ClusterNotFoundException"} {
		if hasCode(err, code, "") {
			err = ErrNoService
		}
	}
	if err != nil {
		return nil, cannot(err, "raise service %s in cluster %s to %d", address.Name, address.Cluster, count)
	}
	return newService(*cmp.Or(out.Service, &types.Service{}), address.Cluster)
}

// Largest returns the service with the highest desired count, or nil if there is none.
func Largest(services ...*Service) *Service {
	var largest *Service
	for _, s := range services {
		if s == nil {
			continue
		}
		if largest == nil || s.Desired > largest.Desired {
			largest = s
		}
	}
	return largest
}
