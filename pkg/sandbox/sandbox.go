// Package sandbox is a model of CloudFormation, ECS and Application Auto Scaling behind their
// HTTP protocols, so that the real SDK clients and the real handlers run against it with no
// account. It shares no rule with the code that it tests. Where nobody knows what AWS does,
// it takes the worse case, and Assumptions has a switch.
package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/headcount/headcount/pkg/internal/tree"
)

const (
	region   = "us-east-1"
	account  = "123456789012"
	endpoint = "http://127.0.0.1"
)

// Assumptions are the unknowns about AWS. The zero value is the worse case of each.
type Assumptions struct {
	// RollbackUsesFreshAttributes makes a rollback resolve Fn::GetAtt again, rather than
	// restore the properties that it stored.
	RollbackUsesFreshAttributes bool
	// RollbackRestoresAttributes makes a custom resource forget what it answered in a
	// rollback, rather than pass that to the next deploy.
	RollbackRestoresAttributes bool
	// StackTagsSpareCount makes a change of stack tags leave a service's count alone.
	StackTagsSpareCount bool
	// CountUpdateSparesService makes an update of the count alone send nothing else, rather
	// than undo an outside release, and fail on a CODE_DEPLOY service.
	CountUpdateSparesService bool
	// DoubtfulEditsStayInPlace makes a respelled name, an added default and an added or
	// removed LaunchType update a service, rather than replace it.
	DoubtfulEditsStayInPlace bool
}

// Options configures a Sandbox.
type Options struct {
	Assumptions
	// WallClock makes the model wait in real time, as a test under testing/synctest wants.
	// Otherwise time jumps ahead, and one goroutine at a time may call Deploy and Sleep.
	WallClock bool
	// AccountID and Region are those of stack ids and pseudo parameters, for templates with
	// mappings that know only some. The defaults are 123456789012 and us-east-1.
	AccountID, Region string
	// PageSize is the length of a page of results. The default is 100.
	PageSize int
	// ShortARNs gives services the ARNs of before 2021, which name no cluster.
	ShortARNs bool
	// DuplicateDelivery invokes the provider twice for each request.
	DuplicateDelivery bool
	// TaskLimit, if set, is the most tasks that any one service gets running.
	TaskLimit int
}

// Function is a Lambda function, as lambda.Handler defines it.
type Function interface {
	Invoke(ctx context.Context, payload []byte) ([]byte, error)
}

// Sandbox is one account in one region.
type Sandbox struct {
	options         Options
	clock           clock
	provider, macro Function

	// mutex guards all below. A deploy holds it, except while it waits.
	mutex       sync.Mutex
	serial      int
	stacks      map[string]*stack
	exports     map[string]string
	store       map[string]string
	answers     map[string][]byte
	services    []*ecsService
	definitions map[string]*tree.Node
	revisions   map[string]int
	targets     map[string]scalableTarget
	instances   map[string][]map[string]string
	calls       []Call
	faults      func(Call) Fault
	reads       tokenBucket
}

// New returns an empty account.
func New(options Options) *Sandbox {
	options.PageSize = cmp.Or(options.PageSize, 100)
	options.AccountID, options.Region = cmp.Or(options.AccountID, account), cmp.Or(options.Region, region)
	s := &Sandbox{
		options: options, clock: newModelClock(),
		stacks: map[string]*stack{}, store: map[string]string{}, answers: map[string][]byte{},
		exports:     map[string]string{"headcount-ServiceToken": arn("lambda", "function:headcount-resource")},
		definitions: map[string]*tree.Node{}, revisions: map[string]int{},
		targets: map[string]scalableTarget{}, instances: map[string][]map[string]string{},
	}
	if options.WallClock {
		s.clock = wallClock{}
	}
	return s
}

// Install stands in for the provider stack: the custom resources' function, and the macro's.
func (s *Sandbox) Install(provider, macro Function) { s.provider, s.macro = provider, macro }

// Config returns an SDK configuration that reaches the sandbox in memory, and nothing else.
func (s *Sandbox) Config() aws.Config {
	return aws.Config{
		Region: region, BaseEndpoint: new(endpoint), HTTPClient: s.Client(),
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: "sandbox", SecretAccessKey: "sandbox"}, nil
		}),
	}
}

// Client returns an HTTP client that reaches the sandbox in memory, whatever the URL's host.
func (s *Sandbox) Client() *http.Client { return &http.Client{Transport: inMemory{s}} }

// Now returns the model's time.
func (s *Sandbox) Now() time.Time { return s.clock.now() }

// Sleep waits in the model's time.
func (s *Sandbox) Sleep(d time.Duration) { s.clock.sleep(d) }

// SetExport defines what Fn::ImportValue finds. Any other export is made up on demand.
func (s *Sandbox) SetExport(name, value string) {
	defer s.lock()()
	s.exports[name] = value
}

// SetStoreValue defines a value in Parameter Store. Any other is made up on demand.
func (s *Sandbox) SetStoreValue(name, value string) {
	defer s.lock()()
	s.store[name] = value
}

func (s *Sandbox) lock() (unlock func()) {
	s.mutex.Lock()
	return s.mutex.Unlock
}

// wait lets the rest of the world run. The caller holds the mutex.
func (s *Sandbox) wait(d time.Duration) {
	s.mutex.Unlock()
	defer s.mutex.Lock()
	s.clock.sleep(d)
}

// waitUntil reports whether done came true within limit.
func (s *Sandbox) waitUntil(limit time.Duration, done func() bool) bool {
	for start := s.Now(); !done(); s.wait(min(time.Millisecond+s.Now().Sub(start), time.Second/2)) {
		if s.Now().Sub(start) >= limit {
			return false
		}
	}
	return true
}

func (s *Sandbox) unique(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s-%04d", prefix, s.serial)
}

func arn(service, resource string) string {
	return fmt.Sprintf("arn:aws:%s:%s:%s:%s", service, region, account, resource)
}

func lastSegment(nameOrARN string) string { return nameOrARN[strings.LastIndex(nameOrARN, "/")+1:] }
