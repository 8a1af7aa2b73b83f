package rehearse_test

import (
	"fmt"
	"log"

	"github.com/headcount/headcount/pkg/rehearse"
)

func ExampleRun() {
	report, err := rehearse.Run([]byte(`
Resources:
  Web:
    Type: AWS::ECS::Service
    Properties:
      TaskDefinition: web:1
      DesiredCount: 2
  Scaling:
    Type: AWS::ApplicationAutoScaling::ScalableTarget
    Properties:
      ServiceNamespace: ecs
      ScalableDimension: ecs:service:DesiredCount
      ResourceId: !Sub service/default/${Web.Name}
      MinCapacity: 2
      MaxCapacity: 100
`), rehearse.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, result := range report.Services[0].Results {
		if result.Step == "replacement" {
			fmt.Printf("%s: %d\n", result.Wiring, *result.Count)
		}
	}
	// Output:
	// as written: 2
	// count left out: 2
	// with Headcount: 100
}
