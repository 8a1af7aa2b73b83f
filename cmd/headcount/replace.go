package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// errNotReplaceable means that a new file could not stand in for the old one.
var errNotReplaceable = errors.New("the file has hard links, or an owner that cannot be set")

// replaceFile keeps the file's owner, mode and links. Where it can, it swaps the content in one step.
func replaceFile(path string, old, content []byte) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	err = swapIn(target, content)
	if errors.Is(err, errNotReplaceable) {
		return rewriteInPlace(target, old, content)
	}
	if err != nil {
		return fmt.Errorf("%s is unchanged: %w", path, err)
	}
	return nil
}

func swapIn(path string, content []byte) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".headcount-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	err = fillDraft(draft, info, content)
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

func fillDraft(draft *os.File, original fs.FileInfo, content []byte) error {
	if err := takeIdentity(draft, original); err != nil {
		return err
	}
	if err := draft.Chmod(original.Mode()); err != nil {
		return err
	}
	return setContent(draft, content)
}

// rewriteInPlace puts the old content back if the new does not fit on the disk.
func rewriteInPlace(path string, old, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return fmt.Errorf("%s is unchanged: %w", path, err)
	}
	defer func() { _ = file.Close() }()
	err = setContent(file, content)
	if err == nil {
		return nil
	}
	if undoErr := setContent(file, old); undoErr != nil {
		return fmt.Errorf("%s is half written; restore it from version control: %w", path, err)
	}
	return fmt.Errorf("%s is unchanged: %w", path, err)
}

func setContent(file *os.File, content []byte) error {
	if _, err := file.WriteAt(content, 0); err != nil {
		return err
	}
	if err := file.Truncate(int64(len(content))); err != nil {
		return err
	}
	return file.Sync()
}
