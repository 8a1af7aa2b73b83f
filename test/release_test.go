//go:build release

package test

import (
	"archive/zip"
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/headcount/headcount/test/testkit"
)

// These tests cross-compile, which takes minutes on a cold cache. They work on a clone, and
// so on what is committed.

func command(dir, program string, args ...string) *exec.Cmd {
	c := exec.Command(program, args...)
	c.Dir = dir
	c.Env = append(os.Environ(), awsEnvironment("http://127.0.0.1:9")...)
	return c
}

func clone(t *testing.T) string {
	dir := t.TempDir()
	run(t, command("..", testkit.Tool(t, "git"), "clone", "--quiet", "--no-tags", ".", dir))
	run(t, command(dir, "git", "remote", "set-url", "origin", "https://github.com/headcount/headcount"))
	return dir
}

func expectARM(t *testing.T, path string) {
	t.Helper()
	file := must(elf.Open(path))
	defer func() { _ = file.Close() }()
	if file.Machine != elf.EM_AARCH64 || len(must(file.ImportedLibraries())) > 0 {
		t.Errorf("%s is not a static arm64 program", path)
	}
}

func expectWorkingCLI(t *testing.T, path, version string) {
	t.Helper()
	elsewhere := t.TempDir()
	shop := must(filepath.Abs("testdata/shop.yaml"))
	for want, args := range map[string][]string{version: {"--version"}, "failed deploy": {"rehearse", shop}, "Custom::DesiredCount": {"wire", shop}} {
		if out := run(t, command(elsewhere, path, args...)); !strings.Contains(out, want) {
			t.Errorf("%v: no %q in %s", args, want, out)
		}
	}
}

// TestMakeTargets builds as `sam build` does: in a copy, into another folder.
func TestMakeTargets(t *testing.T) {
	source := clone(t)
	functions := []string{"MacroFunction", "ResourceFunction", "GateFunction"}
	for _, function := range testkit.Sample(functions[:1], functions) { // the macro links no SDK
		artifacts := filepath.Join(t.TempDir(), "with space")
		build := command(source, testkit.Tool(t, "make"), "build-"+function)
		build.Env = append(build.Env, "ARTIFACTS_DIR="+artifacts)
		run(t, build)
		expectARM(t, filepath.Join(artifacts, "bootstrap"))
	}
}

func TestReleaseConfiguration(t *testing.T) {
	run(t, command(clone(t), testkit.Tool(t, "goreleaser"), "check"))
}

func TestReleaseArchives(t *testing.T) {
	testkit.NightlyOnly(t) // it builds six platforms
	source := clone(t)
	run(t, command(source, "git", "tag", "v0.0.1"))
	run(t, command(source, testkit.Tool(t, "goreleaser"), "release", "--skip=publish,announce"))
	dist := filepath.Join(source, "dist")
	read := func(name string) []byte { return must(os.ReadFile(filepath.Join(dist, name))) }

	functions := []string{"headcount-resource.zip", "headcount-macro.zip", "headcount-gate.zip"}
	templates := map[string][]string{
		"../build/headcount-provider.yaml": functions[:2], "../build/headcount-provider-stackset.yaml": functions[:2],
		"../build/headcount-gate.yaml": functions[2:], "../build/headcount-gate-stackset.yaml": functions[2:],
	}
	shipped := slices.Concat(functions, slices.Collect(maps.Keys(templates)))
	for _, arch := range []string{"amd64", "arm64"} {
		shipped = append(shipped, "headcount_linux_"+arch+".tar.gz", "headcount_darwin_"+arch+".tar.gz", "headcount_windows_"+arch+".zip")
	}
	for _, name := range shipped {
		line := fmt.Sprintf("%x  %s\n", sha256.Sum256(read(name)), filepath.Base(name))
		if !strings.Contains(string(read("checksums.txt")), line) {
			t.Errorf("checksums.txt lacks %s", line)
		}
	}
	for name, zips := range templates {
		run(t, command(dist, testkit.Tool(t, "cfn-lint"), name))
		for _, want := range append([]string{"Value: v0.0.1"}, zips...) {
			if strings.Count(string(read(name)), want) != 1 {
				t.Errorf("%s does not name %s once", name, want)
			}
		}
	}
	for _, name := range functions {
		expectBootstrap(t, filepath.Join(dist, name))
	}

	installed := t.TempDir()
	run(t, command(installed, "tar", "xzf", filepath.Join(dist, "headcount_"+runtime.GOOS+"_"+runtime.GOARCH+".tar.gz")))
	expectWorkingCLI(t, filepath.Join(installed, "headcount"), "headcount v0.0.1")
}

func expectBootstrap(t *testing.T, path string) {
	t.Helper()
	archive := must(zip.OpenReader(path))
	defer func() { _ = archive.Close() }()
	unpacked := t.TempDir()
	if err := os.CopyFS(unpacked, archive); err != nil {
		t.Fatal(err)
	}
	bootstrap := filepath.Join(unpacked, "bootstrap")
	if must(os.Stat(bootstrap)).Mode()&0o100 == 0 {
		t.Errorf("the bootstrap of %s is not executable", path)
	}
	expectARM(t, bootstrap)
}

func TestGoInstallFromAGitURL(t *testing.T) {
	const module = "github.com/headcount/headcount"
	source := clone(t)
	bin := t.TempDir()
	run(t, command(source, "git", "checkout", "--quiet", "-B", "main"))
	commit := run(t, command(source, "git", "rev-parse", "HEAD"))[:12]
	install := command(t.TempDir(), "go", "install", module+"/cmd/headcount@"+commit)
	install.Env = append(install.Env, "GOBIN="+bin, "GOPRIVATE="+module, "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+source+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	run(t, install)
	expectWorkingCLI(t, filepath.Join(bin, "headcount"), "headcount v")
}
