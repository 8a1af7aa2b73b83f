package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/headcount/headcount/pkg/awsclient/identity"
	"github.com/headcount/headcount/pkg/cfn/cdkout"
	"github.com/headcount/headcount/pkg/report"
)

const stacksAtOnce = 8 // more would only be throttled

// App is a deploy of some of a CDK app's stacks.
type App struct {
	Stacks     []*cdkout.Stack   // each after those that it depends on
	Parameters map[string]string // for each stack that declares them
	Tags       map[string]string // nil leaves each stack those that the app gives it
}

// RunApp forecasts each stack, in its own region. One that it cannot gets a not-examined finding, and the rest go on.
func RunApp(ctx context.Context, config aws.Config, app App) []Plan {
	p := planner{App: app, config: config, slots: make(chan struct{}, stacksAtOnce), jobs: map[*cdkout.Stack]*job{}}
	p.account = sync.OnceValues(func() (string, error) { return p.callersAccount(ctx) })
	for _, stack := range app.Stacks {
		p.jobs[stack] = &job{Stack: stack, region: cmp.Or(stack.Region, config.Region), done: make(chan struct{})}
	}
	for _, j := range p.jobs {
		go p.run(ctx, j)
	}
	plans := []Plan{}
	for _, stack := range app.Stacks {
		<-p.jobs[stack].done
		plans = append(plans, p.jobs[stack].plan)
	}
	return plans
}

// WithoutIdle leaves out each stack that holds no service, before or after, and has nothing to report but that it is new.
func WithoutIdle(plans []Plan) []Plan {
	matters := func(f report.Finding) bool { return f.Code != report.NewStack }
	return slices.DeleteFunc(plans, func(p Plan) bool {
		return len(p.Services) == 0 && !slices.ContainsFunc(p.Findings, matters)
	})
}

type planner struct {
	App
	config  aws.Config
	account func() (string, error)
	slots   chan struct{}
	jobs    map[*cdkout.Stack]*job
}

// job is the plan of one stack. Its results may be read once done is closed.
type job struct {
	*cdkout.Stack
	region  string
	done    chan struct{}
	plan    Plan
	outputs cdkout.Outputs
}

func (p *planner) run(ctx context.Context, j *job) {
	defer close(j.done)
	for _, dependency := range j.Dependencies {
		if earlier := p.jobs[dependency]; earlier != nil {
			<-earlier.done
			j.outputs.Given = append(j.outputs.Given, earlier.outputs.Changed...)
			j.outputs.DroppedEarlier = append(j.outputs.DroppedEarlier, earlier.outputs.Dropped...)
		}
	}
	p.slots <- struct{}{}
	defer func() { <-p.slots }()

	forecast, err := p.forecast(ctx, j)
	if err != nil {
		forecast = notExamined(j, err)
	}
	j.plan = forecast
}

func (p *planner) forecast(ctx context.Context, j *job) (Plan, error) {
	if j.region == "" {
		return Plan{}, errors.New("the app gives it no region, and none is set; pass --region, or set AWS_REGION")
	}
	if err := p.checkAccount(j.Stack); err != nil {
		return Plan{}, err
	}
	source, err := j.Template()
	if err != nil {
		return Plan{}, err
	}
	deploy := Deploy{Stack: j.Name, Template: source, TemplatePath: j.TemplateFile, Parameters: p.Parameters, Tags: j.Tags, outputs: &j.outputs}
	if p.Tags != nil {
		deploy.Tags = p.Tags
	}
	config := p.config.Copy()
	config.Region = j.region
	return Run(ctx, config, deploy)
}

// checkAccount keeps a stack from being planned against its namesake in the caller's account.
func (p *planner) checkAccount(stack *cdkout.Stack) error {
	if stack.Account == "" {
		return nil
	}
	callers, err := p.account()
	if err != nil {
		return fmt.Errorf("cannot tell whether these credentials are for its account, %s: %w", stack.Account, err)
	}
	if callers != stack.Account {
		return fmt.Errorf("it is in account %s, and these credentials are for %s; plan it with that account's --profile, and choose the stacks of each run with --stack", stack.Account, callers)
	}
	return nil
}

func (p *planner) callersAccount(ctx context.Context) (string, error) {
	config := p.config.Copy()
	for _, stack := range p.Stacks {
		config.Region = cmp.Or(config.Region, stack.Region)
	}
	return identity.Account(ctx, config)
}

func notExamined(j *job, cause error) Plan {
	finding := report.Finding{Code: report.NotExamined, Severity: report.Error, Message: fmt.Sprintf("the stack %s was not examined: %v", j.Path, cause)}
	if !j.Glance().MayHoldService {
		finding.Severity = report.Warning
		finding.Message = fmt.Sprintf("the stack %s, whose new template has no service, was not examined: %v", j.Path, cause)
	}
	return Plan{Stack: j.Name, Region: j.region, Services: []Service{}, Findings: []report.Finding{finding}}
}
