//go:build !race

package cdk

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/headcount/headcount/pkg/sandbox"
)

const tasks = 100

// journey deploys the assemblies of cdk/test/journey-app.js, one for each step.
type journey struct {
	account
	folder   string
	services map[string]sandbox.Service // each that the stack has had, by ARN
}

func TestAnAppKeepsItsTasksFromAdoptionToRelease(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	node(t, nil, "test/journey-app.js", folder)

	t.Run("straight to the package", func(t *testing.T) {
		j := startJourney(t, folder)
		j.take("package")
		j.take("newImage")
	})

	t.Run("through the macro's attribute", func(t *testing.T) {
		j := startJourney(t, folder)
		j.take("attribute")
		j.take("attributeNewImage")
		j.take("newImage")
		j.take("renamed")
	})

	t.Run("through the macro", func(t *testing.T) {
		j := startJourney(t, folder)
		j.take("macro")
		if result := j.take("package"); len(result.Answers) > 0 {
			t.Errorf("moving from the macro woke the provider: %+v", result)
		}
		j.take("newImage")

		old := j.service("newImage")
		j.take("renamed")
		if j.service("renamed").ARN == old.ARN {
			t.Error("the rename made no new service")
		}

		j.take("released")
		j.take("newImageAfterRelease")
	})

	t.Run("by plan's remedies", func(t *testing.T) { followRemedies(t, folder) })
	t.Run("behind the manual's gate", func(t *testing.T) { passTheManualsGate(t, folder) })
}

func startJourney(t *testing.T, folder string) journey {
	j := journey{account: newAccount(t), folder: folder, services: map[string]sandbox.Service{}}
	j.deploy(j.deployment("unprotected"))
	j.Scale(j.service("unprotected"), tasks)
	j.Sleep(time.Minute)
	return j
}

func (j journey) deployment(step string) sandbox.Deployment {
	return sandbox.Deployment{Stack: "Shop", Template: must(os.ReadFile(filepath.Join(j.folder, step, "Shop.template.json")))}
}

func (j journey) gate(step string) string {
	return "./headcount plan --app '" + filepath.Join(j.folder, step) + "'"
}

// service returns the one that a step's template declares.
func (j journey) service(step string) sandbox.Service {
	j.t.Helper()
	var template struct {
		Resources map[string]struct{ Type string }
	}
	if err := json.Unmarshal(j.deployment(step).Template, &template); err != nil {
		j.t.Fatal(err)
	}
	for logicalID, resource := range template.Resources {
		if resource.Type == "AWS::ECS::Service" {
			service, _ := j.Service("Shop", logicalID)
			j.services[service.ARN] = service
			return service
		}
	}
	j.t.Fatalf("%s has no service", step)
	return sandbox.Service{}
}

// take plans a step and deploys it. At every moment, one service must run all the tasks.
func (j journey) take(step string) sandbox.Result {
	j.t.Helper()
	j.exits(0, j.gate(step))
	start := j.Now()
	result := j.deploy(j.deployment(step))
	j.Sleep(time.Minute)

	if got := j.service(step).Count(); got != tasks {
		j.t.Fatalf("%s: the service ends at %d", step, got)
	}
	for at := start; at.Before(j.Now()); at = at.Add(100 * time.Millisecond) {
		running := 0
		for _, service := range j.services {
			running = max(running, j.Reread(service).RunningAt(at))
		}
		if running < tasks {
			j.t.Fatalf("%s: only %d tasks run after %s", step, running, at.Sub(start))
		}
	}
	return result
}
