// Package test runs the built binaries.
package test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/headcount/headcount/pkg/resource"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/pkg/wire"
	"github.com/headcount/headcount/test/testkit"
)

var binaries string

func TestMain(m *testing.M) {
	var err error
	binaries, err = os.MkdirTemp("", "headcount")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(binaries) }()
	testkit.Main(m)
}

// buildAll leaves out the release's -trimpath and CGO_ENABLED=0, since either would compile the SDK a second time.
var buildAll = sync.OnceValue(func() error {
	build := exec.Command("go", "build", "-tags", "lambda.norpc", "-buildvcs=false", "-ldflags=-s -w", "-o", binaries, "../cmd/...", "../lambda/...")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
})

// binary returns the path of headcount or of a Lambda.
func binary(t testing.TB, name string) string {
	t.Helper()
	if err := buildAll(); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(binaries, name)
}

// awsEnvironment points a process at one endpoint, and leaves it no other way to AWS.
func awsEnvironment(endpoint string) []string {
	return []string{
		"AWS_ENDPOINT_URL=" + endpoint, "AWS_EC2_METADATA_DISABLED=true", "AWS_REGION=us-east-1",
		"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func freeAddress() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { _ = listener.Close() }()
	return listener.Addr().String()
}

func run(t testing.TB, command *exec.Cmd) string {
	t.Helper()
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, out)
	}
	return string(out)
}

// runningShop is a sandbox whose stack "shop" has the service Web at 100.
func runningShop(t testing.TB, template []byte) *sandbox.Sandbox {
	t.Helper()
	aws := sandbox.New(sandbox.Options{})
	aws.Install(resource.New(resource.Options{AWS: aws.Config(), Uploader: aws.Client(), Clock: aws, StateMachine: aws.StateMachine(), SealingKey: aws.SealingKey()}), wire.Macro{})
	if result, err := aws.Deploy(sandbox.Deployment{Stack: "shop", Template: template}); !result.Succeeded() {
		t.Fatal(result, err)
	}
	web, _ := aws.Service("shop", "Web")
	aws.Scale(web, 100)
	return aws
}
