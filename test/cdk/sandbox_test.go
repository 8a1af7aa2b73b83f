//go:build !race

package cdk

import (
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/headcount/headcount/pkg/resource"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/pkg/wire"
	"github.com/headcount/headcount/test/testkit"
)

// account is a sandbox with the provider, which the CLI can reach.
type account struct {
	*sandbox.Sandbox
	t   *testing.T
	url string
}

func newAccount(t *testing.T) account {
	aws := sandbox.New(sandbox.Options{})
	aws.Install(resource.New(resource.Options{AWS: aws.Config(), Uploader: aws.Client(), Clock: aws, StateMachine: aws.StateMachine(), SealingKey: aws.SealingKey()}), wire.Macro{})
	server := httptest.NewServer(aws)
	t.Cleanup(server.Close)
	return account{Sandbox: aws, t: t, url: server.URL}
}

func (a account) deploy(d sandbox.Deployment) sandbox.Result {
	a.t.Helper()
	result, err := a.Deploy(d)
	if err != nil || !result.Succeeded() {
		a.t.Fatalf("deploy: %v, %+v", err, result)
	}
	return result
}

var buildCLI = sync.OnceValue(func() error {
	_, err := output(command(".", "go", "build", "-buildvcs=false", "-o", scratch, "../../cmd/headcount"))
	return err
})

// exits runs a shell command in the folder that has ./headcount, and returns what it prints.
func (a account) exits(want int, script string) string {
	a.t.Helper()
	if err := buildCLI(); err != nil {
		a.t.Fatal(err)
	}
	c := command(scratch, "sh", "-c", script)
	c.Env = append(c.Env, "AWS_ENDPOINT_URL="+a.url)
	return testkit.Exits(a.t, want, c)
}
