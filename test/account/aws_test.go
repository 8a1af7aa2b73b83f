//go:build account

package account

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/headcount/headcount/pkg/sandbox"
)

// prefix starts the names of the test's stacks, and of its folders in the bucket.
const prefix = "headcount-check-"

// TestOnAWS spends money: see docs/assumptions.md.
func TestOnAWS(t *testing.T) {
	account, vpc, subnets, bucket := os.Getenv("HEADCOUNT_ACCOUNT"), os.Getenv("HEADCOUNT_VPC"), os.Getenv("HEADCOUNT_SUBNETS"), os.Getenv("HEADCOUNT_BUCKET")
	if account == "" || vpc == "" || subnets == "" || bucket == "" {
		t.Skip("set HEADCOUNT_ACCOUNT, HEADCOUNT_VPC, HEADCOUNT_SUBNETS and HEADCOUNT_BUCKET to run on AWS")
	}
	if caller := run(t, "aws", "sts", "get-caller-identity", "--query", "Account", "--output", "text"); caller != account {
		t.Fatalf("the credentials are for account %s, and HEADCOUNT_ACCOUNT is %s", caller, account)
	}
	if run(t, "aws", "cloudformation", "list-exports", "--query", "Exports[?Name=='headcount-ServiceToken' || Name=='headcount-GateMode'].Value", "--output", "text") != "" {
		t.Fatal("this region already has a provider or a gate, whose names the test's own would clash with; use another region")
	}
	install(t, bucket, "provider", map[string]string{"ResourceFunction": "resource", "MacroFunction": "macro"})
	install(t, bucket, "gate", map[string]string{"GateFunction": "gate"}, "--parameter-overrides", "TemplateBuckets="+bucket)

	assumed := observe(t, "sandbox", model(sandbox.Assumptions{}, sandbox.Hook{}))
	actual := observe(t, "aws", &place{
		config: must(config.LoadDefaultConfig(ctx)), vpc: vpc, subnets: subnets, sleep: time.Sleep,
		log:     func() string { return logOf(t, "headcount-resource") },
		gateLog: func() string { return logOf(t, "headcount-gate") },
		upload:  func(template string) string { return upload(t, bucket, template) },
	})
	for _, check := range checks {
		verdict := "as assumed"
		if actual[check.name] != assumed[check.name] {
			verdict = "DIFFERS"
		}
		fmt.Printf("%s: %s\n  sandbox: %s\n  AWS:     %s\n", check.name, verdict, assumed[check.name], actual[check.name])
	}
}

func logOf(t *testing.T, function string) string {
	var lines []string
	out := run(t, "aws", "logs", "filter-log-events", "--log-group-name", "/aws/lambda/"+function, "--query", "events[].message", "--output", "json")
	if err := json.Unmarshal([]byte(out), &lines); err != nil {
		t.Error(err)
	}
	return strings.Join(lines, "\n")
}

func upload(t *testing.T, bucket, template string) (url string) {
	file := filepath.Join(t.TempDir(), "child.yaml")
	if err := os.WriteFile(file, []byte(template), 0o600); err != nil {
		t.Fatal(err)
	}
	key := prefix + "gate/" + keyOf(template) // which goes with the gate's code
	run(t, "aws", "s3", "cp", file, "s3://"+bucket+"/"+key)
	return "https://" + bucket + ".s3.amazonaws.com/" + key
}

// install deploys a stack of this checkout as the manual does without SAM. The AWS CLI zips a
// CodeUri that is a folder, so each folder takes the name of its released zip.
func install(t *testing.T, bucket, name string, zips map[string]string, flags ...string) {
	dir := t.TempDir()
	for function, zip := range zips {
		run(t, "make", "-C", "../..", "build-"+function, "ARTIFACTS_DIR="+filepath.Join(dir, "headcount-"+zip+".zip"))
	}
	run(t, "make", "-C", "../..", "release-template")
	source, packaged := filepath.Join(dir, "source.yaml"), filepath.Join(dir, "packaged.yaml")
	if err := os.WriteFile(source, must(os.ReadFile("../../build/headcount-"+name+".yaml")), 0o600); err != nil {
		t.Fatal(err)
	}
	stack := prefix + name
	t.Cleanup(func() {
		run(t, "aws", "cloudformation", "delete-stack", "--stack-name", stack)
		run(t, "aws", "cloudformation", "wait", "stack-delete-complete", "--stack-name", stack)
		run(t, "aws", "s3", "rm", "--recursive", "s3://"+bucket+"/"+stack+"/")
	})
	run(t, "aws", "cloudformation", "package", "--template-file", source, "--output-template-file", packaged, "--s3-bucket", bucket, "--s3-prefix", stack)
	deploy := []string{"cloudformation", "deploy", "--template-file", packaged, "--stack-name", stack, "--capabilities", "CAPABILITY_IAM"}
	deploy = append(deploy, flags...)
	run(t, "aws", deploy...)
	// A new tag updates every resource, among them the secret, which the deployer may not read.
	run(t, "aws", append(deploy, "--tags", "check=update")...)
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	command := exec.Command(program, args...)
	command.Stderr = os.Stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v", command, err)
	}
	return strings.TrimSpace(string(out))
}
