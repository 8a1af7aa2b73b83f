package sandbox_test

import (
	"fmt"
	"log"

	"github.com/headcount/headcount/pkg/sandbox"
)

// A deploy of a new task definition resends the template's count, whatever the service has scaled to.
func Example() {
	template := []byte(`
Parameters:
  Task: {Type: String}
Resources:
  Web:
    Type: AWS::ECS::Service
    Properties:
      TaskDefinition: !Ref Task
      DesiredCount: 2
`)
	account := sandbox.New(sandbox.Options{})
	deploy := func(task string) sandbox.Service {
		d := sandbox.Deployment{Stack: "shop", Template: template, Parameters: map[string]string{"Task": task}}
		if _, err := account.Deploy(d); err != nil {
			log.Fatal(err)
		}
		web, _ := account.Service("shop", "Web")
		return web
	}

	account.Scale(deploy("web:1"), 100)
	for _, change := range deploy("web:2").History {
		fmt.Println(change.Count, "by", change.By)
	}
	// Output:
	// 2 by CloudFormation
	// 100 by autoscaling
	// 2 by CloudFormation
}
