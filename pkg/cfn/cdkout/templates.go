package cdkout

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Template reads the stack's own template.
func (s *Stack) Template() ([]byte, error) {
	text, err := os.ReadFile(s.TemplateFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("its template %s is missing, so the assembly is half written; run cdk synth again", s.TemplateFile)
	}
	return text, err
}

// ParameterNames returns those that the stack declares. A template that cannot be read has none.
func (s *Stack) ParameterNames() []string {
	t, _ := readTemplate(s.TemplateFile)
	return slices.Collect(maps.Keys(t.Parameters))
}

// Glance is what a stack's templates show of its services, before anything is evaluated.
type Glance struct {
	// MayHoldService is also set where a template cannot be read.
	MayHoldService bool
	// ServiceNames has each service's logical id, its path of logical ids, and its construct path.
	ServiceNames []string

	read map[string]bool // by file
}

// Glance looks through the stack's template, and those of its nested stacks.
func (s *Stack) Glance() Glance {
	g := Glance{read: map[string]bool{}}
	g.add(s.TemplateFile, "")
	return g
}

type template struct {
	Parameters map[string]json.RawMessage
	Resources  map[string]resource
}

type resource struct {
	Type     string
	Metadata struct {
		ConstructPath string `json:"aws:cdk:path"`
		AssetPath     string `json:"aws:asset:path"`
	}
}

func (g *Glance) add(file, nestedStack string) {
	if g.read[file] {
		return
	}
	g.read[file] = true
	t, err := readTemplate(file)
	if err != nil {
		g.MayHoldService = true
	}
	for id, r := range t.Resources {
		isNested := r.Type == "AWS::CloudFormation::Stack"
		switch {
		case r.Type == "AWS::ECS::Service", r.Type == "AWS::ECS::ExpressGatewayService":
			g.MayHoldService = true
			g.ServiceNames = append(g.ServiceNames, id, path.Join(nestedStack, id), r.Metadata.ConstructPath)
		case isNested && r.Metadata.AssetPath != "":
			g.add(filepath.Join(filepath.Dir(file), r.Metadata.AssetPath), path.Join(nestedStack, id))
		case isNested, r.Type == "", r.Type == "AWS::Serverless::Application", strings.HasSuffix(r.Type, "::MODULE"):
			g.MayHoldService = true
		}
	}
}

// readTemplate returns as much as it could read, with any error.
func readTemplate(file string) (template, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return template{}, err
	}
	var t template
	err = json.Unmarshal(withoutMark(text), &t)
	return t, err
}
