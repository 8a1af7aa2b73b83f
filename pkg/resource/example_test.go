package resource_test

import (
	"fmt"

	"github.com/headcount/headcount/pkg/resource"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/pkg/wire"
)

// On Lambda, the Handler goes to lambda.Start. Here it serves a stack in the sandbox.
func Example() {
	aws := sandbox.New(sandbox.Options{})
	handler := resource.New(resource.Options{AWS: aws.Config(), Uploader: aws.Client(), Clock: aws})
	aws.Install(handler, wire.Macro{})

	deploy := func(revision int) {
		template := fmt.Appendf(nil, `
Transform: Headcount
Resources:
  Web:
    Type: AWS::ECS::Service
    Metadata: {Headcount: {Wiring: Attribute}}
    Properties: {TaskDefinition: "web:%d", InitialDesiredCount: 2}`, revision)
		result, err := aws.Deploy(sandbox.Deployment{Stack: "shop", Template: template})
		if err != nil {
			fmt.Println(err)
			return
		}
		answer := result.Answers[0].Data
		fmt.Println(answer["Action"], answer["DesiredCount"])
	}

	deploy(1)
	web, _ := aws.Service("shop", "Web")
	aws.Scale(web, 100)
	deploy(2)
	// Output:
	// create 2
	// update 100
}
