package main

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/report"
)

const standardInput = "-"

// templateExtensions are those of the files that are read in a folder.
var templateExtensions = []string{".yaml", ".yml", ".json", ".template", ".cfn", ".txt"}

// input is a file to read.
type input struct {
	path     string
	inFolder bool // it was found in a folder, and so may be no template
}

func (i input) name() string { return report.OneLine(displayName(i.path)) }

func displayName(path string) string {
	if path == standardInput {
		return "standard input"
	}
	return path
}

// readTemplate reads one byte past the limit at most, which is enough to be refused.
func readTemplate(path string) ([]byte, error) {
	if path == standardInput {
		return io.ReadAll(io.LimitReader(os.Stdin, tree.MaxBytes+1))
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, tree.MaxBytes+1))
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return path != standardInput && err == nil && info.IsDir()
}

// listInputs puts a folder's files in its place.
func listInputs(paths []string) ([]input, error) {
	var inputs []input
	for _, path := range paths {
		if !isFolder(path) {
			inputs = append(inputs, input{path: path})
			continue
		}
		found, err := searchFolder(path)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, found...)
	}
	return eachOnce(inputs), nil
}

// eachOnce lists a file once, however many paths lead to it. It prefers a path that is no link,
// since a diff can be applied to that.
func eachOnce(inputs []input) []input {
	var unique []input
	places := map[string]int{}
	for _, file := range inputs {
		resolved := resolvedPath(file.path)
		i, isListed := places[resolved]
		if !isListed {
			places[resolved] = len(unique)
			unique = append(unique, file)
			continue
		}
		if isLink(unique[i].path) {
			unique[i].path = file.path
		}
		unique[i].inFolder = unique[i].inFolder && file.inFolder
	}
	return unique
}

// resolvedPath leaves a path that leads nowhere as it is. Reading it will report that.
func resolvedPath(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return path
	}
	return resolved
}

func isLink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

// searchFolder follows no link to a folder, and so cannot go round in a loop.
func searchFolder(folder string) ([]input, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var found []input
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if mayBeTemplate(path) {
			found = append(found, input{path: path, inFolder: true})
		} else if isSearched(entry) {
			inner, err := searchFolder(path)
			if err != nil {
				return nil, err
			}
			found = append(found, inner...)
		}
	}
	return found, nil
}

func isSearched(entry fs.DirEntry) bool {
	return entry.IsDir() && entry.Name() != "node_modules" && !strings.HasPrefix(entry.Name(), ".")
}

// mayBeTemplate is false for a broken link, and for a pipe, which would block.
func mayBeTemplate(path string) bool {
	if !slices.Contains(templateExtensions, strings.ToLower(filepath.Ext(path))) {
		return false
	}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrPermission) {
		return true // reading it will report that
	}
	return err == nil && info.Mode().IsRegular()
}
