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

const providerStack = "headcount-check-provider"

// TestOnAWS spends money: see docs/assumptions.md.
func TestOnAWS(t *testing.T) {
	account, vpc, subnets, bucket := os.Getenv("HEADCOUNT_ACCOUNT"), os.Getenv("HEADCOUNT_VPC"), os.Getenv("HEADCOUNT_SUBNETS"), os.Getenv("HEADCOUNT_BUCKET")
	if account == "" || vpc == "" || subnets == "" || bucket == "" {
		t.Skip("set HEADCOUNT_ACCOUNT, HEADCOUNT_VPC, HEADCOUNT_SUBNETS and HEADCOUNT_BUCKET to run on AWS")
	}
	if caller := run(t, "aws", "sts", "get-caller-identity", "--query", "Account", "--output", "text"); caller != account {
		t.Fatalf("the credentials are for account %s, and HEADCOUNT_ACCOUNT is %s", caller, account)
	}
	if run(t, "aws", "cloudformation", "list-exports", "--query", "Exports[?Name=='headcount-ServiceToken'].Value", "--output", "text") != "" {
		t.Fatal("this region already has a provider, whose names the test's own would clash with; use another region")
	}
	deployProvider(t, bucket)

	assumed := observe(t, "sandbox", model(sandbox.Assumptions{}))
	actual := observe(t, "aws", &place{config: must(config.LoadDefaultConfig(ctx)), vpc: vpc, subnets: subnets, sleep: time.Sleep, log: func() string {
		var lines []string
		out := run(t, "aws", "logs", "filter-log-events", "--log-group-name", "/aws/lambda/headcount-resource", "--query", "events[].message", "--output", "json")
		if err := json.Unmarshal([]byte(out), &lines); err != nil {
			t.Error(err)
		}
		return strings.Join(lines, "\n")
	}})
	for _, check := range checks {
		verdict := "as assumed"
		if actual[check.name] != assumed[check.name] {
			verdict = "DIFFERS"
		}
		fmt.Printf("%s: %s\n  sandbox: %s\n  AWS:     %s\n", check.name, verdict, assumed[check.name], actual[check.name])
	}
}

// deployProvider installs this checkout as the manual does without SAM. The AWS CLI zips a
// CodeUri that is a folder, so each folder takes the name of its released zip.
func deployProvider(t *testing.T, bucket string) {
	dir := t.TempDir()
	run(t, "make", "-C", "../..", "build-ResourceFunction", "ARTIFACTS_DIR="+filepath.Join(dir, "headcount-resource.zip"))
	run(t, "make", "-C", "../..", "build-MacroFunction", "ARTIFACTS_DIR="+filepath.Join(dir, "headcount-macro.zip"))
	run(t, "make", "-C", "../..", "release-template")
	source, packaged := filepath.Join(dir, "provider.yaml"), filepath.Join(dir, "packaged.yaml")
	if err := os.WriteFile(source, must(os.ReadFile("../../build/headcount-provider.yaml")), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		run(t, "aws", "cloudformation", "delete-stack", "--stack-name", providerStack)
		run(t, "aws", "cloudformation", "wait", "stack-delete-complete", "--stack-name", providerStack)
		run(t, "aws", "s3", "rm", "--recursive", "s3://"+bucket+"/"+providerStack+"/")
	})
	run(t, "aws", "cloudformation", "package", "--template-file", source, "--output-template-file", packaged, "--s3-bucket", bucket, "--s3-prefix", providerStack)
	run(t, "aws", "cloudformation", "deploy", "--template-file", packaged, "--stack-name", providerStack, "--capabilities", "CAPABILITY_IAM")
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
