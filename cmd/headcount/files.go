package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/headcount/headcount/pkg/wire"
)

const standardInput = "-"

// readTemplate reads one byte past the limit at most, which is enough to be refused.
func readTemplate(path string) ([]byte, error) {
	file := os.Stdin
	if path != standardInput {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
	}
	return io.ReadAll(io.LimitReader(file, wire.MaxBytes+1))
}

func displayName(path string) string {
	if path == standardInput {
		return "standard input"
	}
	return path
}

// replaceFile leaves either the old content or the new, whenever it is interrupted. It keeps
// the file's mode, and writes through a symbolic link.
func replaceFile(path string, content []byte) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	_, err = draft.Write(content)
	if err := errors.Join(err, draft.Chmod(info.Mode()), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
