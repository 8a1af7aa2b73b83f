package cdkout

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	manifestFile = "manifest.json"
	// knownSchema is the newest major version that this file was checked against.
	knownSchema = 55

	stackArtifact = "aws:cloudformation:stack"
	stageArtifact = "cdk:cloud-assembly"
)

// stacklessArtifacts are the other types of the known schema.
var stacklessArtifacts = []string{"none", "cdk:tree", "cdk:asset-manifest", "cdk:feature-flag-report"}

type manifest struct {
	Version   string
	Artifacts map[string]artifact
	Missing   []struct{ Key string } // the lookups that were answered with dummy values
}

type artifact struct {
	Type         string
	Environment  string
	DisplayName  string
	Dependencies []string
	Properties   struct {
		TemplateFile  string
		StackName     string
		Tags          map[string]string
		DirectoryName string
	}
}

func readManifest(folder string) (manifest, error) {
	file := filepath.Join(folder, manifestFile)
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return manifest{}, fmt.Errorf("%s has no %s, so it is half written or no cloud assembly; run cdk synth, and give the folder that it writes, usually cdk.out. Of plain templates, give the root one", folder, manifestFile)
	}
	if err != nil {
		return manifest{}, err
	}
	var m manifest
	err = json.Unmarshal(withoutMark(text), &m)
	switch {
	case err != nil && m.isNewer():
		return manifest{}, fmt.Errorf("%s cannot be read: %w; %s", file, err, m.remedy())
	case err != nil:
		return manifest{}, fmt.Errorf("%s is half written or damaged: %w; %s", file, err, m.remedy())
	case m.Version == "":
		return manifest{}, fmt.Errorf("%s is not the manifest of a cloud assembly: it has no version", file)
	case len(m.Missing) > 0:
		return manifest{}, fmt.Errorf("%s holds dummy values, since %s was not looked up; run cdk synth with credentials", folder, m.Missing[0].Key)
	}
	return m, nil
}

func withoutMark(text []byte) []byte { return bytes.TrimPrefix(text, []byte("\ufeff")) }

// isNewer is no reason to refuse: the CDK raises the major version for each field that it adds.
func (m manifest) isNewer() bool {
	text, _, _ := strings.Cut(m.Version, ".")
	major, err := strconv.Atoi(text)
	return err == nil && major > knownSchema
}

// remedy is for a manifest that cannot be understood.
func (m manifest) remedy() string {
	if m.isNewer() {
		return fmt.Sprintf("its schema %s is newer than the %d that this headcount knows, so upgrade headcount", m.Version, knownSchema)
	}
	return "run cdk synth again"
}

// contents returns the manifest's stacks, each after those that it depends on, and the folders of its stages.
func (m manifest) contents(folder string) (stacks []*Stack, stages []string, err error) {
	r := stackReader{manifest: m, folder: folder, byID: map[string]*Stack{}}
	for _, id := range slices.Sorted(maps.Keys(m.Artifacts)) {
		a := m.Artifacts[id]
		switch {
		case a.Type == stackArtifact:
			if _, err := r.stack(id); err != nil {
				return nil, nil, err
			}
		case a.Type == stageArtifact:
			stages = append(stages, filepath.Join(folder, a.Properties.DirectoryName))
		case !slices.Contains(stacklessArtifacts, a.Type):
			return nil, nil, fmt.Errorf("%s has the unknown type %q, and may hold stacks", id, a.Type)
		}
	}
	return r.ordered, stages, nil
}

type stackReader struct {
	manifest
	folder  string
	byID    map[string]*Stack // nil for one whose dependencies are being read
	ordered []*Stack
}

func (r *stackReader) stack(id string) (*Stack, error) {
	s, isMet := r.byID[id]
	if s != nil {
		return s, nil
	}
	if isMet {
		return nil, fmt.Errorf("the stack %s depends on itself", id)
	}
	r.byID[id] = nil
	s, err := newStack(id, r.Artifacts[id], r.folder)
	if err != nil {
		return nil, err
	}
	for _, otherID := range r.Artifacts[id].Dependencies {
		if r.Artifacts[otherID].Type != stackArtifact {
			continue
		}
		dependency, err := r.stack(otherID)
		if err != nil {
			return nil, err
		}
		s.Dependencies = append(s.Dependencies, dependency)
	}
	r.byID[id] = s
	r.ordered = append(r.ordered, s)
	return s, nil
}

// environment captures an account and a region, or nothing for one that is left to whoever deploys.
var environment = regexp.MustCompile(`^aws://(?:unknown-account|([^/]+))/(?:unknown-region|([^/]+))$`)

func newStack(id string, a artifact, folder string) (*Stack, error) {
	place := environment.FindStringSubmatch(a.Environment)
	if place == nil {
		return nil, fmt.Errorf("the stack %s has the environment %q, which is not aws://ACCOUNT/REGION", id, a.Environment)
	}
	if a.Properties.TemplateFile == "" {
		return nil, fmt.Errorf("the stack %s names no template", id)
	}
	// cdk deploy removes the tags that the app does not give, so they are never nil.
	tags := map[string]string{}
	maps.Copy(tags, a.Properties.Tags)
	return &Stack{
		Path:         cmp.Or(a.DisplayName, id),
		Name:         cmp.Or(a.Properties.StackName, id),
		Account:      place[1],
		Region:       place[2],
		Tags:         tags,
		TemplateFile: filepath.Join(folder, a.Properties.TemplateFile),
	}, nil
}
