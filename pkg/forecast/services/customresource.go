package services

import (
	"cmp"
	"errors"
	"slices"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/count"
	"github.com/headcount/headcount/pkg/ecsconfig"
	"github.com/headcount/headcount/pkg/forecast/changes"
	"github.com/headcount/headcount/pkg/forecast/snapshot"
	"github.com/headcount/headcount/pkg/resource/observe"
	"github.com/headcount/headcount/pkg/schema"
	"github.com/headcount/headcount/pkg/wire/match"
)

// CustomResource is one of Headcount's own resources, as the deploy will find it. Its facts and its
// reasons to fail come from the code that the Lambda runs.
type CustomResource struct {
	*template.Resource
	Path     string
	Service  *Service // the one that it names, or else one that takes its count, or nil
	Change   *changes.Change
	Request  observe.Request
	Provider snapshot.Provider // the one that answers, or the zero one if that cannot be told
	Failure  string            // why it will answer FAILED
	MayFail  string            // in which case it will answer FAILED, and why

	// Of a Custom::DesiredCount.
	Decision      count.Decision // if it runs
	MayNotRun     bool           // an audit found that it does not run on every deploy
	answer        *tree.Node
	maySpare      string     // why it may give the stored count after all, and leave the service alone
	answerIfMoved *tree.Node // if a value that is not known turns out to replace the service

	predecessor     *awsclient.Service // that it will take over from, if any
	foundBy         string             // what its search found them to have in common; "" if that one is named
	passedOver      *awsclient.Service // a larger one, which its search finds less alike
	stack           *changes.Stack
	unknownSettings []string // these are missing from the request
}

// answer is the changes.Answer of a forecast.
func (f *Forecast) answer(s *changes.Stack, resource *template.Resource) *tree.Node {
	return f.customResource(s, resource).attribute()
}

// customResource returns the forecast for a Headcount resource, which it makes once.
func (f *Forecast) customResource(s *changes.Stack, resource *template.Resource) *CustomResource {
	key := customKey{s, resource.ID}
	if f.customResources[key] != nil {
		return f.customResources[key]
	}
	c := &CustomResource{Resource: resource, Path: s.Name(resource.ID), Change: s.Change(resource), stack: s}
	f.customResources[key] = c
	provider, err := s.App.Snapshot.Provider.Get(snapshot.Only{})
	if err == nil && provider.Token == c.Change.After.Get("ServiceToken").Text() {
		c.Provider = provider
	}
	err = c.readRequest()
	if !c.MayRun() {
		return c
	}
	if err != nil {
		c.Failure = err.Error()
	}
	if resource.Type == schema.AttributeType {
		c.observeAttribute()
	}
	return c
}

type customKey struct {
	stack     *changes.Stack
	logicalID string
}

// MayRun reports whether there is a custom resource, and the deploy may send it a request.
func (c *CustomResource) MayRun() bool { return c != nil && c.Change.Edit.Possible() }

// Guards reports whether a rollback runs the guard, as it does for a Custom::DesiredCount that the deploy updates.
func (c *CustomResource) Guards() bool {
	return c.MayRun() && c.Type == schema.AttributeType && !c.Change.IsNew
}

// plannedARN stands in a request for the ARN of a service that is yet to be made.
const plannedARN = "arn:aws:ecs:::service/planned/planned"

// readRequest fills in the request, and returns the first reason for which it is refused.
func (c *CustomResource) readRequest() error {
	c.Request.IsUpdate = !c.Change.IsNew
	if c.Request.IsUpdate {
		c.Request.Old, _ = schema.ParseSettings(c.Type, knownSettings(c.Change.Before)) // the good ones will do
		c.Request.MayHideEdit = c.Change.Properties["Service"].Possible()
	}
	known := knownSettings(nameNewCluster(c.Change.After))
	for _, key := range template.Keys(c.Change.After) {
		if known.Get(key) == nil {
			c.unknownSettings = append(c.unknownSettings, key)
		}
	}
	if slices.Contains(c.unknownSettings, "ServiceArn") {
		known = known.With("ServiceArn", tree.String(plannedARN))
	}
	settings, refusal := schema.ParseSettings(c.Type, known)
	c.Request.Settings = settings

	// A fault in the copy of the service is reported with the service.
	cause, isInvalid := template.Cause(c.Change.After.With("Service", nil), template.Invalid)
	canJudge := c.Change.After.Kind() != tree.Unknown && !slices.Contains(c.unknownSettings, "ServiceLogicalId")
	switch {
	case isInvalid:
		return errors.New(cause.What)
	case c.Change.Properties["ServiceToken"].Certain:
		return errors.New("CloudFormation does not let a ServiceToken change; give the resource a new logical id")
	case !canJudge:
		return nil
	}
	return refusal
}

// nameNewCluster gives a cluster that is yet to be made a name, as it will have one when the request is sent.
func nameNewCluster(properties *tree.Node) *tree.Node {
	for _, at := range [][]string{{"Cluster"}, {"Service", "Cluster"}} {
		if template.IsFresh(properties.Get(at...)) {
			properties = properties.WithAt(at, tree.String("(new)"))
		}
	}
	return properties
}

// knownSettings drops the properties that are not known. The copy of the service may be so in part.
func knownSettings(properties *tree.Node) *tree.Node {
	return properties.Rewrite(func(key string, value *tree.Node) *tree.Node {
		isCopy := key == "Service" && value.Kind() == tree.Map
		if isCopy || template.Known(value) {
			return value
		}
		return nil
	})
}

// doubtAbout returns an unknown count if any of some settings is not known, and otherwise nil.
func (c *CustomResource) doubtAbout(settings ...string) *tree.Node {
	for _, key := range settings {
		if value := template.At(c.Change.After, key); !template.Known(value) {
			return template.Doubtful.Value("%s of %s is not known: %s", key, c.ID, template.Why(value))
		}
	}
	return nil
}

// doubtAboutCount is doubtAbout for the settings that the rules use for a new service, or for one that stays.
func (c *CustomResource) doubtAboutCount(action count.Action) *tree.Node {
	mayApply := c.Request.Settings.OnCountEdit == count.Apply || slices.Contains(c.unknownSettings, "OnCountEdit")
	mayApplyEdit := mayApply && c.Change.Properties["InitialDesiredCount"].Possible()
	if action == count.Update && !mayApplyEdit {
		return nil
	}
	if mayApplyEdit && !template.Known(c.Change.Before.Get("InitialDesiredCount")) {
		return template.Doubtful.Value("the deployed InitialDesiredCount of %s is not known", c.ID)
	}
	return c.doubtAbout("InitialDesiredCount", "MinCapacity", "MaxCapacity", "OnReplacement", "OnCountEdit", "PreviousLogicalIds")
}

// observer serves a request about one of the stack's services.
func (c *CustomResource) observer(serviceID string) snapshot.Observer {
	observer := observerOf(c.stack)
	observer.Provider = c.Provider
	observer.NewTask = func() ecsconfig.Task { return plannedTask(c.stack, serviceID) }
	return *observer
}

func observerOf(s *changes.Stack) *snapshot.Observer {
	if s == nil {
		return nil
	}
	return &snapshot.Observer{Snapshot: s.App.Snapshot, Deployed: s.Deployed, Incoming: s.After, Outer: observerOf(s.Parent)}
}

// refuse records an error of observing, and returns the count that stands for it.
func (c *CustomResource) refuse(err error) *tree.Node {
	lack, isLack := errors.AsType[snapshot.LackError](err)
	if isLack && !lack.IsOptional {
		c.stack.Fail(lack)
	}
	if isLack || errors.Is(err, observe.ErrHiddenSign) {
		return template.Doubtful.Value("%v", err)
	}
	c.Failure = cmp.Or(c.Failure, err.Error())
	return c.failedCount()
}

func (c *CustomResource) failedCount() *tree.Node {
	return template.Doubtful.Value("%s will fail: %s", c.ID, c.Failure)
}

func (f *Forecast) addCustomResources(s *changes.Stack) {
	for _, declared := range s.Existing(schema.AttributeType, schema.HandoffType) {
		c := f.customResource(s, declared)
		c.Service = f.servedBy(c)
		if c.Service == nil {
			c.observeUnmatched()
		}
		f.CustomResources = append(f.CustomResources, c)
	}
}

func (f *Forecast) servedBy(c *CustomResource) *Service {
	named := match.ServiceIn(c.stack.After, c.Resource)
	var taker *Service
	for _, r := range f.Services {
		if r.stack != c.stack || r.Planned.Resource == nil {
			continue
		}
		if r.LogicalID == named {
			return r
		}
		if slices.Contains(template.References(r.writtenCountAfter()), c.ID) {
			taker = r
		}
	}
	return taker
}
