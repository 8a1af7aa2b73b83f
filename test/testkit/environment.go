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

// Main runs a package's tests with AWS out of reach. Property tests repeat the same few cases, except
// in the nightly mode, where rapid picks a fresh seed and prints it with any failure.
func Main(m *testing.M) {
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": "http://127.0.0.1:9", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test",
	} {
		_ = os.Setenv(name, value)
	}
	// These flags exist only where rapid is linked. The command line can override them.
	_ = flag.Set("rapid.seed", Sample("1", "0"))
	_ = flag.Set("rapid.checks", Sample("25", "2000"))
	debug.SetGCPercent(400) // the sandbox makes much short-lived garbage
	m.Run()
}

// Nightly tells whether the slow checks run in full.
func Nightly() bool { return os.Getenv("HEADCOUNT_NIGHTLY") != "" }

// NightlyOnly skips a slow test of which another is the sample, except in the nightly mode.
func NightlyOnly(t testing.TB) {
	t.Helper()
	if !Nightly() {
		t.Skip("this test is slow; set HEADCOUNT_NIGHTLY=1 to run it")
	}
}

// Sample chooses how much of a slow check runs: a part of it as a rule, and all of it in the nightly mode.
func Sample[V any](part, all V) V {
	if Nightly() {
		return all
	}
	return part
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
