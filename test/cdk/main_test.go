//go:build !race

// Package cdk tests headcount-cdk as a user gets it: packed, and installed in a fresh app outside
// the checkout. The work is Node's, so a run under the race detector would only repeat it.
package cdk

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/headcount/headcount/test/testkit"
)

const (
	source  = "../../cdk"
	example = "../../template/cdk"
)

// scratch holds the fresh app and the CLI.
var scratch string

func TestMain(m *testing.M) {
	scratch = must(os.MkdirTemp("", "headcount-cdk"))
	defer func() { _ = os.RemoveAll(scratch) }()
	testkit.Main(m)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// command leaves a program no way to AWS, and no modules but its folder's.
func command(folder, program string, args ...string) *exec.Cmd {
	c := exec.Command(program, args...)
	c.Dir = folder
	c.Env = append(os.Environ(), "NODE_PATH=", "CDK_DISABLE_CLI_TELEMETRY=true",
		"AWS_ENDPOINT_URL=http://127.0.0.1:9", "AWS_EC2_METADATA_DISABLED=true", "AWS_REGION=us-east-1",
		"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_CONFIG_FILE="+os.DevNull, "AWS_SHARED_CREDENTIALS_FILE="+os.DevNull)
	return c
}

func output(c *exec.Cmd) (string, error) {
	var stderr strings.Builder
	c.Stderr = &stderr
	stdout, err := c.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", c, err, stdout, &stderr)
	}
	return string(stdout), nil
}

// install copies template/cdk and the package's tests, and gives them the packed package.
var install = sync.OnceValue(func() error {
	for _, name := range []string{"app.js", "package.json", ".npmrc"} {
		if err := os.WriteFile(filepath.Join(scratch, name), must(os.ReadFile(filepath.Join(example, name))), 0o600); err != nil {
			return err
		}
	}
	if err := os.CopyFS(filepath.Join(scratch, "test"), os.DirFS(source+"/test")); err != nil {
		return err
	}
	packed, err := output(command(source, "npm", "pack", "--ignore-scripts", "--pack-destination", scratch))
	if err != nil {
		return err
	}
	_, err = output(command(scratch, "npm", "install", "--omit=dev", "--prefer-offline", "--no-audit", "--no-fund", "headcount-cdk@file:"+strings.TrimSpace(packed)))
	return err
})

// node runs Node.js in the fresh app, and returns what it prints.
func node(t *testing.T, environment []string, args ...string) string {
	t.Helper()
	_, noNPM := exec.LookPath("npm")
	_, notBuilt := os.Stat(source + "/lib/index.js")
	if noNPM != nil || notBuilt != nil {
		testkit.Missing(t, "Node.js and the built package: run npm install and npm run build in cdk")
	}
	if err := install(); err != nil {
		t.Fatal(err)
	}
	c := command(scratch, "node", args...)
	c.Env = append(c.Env, environment...)
	printed, err := output(c)
	if err != nil {
		t.Fatal(err)
	}
	return printed
}
