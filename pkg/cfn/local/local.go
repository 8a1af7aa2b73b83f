// Package local reads the templates of nested stacks from files.
package local

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// ErrMissing is the error for a file that is not there.
var ErrMissing = errors.New("does not exist")

// Child returns the file that a path in the parent's template stands for.
func Child(parentFile, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(filepath.Dir(parentFile), path)
}

// Read parses a template. It refuses a device or a pipe, which might never end.
func Read(file string) (*template.Template, error) {
	info, err := os.Stat(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("its template %s %w", file, ErrMissing)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("its template %s is not a file", file)
	case info.Size() > tree.MaxBytes:
		return nil, fmt.Errorf("its template %s is larger than the limit of %d MB", file, tree.MaxBytes>>20)
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	t, err := template.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return t, nil
}
