package wire_test

import (
	"fmt"
	"log"

	"github.com/headcount/headcount/pkg/wire"
)

func Example() {
	source := `Resources:
  Web:
    Type: AWS::ECS::Service
    Properties:
      TaskDefinition: shop:1
      DesiredCount: 4
  Scaling:
    Type: AWS::ApplicationAutoScaling::ScalableTarget
    Properties:
      ResourceId: !Sub service/default/${Web.Name}
      MinCapacity: 2
      MaxCapacity: 100
`
	result, err := wire.Options{}.Add([]byte(source))
	if err != nil {
		log.Fatal(err)
	}
	for _, note := range result.Notes {
		fmt.Printf("%s: %s\n", note.Service, note.Message)
	}
	fmt.Print(string(result.Text))
	// Output:
	// Web: wired by handoff through WebHandoff
	// Resources:
	//   Web:
	//     Type: AWS::ECS::Service
	//     Properties:
	//       TaskDefinition: shop:1
	//   WebHandoff:
	//     Type: Custom::DesiredCountHandoff
	//     Properties:
	//       ServiceToken: !ImportValue headcount-ServiceToken
	//       ServiceTimeout: 3600
	//       ServiceArn: !Ref Web
	//       InitialDesiredCount: 4
	//       MinCapacity: 2
	//       MaxCapacity: 100
	//       OnReplacement: Live
	//       OnCountEdit: Apply
	//   Scaling:
	//     Type: AWS::ApplicationAutoScaling::ScalableTarget
	//     DependsOn: WebHandoff
	//     Properties:
	//       ResourceId: !Sub service/default/${Web.Name}
	//       MinCapacity: 2
	//       MaxCapacity: 100
}
