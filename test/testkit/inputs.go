package testkit

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
)

// Path returns a path from the root of the repository.
func Path(relative string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", relative)
}

// Read returns a file of the repository.
func Read(t testing.TB, relative string) []byte {
	t.Helper()
	return readFile(t, Path(relative))
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// Cases is the folder of small templates that each stand for one kind of mistake. A case's live
// state and its right result are in the test that reads it.
const Cases = "test/testdata/cases/"

// Case returns a file of a case, such as "adoption/new.yaml".
func Case(t testing.TB, name string) Template {
	t.Helper()
	return Read(t, Cases+name)
}

// Public returns the path of a file or folder among the public templates. They belong to other
// projects, so they are kept beside the repository, and every test reaches them through here.
func Public(t testing.TB, relative string) string {
	t.Helper()
	if os.Getenv("HEADCOUNT_SKIP_PUBLIC_TEMPLATES") != "" {
		t.Skip("HEADCOUNT_SKIP_PUBLIC_TEMPLATES is set")
	}
	path := Path("../shared/" + relative)
	if _, err := os.Stat(path); err != nil {
		Missing(t, "the public templates in ../shared/"+relative)
	}
	return path
}

// PublicTemplates returns, by name, the public templates that stand alone.
func PublicTemplates(t testing.TB) map[string][]byte {
	t.Helper()
	SkipUnderRace(t)
	folder := Public(t, "templates")
	paths, _ := filepath.Glob(filepath.Join(folder, "*__*"))
	if paths == nil {
		t.Fatalf("%s holds no template", folder)
	}
	templates := map[string][]byte{}
	for _, path := range paths {
		templates[filepath.Base(path)] = readFile(t, path)
	}
	return templates
}

// SomePublicTemplates is for a slow check. It returns every tenth of PublicTemplates, or all in the nightly mode.
func SomePublicTemplates(t testing.TB) map[string][]byte {
	t.Helper()
	all := PublicTemplates(t)
	some := map[string][]byte{}
	for i, name := range slices.Sorted(maps.Keys(all)) {
		if i%10 == 0 {
			some[name] = all[name]
		}
	}
	return Sample(some, all)
}
