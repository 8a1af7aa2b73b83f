// Package awsclient makes every AWS call, and returns plain values. A call is retried for as long
// as its Client's Patience lasts, and its error names the IAM action.
package awsclient

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
)

const attemptTimeout = 10 * time.Second // so that one hung connection leaves time for another

// Client calls AWS. It makes each of the SDK's clients on demand, as a request needs few of them.
type Client struct {
	base    aws.Config // without the retrier
	tasks   *sync.Map  // the service.Task of each revision read so far
	retrier retrier
	stacks  func() *cloudformation.Client
	ecs     func() *ecs.Client
	scaling func() *applicationautoscaling.Client
}

// New returns a Client on the SDK's configuration. Each of its calls has the usual patience.
func New(config aws.Config) *Client {
	config = config.Copy()
	config.HTTPClient = HTTPClient(config.HTTPClient, attemptTimeout)
	config.Retryer = func() aws.Retryer { return aws.NopRetryer{} }
	config.RetryMaxAttempts = 0 // patience bounds the retries, whatever the profile says
	return newClient(config, retrier{pauses: new(atomic.Uint64)}, new(sync.Map))
}

func newClient(base aws.Config, r retrier, tasks *sync.Map) *Client {
	c := &Client{base: base, retrier: r, tasks: tasks}
	c.stacks = sync.OnceValue(func() *cloudformation.Client { return cloudformation.NewFromConfig(c.Config()) })
	c.ecs = sync.OnceValue(func() *ecs.Client { return ecs.NewFromConfig(c.Config()) })
	c.scaling = sync.OnceValue(func() *applicationautoscaling.Client { return applicationautoscaling.NewFromConfig(c.Config()) })
	return c
}

// With returns a Client whose calls share a Patience.
func (c *Client) With(p *Patience) *Client {
	return newClient(c.base, retrier{patience: p, pauses: c.retrier.pauses}, c.tasks)
}

// Once returns a Client whose calls are not retried.
func (c *Client) Once() *Client { return c.With(&Patience{}) }

// Config returns a configuration whose clients retry and report errors as this one does.
func (c *Client) Config() aws.Config {
	config := c.base
	config.APIOptions = append(slices.Clip(config.APIOptions), c.retrier.install)
	return config
}

// Region returns the region that the Client calls.
func (c *Client) Region() string { return c.base.Region }
