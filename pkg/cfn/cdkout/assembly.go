// Package cdkout reads a cloud assembly, the folder that cdk synth writes.
package cdkout

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Assembly is the stacks of a CDK app, with those of its stages.
type Assembly struct {
	Stacks []*Stack // each after those that it depends on
	// NewerSchema is the manifest's version, if that is newer than any that Headcount knows.
	NewerSchema string

	folders []fs.FileInfo // those that have been read
}

// Stack is a root stack of the app.
type Stack struct {
	Path         string // its construct's, as Prod/Shop
	Name         string // CloudFormation's, as Prod-Shop
	Account      string // "" for that of whoever deploys it, as is Region
	Region       string
	Tags         map[string]string
	TemplateFile string
	Dependencies []*Stack
}

// Read reads an assembly's manifests. A fault in a stack's template shows when that is read.
func Read(folder string) (*Assembly, error) {
	// The CDK's CLI holds this file while the app runs, and the manifest is then the last run's.
	if exists(filepath.Join(folder, "synth.lock")) {
		return nil, fmt.Errorf("%s is half written: cdk synth is running, or was stopped; wait for it, or run it again", folder)
	}
	a := &Assembly{}
	if err := a.addFolder(folder); err != nil {
		return nil, err
	}
	if len(a.Stacks) == 0 {
		return nil, fmt.Errorf("%s holds no stack", folder)
	}
	return a, nil
}

func (a *Assembly) addFolder(folder string) error {
	info, err := os.Stat(folder)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("there is no cloud assembly at %s; run cdk synth", folder)
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s is no cloud assembly; give the folder that cdk synth writes, usually cdk.out", folder)
	case slices.ContainsFunc(a.folders, func(read fs.FileInfo) bool { return os.SameFile(read, info) }):
		return fmt.Errorf("the assembly's manifests name the stage %s twice; run cdk synth again", folder)
	}
	a.folders = append(a.folders, info)

	m, err := readManifest(folder)
	if err != nil {
		return err
	}
	if m.isNewer() {
		a.NewerSchema = m.Version
	}
	stacks, stages, err := m.contents(folder)
	if err != nil {
		return fmt.Errorf("%s: %w; %s", filepath.Join(folder, manifestFile), err, m.remedy())
	}
	a.Stacks = append(a.Stacks, stacks...)
	for _, stage := range stages {
		if err := a.addFolder(stage); err != nil {
			return err
		}
	}
	return nil
}

// Select returns the stacks whose path or name matches a pattern, or all if there is none.
func (a *Assembly) Select(patterns []string) ([]*Stack, error) {
	if len(patterns) == 0 {
		return a.Stacks, nil
	}
	for _, pattern := range patterns {
		if !slices.ContainsFunc(a.Stacks, func(s *Stack) bool { return s.matches(pattern) }) {
			return nil, fmt.Errorf("the app has no stack %s; it has %s", pattern, strings.Join(a.paths(), ", "))
		}
	}
	isUnwanted := func(s *Stack) bool { return !slices.ContainsFunc(patterns, s.matches) }
	return slices.DeleteFunc(slices.Clone(a.Stacks), isUnwanted), nil
}

func (a *Assembly) paths() []string {
	var paths []string
	for _, s := range a.Stacks {
		paths = append(paths, s.Path)
	}
	return paths
}

// matches takes a malformed pattern for one that matches nothing.
func (s *Stack) matches(pattern string) bool {
	byPath, _ := path.Match(pattern, s.Path)
	byName, _ := path.Match(pattern, s.Name)
	return byPath || byName
}

// Holds reports whether a file is in a cloud assembly, where the next cdk synth will overwrite it.
func Holds(file string) bool {
	return isMarked(filepath.Dir(file))
}

// isMarked looks for the file that the CDK puts beside each manifest.
func isMarked(folder string) bool {
	info, err := os.Stat(filepath.Join(folder, "cdk.out"))
	return err == nil && info.Mode().IsRegular()
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}
