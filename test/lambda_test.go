package test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

// serve starts a server, and returns its URL once it listens.
func serve(t *testing.T, address string, environment []string, program string, args ...string) string {
	t.Helper()
	var log bytes.Buffer
	server := exec.CommandContext(t.Context(), program, args...)
	server.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}, environment...)
	server.Stdout, server.Stderr = &log, &log
	// An interrupt lets the emulator stop its function too.
	server.Cancel, server.WaitDelay = func() error { return server.Process.Signal(os.Interrupt) }, 5*time.Second
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _ = server.Wait(); t.Failed() {
			t.Log(log.String())
		}
	})
	for range 1200 {
		if connection, err := net.Dial("tcp", address); err == nil {
			_ = connection.Close()
			return "http://" + address
		}
		time.Sleep(50 * time.Millisecond)
	}
	t.Fatalf("%s did not start", program)
	return ""
}

// underEmulator runs a function in AWS's runtime emulator, and returns how to invoke it.
func underEmulator(t *testing.T, function string, environment []string) func(payload string) string {
	address := freeAddress()
	url := serve(t, address, environment, testkit.Tool(t, "aws-lambda-rie"),
		"--runtime-interface-emulator-address", address, "--runtime-api-address", freeAddress(), function)
	return func(payload string) string {
		reply, err := http.Post(url+"/2015-03-31/functions/function/invocations", "application/json", strings.NewReader(payload))
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = reply.Body.Close() }()
		return string(must(io.ReadAll(reply.Body)))
	}
}

// inbox stands in for the response URL.
func inbox(t testing.TB) (url string, answers <-chan sandbox.Answer) {
	received := make(chan sandbox.Answer, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var answer sandbox.Answer
		_ = json.NewDecoder(r.Body).Decode(&answer)
		received <- answer
	}))
	t.Cleanup(server.Close)
	return server.URL, received
}

func updateRequest(responseURL, stackID, service string) string {
	return fmt.Sprintf(`{"RequestType": "Update", "RequestId": "r", "ResponseURL": %q, "StackId": %q, "ResourceType": "Custom::DesiredCount",
		"LogicalResourceId": "Count", "PhysicalResourceId": "p", "OldResourceProperties": {"ServiceLogicalId": "Web", "Service": {}},
		"ResourceProperties": {"ServiceLogicalId": "Web", "Service": %s}}`, responseURL, stackID, service)
}

func delivered(t *testing.T, answers <-chan sandbox.Answer, reply string) sandbox.Answer {
	t.Helper()
	if len(answers) == 0 {
		t.Fatalf("no answer; the function returned %s", reply)
	}
	return <-answers
}

func TestResourceUnderTheEmulatorAgainstMoto(t *testing.T) {
	t.Parallel()
	testkit.Tool(t, "aws-lambda-rie")
	address := freeAddress()
	host, port, _ := net.SplitHostPort(address)
	moto := serve(t, address, awsEnvironment("http://"+address), testkit.Tool(t, "moto_server"), "-H", host, "-p", port)
	stackID := populate(t.Context(), aws.Config{Region: "us-east-1", BaseEndpoint: &moto, Credentials: credentials.NewStaticCredentialsProvider("test", "test", "")})
	invoke := underEmulator(t, binary(t, "resource"), awsEnvironment(moto))
	url, answers := inbox(t)
	for service, want := range map[string]string{`{"PropagateTags": "SERVICE"}`: "update 37", `{"ServiceName": "next"}`: "replace 5"} {
		if got := delivered(t, answers, invoke(updateRequest(url, stackID, service))); got.Data["Action"]+" "+got.Data["DesiredCount"] != want {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}

// populate makes a service at 37 whose minimum is 5. moto ignores a template's target.
func populate(ctx context.Context, config aws.Config) (stackID string) {
	stack := must(cloudformation.NewFromConfig(config).CreateStack(ctx, &cloudformation.CreateStackInput{StackName: new("shop"), TemplateBody: new(`{"Resources": {
		"Cluster": {"Type": "AWS::ECS::Cluster", "Properties": {"ClusterName": "prod"}},
		"Task": {"Type": "AWS::ECS::TaskDefinition", "Properties": {"ContainerDefinitions": [{"Name": "web", "Image": "shop", "Memory": 128}]}},
		"Web": {"Type": "AWS::ECS::Service", "Properties": {"Cluster": {"Ref": "Cluster"}, "TaskDefinition": {"Ref": "Task"}, "DesiredCount": 2}}}}`)}))
	services := ecs.NewFromConfig(config)
	arn := must(services.ListServices(ctx, &ecs.ListServicesInput{Cluster: new("prod")})).ServiceArns[0]
	must(services.UpdateService(ctx, &ecs.UpdateServiceInput{Cluster: new("prod"), Service: &arn, DesiredCount: new(int32(37))}))
	must(applicationautoscaling.NewFromConfig(config).RegisterScalableTarget(ctx, &applicationautoscaling.RegisterScalableTargetInput{
		ServiceNamespace: "ecs", ScalableDimension: "ecs:service:DesiredCount", ResourceId: new("service/prod/" + path.Base(arn)),
		MinCapacity: new(int32(5)), MaxCapacity: new(int32(90)),
	}))
	return *stack.StackId
}

func TestResourceAnswersAfterAFailedStartUp(t *testing.T) {
	t.Parallel()
	invoke := underEmulator(t, binary(t, "resource"), append(awsEnvironment("http://127.0.0.1:9"), "AWS_MAX_ATTEMPTS=many"))
	url, answers := inbox(t)
	if got := delivered(t, answers, invoke(updateRequest(url, "shop", "{}"))); got.Status != "FAILED" || !strings.Contains(got.Reason, "could not start") {
		t.Errorf("got %+v", got)
	}
}

func TestMacroUnderTheEmulator(t *testing.T) {
	t.Parallel()
	got := underEmulator(t, binary(t, "macro"), awsEnvironment("http://127.0.0.1:9"))(
		`{"requestId": "r", "fragment": {"Resources": {"Web": {"Type": "AWS::ECS::Service", "Properties": {"InitialDesiredCount": 3}}}}}`)
	if !strings.Contains(got, `"status":"success"`) || !strings.Contains(got, `"WebHandoff":{"Type":"Custom::DesiredCountHandoff"`) {
		t.Error(got)
	}
}

func TestMacroLinksNoAWSClient(t *testing.T) {
	t.Parallel()
	if imports := run(t, exec.Command("go", "list", "-deps", "../lambda/macro")); strings.Contains(imports, "aws-sdk-go") {
		t.Error(imports)
	}
}
