package audit_test

import (
	"context"
	"fmt"
	"log"

	"github.com/headcount/headcount/pkg/audit"
	"github.com/headcount/headcount/pkg/awsclient/identity"
	"github.com/headcount/headcount/pkg/sandbox"
)

func Example() {
	// A model of AWS stands in for an account. A program would use config.LoadDefaultConfig.
	account := sandbox.New(sandbox.Options{})
	_, err := account.Deploy(sandbox.Deployment{Stack: "shop", Template: []byte(`
Resources:
  Web:
    Type: AWS::ECS::Service
    Properties: {Cluster: prod, TaskDefinition: "shop:1", DesiredCount: 2}
`)})
	if err != nil {
		log.Fatal(err)
	}
	web, _ := account.Service("shop", "Web")
	account.Scale(web, 100)

	report, err := audit.Run(context.Background(), []identity.Profile{{Config: account.Config()}}, audit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, service := range report.Services {
		fmt.Println(service.Stack, service.Path(), "would lose", service.Loss(), "tasks:", service.Findings[0].Code)
	}
	// Output: shop Web would lose 98 tasks: count-reset
}
