package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/headcount/headcount/pkg/internal/service"
	"github.com/headcount/headcount/pkg/internal/tree"
)

// servicesPerCall is the most that DescribeServices takes.
const servicesPerCall = 10

// Address is where a service is.
type Address struct{ Cluster, Name string }

// AddressOf reads a service's ARN. A short ARN, from before 2021, leaves Cluster empty.
func AddressOf(arn string) Address {
	if parts := strings.Split(arn, "/"); len(parts) == 3 {
		return Address{parts[1], parts[2]}
	}
	return Address{Name: service.Name(arn)}
}

// Service is an ACTIVE service.
type Service struct {
	Address
	Desired, Running int
	Created          time.Time
	LatestEvent      string
	Properties       *tree.Node // spelled as a template would spell them
}

// Count returns the desired count, or nil for no service.
func (s *Service) Count() *int {
	if s == nil {
		return nil
	}
	return &s.Desired
}

// Find reads a service by its ARN, and returns nil if it is not ACTIVE. For a short ARN it
// tries each of clusters, where "" is a cluster that the template does not name.
func (c *Client) Find(ctx context.Context, arn string, clusters ...string) (*Service, error) {
	address := AddressOf(arn)
	if arn == "" {
		return nil, nil
	}
	if address.Cluster != "" {
		return c.Service(ctx, address)
	}
	named := false
	for _, cluster := range slices.Compact(slices.Clone(clusters)) {
		if address.Cluster = service.Name(cluster); cluster == "" {
			address.Cluster = "default"
		}
		if found, err := c.Service(ctx, address); found != nil || err != nil {
			return found, err
		}
		named = named || cluster != ""
	}
	if !named {
		return nil, fmt.Errorf("cannot find service %s: its ARN names no cluster, and it is not in the default one; give the resource the service's Cluster", address.Name)
	}
	return nil, nil
}

// Service reads one service, and returns nil if it is not ACTIVE.
func (c *Client) Service(ctx context.Context, address Address) (*Service, error) {
	found, err := c.describe(ctx, address.Cluster, []string{address.Name})
	if len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// Services reads many services in batches, and leaves out those that are not ACTIVE.
func (c *Client) Services(ctx context.Context, addresses []Address) (map[Address]*Service, error) {
	type batch struct {
		cluster string
		names   []string
	}
	byCluster := map[string][]string{}
	for _, address := range addresses {
		byCluster[address.Cluster] = append(byCluster[address.Cluster], address.Name)
	}
	var batches []batch
	for cluster, names := range byCluster {
		for chunk := range slices.Chunk(names, servicesPerCall) {
			batches = append(batches, batch{cluster, chunk})
		}
	}
	found := make([][]*Service, len(batches))
	err := Each(ctx, batches, func(ctx context.Context, i int, b batch) (err error) {
		found[i], err = c.describe(ctx, b.cluster, b.names)
		return err
	})
	services := map[Address]*Service{}
	for _, s := range slices.Concat(found...) {
		services[s.Address] = s
	}
	return services, err
}

// describe folds every way of being gone into absence: MISSING, no such cluster, DRAINING, INACTIVE.
func (c *Client) describe(ctx context.Context, cluster string, names []string) ([]*Service, error) {
	out, err := c.ecs.DescribeServices(ctx, &ecs.DescribeServicesInput{Cluster: &cluster, Services: names})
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
		s := &Service{Address: Address{cluster, aws.ToString(found.ServiceName)}, Desired: int(found.DesiredCount), Running: int(found.RunningCount), Created: aws.ToTime(found.CreatedAt)}
		if len(found.Events) > 0 {
			s.LatestEvent = aws.ToString(found.Events[0].Message)
		}
		if s.Properties, err = asTemplate(found, cluster); err != nil {
			return nil, err
		}
		services = append(services, s)
	}
	return services, nil
}

// unaccounted fails unless ECS described each service or said that it is missing.
func unaccounted(out *ecs.DescribeServicesOutput, asked int) error {
	for _, failure := range out.Failures {
		if reason := aws.ToString(failure.Reason); reason != "MISSING" {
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
			view.ServiceConnectConfiguration, view.VolumeConfigurations, view.VpcLatticeConfigurations = d.ServiceConnectConfiguration, d.VolumeConfigurations, d.VpcLatticeConfigurations
		}
	}
	view.Events, view.Deployments, view.TaskSets = nil, nil, nil
	return tree.From(view)
}

// Tags reads a service's tags.
func (c *Client) Tags(ctx context.Context, address Address) (map[string]string, error) {
	out, err := c.ecs.DescribeServices(ctx, &ecs.DescribeServicesInput{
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

// SetCount is Headcount's only write. It carries the count and nothing else.
func (c *Client) SetCount(ctx context.Context, address Address, count int) error {
	_, err := c.ecs.UpdateService(ctx, &ecs.UpdateServiceInput{Cluster: &address.Cluster, Service: &address.Name, DesiredCount: new(int32(count))})
	return cannot(err, "raise service %s in cluster %s to %d", address.Name, address.Cluster, count)
}

// Largest returns the service with the highest desired count, or nil if there is none.
func Largest(services ...*Service) (largest *Service) {
	for _, s := range services {
		if s != nil && (largest == nil || s.Desired > largest.Desired) {
			largest = s
		}
	}
	return largest
}
