// Package live makes every AWS call, and returns plain values. A call retries throttling and
// server errors until its context ends, and its error names the IAM action.
package live

import (
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
)

const (
	attemptTimeout = 10 * time.Second // so that one hung connection leaves time for another
	maxBackoff     = 3 * time.Second
)

// Client reads CloudFormation, ECS and Application Auto Scaling.
type Client struct {
	config  aws.Config
	stacks  *cloudformation.Client
	ecs     *ecs.Client
	scaling *applicationautoscaling.Client
}

// New returns a Client on the SDK's configuration.
func New(config aws.Config) *Client {
	config = config.Copy()
	inner := config.HTTPClient
	if inner == nil {
		inner = awshttp.NewBuildableClient()
	}
	config.HTTPClient = &http.Client{Transport: transport{inner}, Timeout: attemptTimeout}
	config.APIOptions = append(slices.Clip(config.APIOptions), explainErrors)
	config.RetryMaxAttempts = 0 // the deadline bounds retries, whatever the profile says
	return connect(config, math.MaxInt32)
}

// backoff keeps its jitter at the cap, unlike the SDK's, so that a stack's many requests do not retry in step.
func backoff(attempt int, _ error) (time.Duration, error) {
	return rand.N(min(100*time.Millisecond<<min(attempt, 8), maxBackoff)), nil
}

// Attempts returns a Client that gives up after n tries of a call, deadline or not.
func (c *Client) Attempts(n int) *Client { return connect(c.config, n) }

func connect(config aws.Config, attempts int) *Client {
	config.Retryer = func() aws.Retryer {
		return retry.NewStandard(func(o *retry.StandardOptions) {
			o.MaxAttempts, o.RateLimiter, o.Backoff = attempts, ratelimit.None, retry.BackoffDelayerFunc(backoff)
		})
	}
	return &Client{config, cloudformation.NewFromConfig(config), ecs.NewFromConfig(config), applicationautoscaling.NewFromConfig(config)}
}

type transport struct{ aws.HTTPClient }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) { return t.Do(request) }

// Region returns the region that the Client calls.
func (c *Client) Region() string { return c.config.Region }
