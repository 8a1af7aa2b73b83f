package plan_test

import (
	"context"
	"fmt"

	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/report"
	"github.com/headcount/headcount/pkg/sandbox"
)

func ExampleRun() {
	template := []byte(`
Parameters:
  Revision: {Type: Number, Default: 1}
Resources:
  Web:
    Type: AWS::ECS::Service
    Properties:
      TaskDefinition: !Sub web:${Revision}
      DesiredCount: 2
`)
	// The sandbox stands in for an account, in which the service has grown to 100 tasks.
	account := sandbox.New(sandbox.Options{})
	if _, err := account.Deploy(sandbox.Deployment{Stack: "shop", Template: template}); err != nil {
		panic(err)
	}
	web, _ := account.Service("shop", "Web")
	account.Scale(web, 100)

	deploy := plan.Deploy{Stack: "shop", Template: template, Parameters: map[string]string{"Revision": "2"}}
	p, err := plan.Run(context.Background(), account.Config(), deploy)
	if err != nil {
		panic(err)
	}
	for _, s := range p.Services {
		fmt.Println(s.Path(), s.Action, *s.LiveCount, *s.CountAfter, s.Findings[0].Code)
	}
	fmt.Println("stop the deploy:", report.Policy{}.Fails(p.Table().Findings))
	// Output:
	// Web update 100 2 count-reset
	// stop the deploy: true
}
