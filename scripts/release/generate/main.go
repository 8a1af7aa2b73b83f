// Command generate writes a release's templates. `make release-template` runs it.
package main

import (
	"flag"
	"log"
	"os"
	"path/filepath"

	"github.com/headcount/headcount/scripts/release"
)

func main() {
	version := flag.String("version", "", "the release's tag")
	folder := flag.String("out", "build", "the folder to write to")
	flag.Parse()
	for stack := range release.Sources {
		if err := generate(stack, *version, *folder); err != nil {
			log.Fatal(err)
		}
	}
}

func generate(stack, version, folder string) error {
	source, err := os.ReadFile(release.Sources[stack])
	if err != nil {
		return err
	}
	files, err := release.Templates(source, version)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	for form, text := range files {
		if err := os.WriteFile(filepath.Join(folder, stack+form), text, 0o644); err != nil {
			return err
		}
	}
	return nil
}
