package test

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/headcount/headcount/test/testkit"
)

// shell runs scripts as a user would, in one folder, with headcount on PATH and the project's scripts in ./scripts.
type shell struct {
	t           *testing.T
	folder      string
	environment []string
}

func newShell(t *testing.T, endpoint string) *shell {
	folder := t.TempDir()
	if err := os.Symlink(testkit.Path("scripts"), filepath.Join(folder, "scripts")); err != nil {
		t.Fatal(err)
	}
	path := strings.Join([]string{folder, filepath.Dir(binary(t, "headcount")), os.Getenv("PATH")}, string(os.PathListSeparator))
	environment := append(awsEnvironment(endpoint), "AWS_DEFAULT_REGION=us-east-1", "PATH="+path, "HOME="+os.Getenv("HOME"))
	return &shell{t: t, folder: folder, environment: environment}
}

// onMoto returns a shell whose AWS is a new moto server. Its aws is the real AWS CLI.
func onMoto(t *testing.T) *shell {
	testkit.Tool(t, "aws")
	address := freeAddress()
	host, port, _ := net.SplitHostPort(address)
	serve(t, address, awsEnvironment("http://"+address), testkit.Tool(t, "moto_server"), "-H", host, "-p", port)
	return newShell(t, "http://localhost:"+port) // moto finds a nested template's bucket only under this name
}

func (s *shell) write(name, text string) { writeFile(s.t, s.folder, name, text) }

func (s *shell) command(script string) *exec.Cmd {
	command := exec.Command(testkit.Tool(s.t, "bash"), "-euo", "pipefail", "-c", script)
	command.Dir = s.folder
	command.Env = s.environment
	return command
}

// exits runs a script that must end with a status, and returns all that it printed.
func (s *shell) exits(status int, script string) string {
	s.t.Helper()
	return testkit.Exits(s.t, status, s.command(script))
}

// motoService is a template that moto can deploy. It ignores a template's scalable target.
const motoService = `AWSTemplateFormatVersion: "2010-09-09"
Description: A shop
Parameters:
  Name: {Type: String, Default: web}
  Image: {Type: String, Default: "shop:1"}
Resources:
  Task:
    Type: AWS::ECS::TaskDefinition
    Properties:
      ContainerDefinitions: [{Name: web, Image: !Ref Image, Memory: 128}]
  Web:
    Type: AWS::ECS::Service
    Properties:
      Cluster: prod
      ServiceName: !Ref Name
      TaskDefinition: !Ref Task
      DesiredCount: 2
`

const motoParent = `Resources:
  App:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: shop.yaml
      Parameters: {Name: api}
`

// deployToMoto packages and deploys the stack shop, whose service runs 100 tasks, and the
// stack site, whose nested service runs 30.
func deployToMoto(t *testing.T) *shell {
	s := onMoto(t)
	s.write("shop.yaml", motoService)
	s.write("site.yaml", motoParent)
	s.exits(0, `
		aws s3 mb s3://templates
		aws ecs create-cluster --cluster-name prod
		for stack in shop site; do
			aws cloudformation package --template-file $stack.yaml --s3-bucket templates --output-template-file $stack.packaged.yaml
			aws cloudformation create-stack --stack-name $stack --template-body file://$stack.packaged.yaml --tags Key=team,Value=shop
		done
		aws ecs update-service --cluster prod --service web --desired-count 100
		aws ecs update-service --cluster prod --service api --desired-count 30
		aws application-autoscaling register-scalable-target --service-namespace ecs --resource-id service/prod/web \
			--scalable-dimension ecs:service:DesiredCount --min-capacity 2 --max-capacity 200`)
	return s
}

// TestCLIAgainstMoto shares one server, since the AWS CLI is slow. Only its last step deploys.
func TestCLIAgainstMoto(t *testing.T) {
	t.Parallel()
	s := deployToMoto(t)
	for _, step := range []struct {
		name string
		run  func(*testing.T, *shell)
	}{
		{"audit", auditOnMoto},
		{"a packaged template in S3", planFromS3OnMoto},
		{"a gate that blocks", blockingGateOnMoto},
		{"a gate that passes", passingGateOnMoto},
	} {
		t.Run(step.name, func(t *testing.T) {
			own := *s
			own.t = t
			step.run(t, &own)
		})
	}
}

func expectLines(t *testing.T, out string, lines ...string) {
	t.Helper()
	squeezed := strings.Join(strings.Fields(out), " ")
	for _, line := range lines {
		if !strings.Contains(squeezed, line) {
			t.Errorf("no %q in:\n%s", line, out)
		}
	}
}
