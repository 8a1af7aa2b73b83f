// Package live makes every AWS call, and returns plain values. A call is retried for as long
// as its context's Patience lasts, and its error names the IAM action.
package live

import (
	"net/http"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
)

const (
	// StaleReads is how long after a write ECS may still describe a service as it was before.
	StaleReads = 30 * time.Second

	attemptTimeout = 10 * time.Second // so that one hung connection leaves time for another
)

// Client calls CloudFormation, ECS, Application Auto Scaling and Parameter Store.
type Client struct {
	config  aws.Config
	stacks  *cloudformation.Client
	ecs     *ecs.Client
	scaling *applicationautoscaling.Client
}

// New returns a Client on the SDK's configuration.
func New(config aws.Config) *Client {
	config = Configure(config)
	return &Client{
		config:  config,
		stacks:  cloudformation.NewFromConfig(config),
		ecs:     ecs.NewFromConfig(config),
		scaling: applicationautoscaling.NewFromConfig(config),
	}
}

// Configure returns a configuration whose clients retry and report errors as this package does.
func Configure(config aws.Config) aws.Config {
	config = config.Copy()
	inner := config.HTTPClient
	if inner == nil {
		inner = awshttp.NewBuildableClient()
	}
	config.HTTPClient = &http.Client{Transport: transport{inner}, Timeout: attemptTimeout}
	config.APIOptions = append(slices.Clip(config.APIOptions), new(retrier).install)
	config.Retryer = func() aws.Retryer { return aws.NopRetryer{} }
	config.RetryMaxAttempts = 0 // patience bounds the retries, whatever the profile says
	return config
}

type transport struct{ aws.HTTPClient }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) { return t.Do(request) }

// Region returns the region that the Client calls.
func (c *Client) Region() string { return c.config.Region }
