// Package testkit is what the tests of several packages share. No product code imports it.
package testkit

import (
	"flag"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"testing"
)

// Main runs a package's tests with AWS out of reach, and property tests seeded.
func Main(m *testing.M) {
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": "http://127.0.0.1:9", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test",
	} {
		_ = os.Setenv(name, value)
	}
	_ = flag.Set("rapid.seed", "1") // where rapid is linked; the command line can override it
	m.Run()
}

// Missing skips a test for want of something, or fails it where everything must be there.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("HEADCOUNT_REQUIRE_TOOLS") != "" {
		t.Fatalf("this test needs %s", what)
	}
	t.Skipf("this test needs %s", what)
}

// Tool returns the path of a program.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name+" on PATH")
	}
	return path
}

// SkipUnderRace skips a test that takes minutes under the race detector, and shows it nothing new.
func SkipUnderRace(t testing.TB) {
	t.Helper()
	info, found := debug.ReadBuildInfo()
	if found && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("this test is slow under the race detector; run it without -race")
	}
}
