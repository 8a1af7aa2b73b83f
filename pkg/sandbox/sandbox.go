// Package sandbox is a model of CloudFormation, ECS and the services around them,
// behind their HTTP protocols, so that the real SDK clients and the real handlers run
// against it with no account. It shares no rule with the code that it tests. Where nobody knows
// what AWS does, it takes the worse case, and Assumptions has a switch.
package sandbox

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

const endpoint = "http://127.0.0.1"

// Function is a Lambda function, as lambda.Handler defines it.
type Function interface {
	Invoke(ctx context.Context, payload []byte) ([]byte, error)
}

// Sandbox is one account in one region.
type Sandbox struct {
	options Options
	clock   clock

	// mutex guards all below. A deploy holds it, except while it waits.
	mutex  sync.Mutex
	serial int
	calls  []Call
	faults func(Call) Fault
	limits rateLimits

	provider         Function
	macro            Function
	providerSettings Provider
	hook             Hook
	lambda           lambdaQueue
	requests         map[string]*awaitedAnswer // by request id
	executions       map[string]bool           // of the state machine, by name

	stacks         index[stack]          // by name
	owners         map[string]*stack     // by the physical id of a resource
	changeSets     map[string]*changeSet // by ARN
	exports        index[export]
	parameterStore map[string]ssmValue
	objects        map[string][]byte // by s3:// URL

	clusters    index[cluster]        // by name
	services    []*ecsService         // the active ones, oldest first
	load        *Load                 // nil while the scaling policies rest
	targets     index[scalableTarget] // by resource id
	definitions map[string]*tree.Node // task definitions, by ARN
	revisions   map[string]int        // the latest of each family
	discovered  map[discoveryName]*ecsService
	instances   map[string][]map[string]string // each container instance's attributes, by cluster
}

// New returns an account that holds only the provider's stack, whose code Install supplies.
func New(options Options) *Sandbox {
	s := &Sandbox{
		options:        options.withDefaults(),
		clock:          newModelClock(),
		limits:         newRateLimits(options),
		requests:       map[string]*awaitedAnswer{},
		executions:     map[string]bool{},
		owners:         map[string]*stack{},
		changeSets:     map[string]*changeSet{},
		parameterStore: map[string]ssmValue{},
		objects:        map[string][]byte{},
		definitions:    map[string]*tree.Node{},
		revisions:      map[string]int{},
		discovered:     map[discoveryName]*ecsService{},
		instances:      map[string][]map[string]string{},
	}
	if options.WallClock {
		s.clock = wallClock{}
	}
	s.SetProvider(Provider{})
	return s
}

// Config returns an SDK configuration that reaches the sandbox in memory, and nothing else.
func (s *Sandbox) Config() aws.Config {
	credentials := func(context.Context) (aws.Credentials, error) {
		return aws.Credentials{AccessKeyID: "sandbox", SecretAccessKey: "sandbox"}, nil
	}
	return aws.Config{
		Region:       s.options.Region,
		BaseEndpoint: new(endpoint),
		HTTPClient:   s.Client(),
		Credentials:  aws.CredentialsProviderFunc(credentials),
	}
}

// Client returns an HTTP client that reaches the sandbox in memory, whatever the URL's host.
func (s *Sandbox) Client() *http.Client { return &http.Client{Transport: inMemory{s}} }

func (s *Sandbox) lock() (unlock func()) {
	s.mutex.Lock()
	return s.mutex.Unlock
}

// unlocked runs work without the mutex, which the caller holds.
func (s *Sandbox) unlocked(work func()) {
	s.mutex.Unlock()
	defer s.mutex.Lock()
	work()
}

func (s *Sandbox) unique(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s-%04d", prefix, s.serial)
}

func (s *Sandbox) partition() string { return template.PartitionOf(s.options.Region).Name }

func (s *Sandbox) arn(service, resource string) string {
	return fmt.Sprintf("arn:%s:%s:%s:%s:%s", s.partition(), service, s.options.Region, s.options.AccountID, resource)
}

func lastSegment(nameOrARN string) string { return nameOrARN[strings.LastIndex(nameOrARN, "/")+1:] }
