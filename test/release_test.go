//go:build release

package test

import (
	"archive/zip"
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// These tests cross-compile, which takes minutes on a cold cache. They work on a clone, and
// so on what is committed.

func command(dir, program string, args ...string) *exec.Cmd {
	c := exec.Command(program, args...)
	c.Dir, c.Env = dir, append(os.Environ(), awsEnvironment("http://127.0.0.1:9")...)
	return c
}

func clone(t *testing.T) string {
	dir := t.TempDir()
	run(t, command("..", tool(t, "git"), "clone", "--quiet", "--no-tags", ".", dir))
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
	elsewhere, shop := t.TempDir(), must(filepath.Abs("testdata/shop.yaml"))
	for want, args := range map[string][]string{version: {"--version"}, "failed deploy": {"rehearse", shop}, "Custom::DesiredCount": {"wire", shop}} {
		if out := run(t, command(elsewhere, path, args...)); !strings.Contains(out, want) {
			t.Errorf("%v: no %q in %s", args, want, out)
		}
	}
}

// TestMakeTargets builds as `sam build` does: in a copy, into another folder.
func TestMakeTargets(t *testing.T) {
	source := clone(t)
	for _, function := range []string{"ResourceFunction", "MacroFunction"} {
		artifacts := filepath.Join(t.TempDir(), "with space")
		build := command(source, tool(t, "make"), "build-"+function)
		build.Env = append(build.Env, "ARTIFACTS_DIR="+artifacts)
		run(t, build)
		expectARM(t, filepath.Join(artifacts, "bootstrap"))
	}
}

func TestReleaseArchives(t *testing.T) {
	source := clone(t)
	run(t, command(source, "git", "remote", "set-url", "origin", "https://github.com/headcount/headcount"))
	run(t, command(source, "git", "tag", "v0.0.1"))
	run(t, command(source, tool(t, "goreleaser"), "release", "--skip=publish,announce"))
	dist := filepath.Join(source, "dist")
	checksums := string(must(os.ReadFile(filepath.Join(dist, "checksums.txt"))))
	names := []string{"headcount-resource.zip", "headcount-macro.zip", "../build/headcount-provider.yaml"}
	for _, arch := range []string{"amd64", "arm64"} {
		names = append(names, "headcount_linux_"+arch+".tar.gz", "headcount_darwin_"+arch+".tar.gz", "headcount_windows_"+arch+".zip")
	}
	for _, name := range names {
		if line := fmt.Sprintf("%x  %s\n", sha256.Sum256(must(os.ReadFile(filepath.Join(dist, name)))), filepath.Base(name)); !strings.Contains(checksums, line) {
			t.Errorf("checksums.txt lacks %s", line)
		}
	}
	provider := string(must(os.ReadFile(filepath.Join(dist, names[2]))))
	run(t, command(dist, tool(t, "cfn-lint"), names[2]))
	for _, name := range names[:2] {
		archive, unpacked := must(zip.OpenReader(filepath.Join(dist, name))), t.TempDir()
		if err := os.CopyFS(unpacked, archive); err != nil || must(os.Stat(filepath.Join(unpacked, "bootstrap"))).Mode()&0o100 == 0 {
			t.Errorf("%s has no executable bootstrap: %v", name, err)
		}
		if expectARM(t, filepath.Join(unpacked, "bootstrap")); strings.Count(provider, "CodeUri: "+name) != 1 {
			t.Errorf("the released template does not name %s", name)
		}
	}
	installed := t.TempDir()
	run(t, command(installed, "tar", "xzf", filepath.Join(dist, "headcount_"+runtime.GOOS+"_"+runtime.GOARCH+".tar.gz")))
	expectWorkingCLI(t, filepath.Join(installed, "headcount"), "headcount v0.0.1")
}

func TestGoInstallFromAGitURL(t *testing.T) {
	const module = "github.com/headcount/headcount"
	source, bin := clone(t), t.TempDir()
	run(t, command(source, "git", "checkout", "--quiet", "-B", "main"))
	commit := run(t, command(source, "git", "rev-parse", "HEAD"))[:12]
	install := command(t.TempDir(), "go", "install", module+"/cmd/headcount@"+commit)
	install.Env = append(install.Env, "GOBIN="+bin, "GOPRIVATE="+module, "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+source+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	run(t, install)
	expectWorkingCLI(t, filepath.Join(bin, "headcount"), "headcount v")
}
