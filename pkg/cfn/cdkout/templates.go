package cdkout

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/local"
	"github.com/headcount/headcount/pkg/cfn/template"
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
	t, err := local.Read(s.TemplateFile)
	if err != nil {
		return nil
	}
	return template.Keys(t.Root.Get("Parameters"))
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

func (g *Glance) add(file, nestedStack string) {
	if g.read[file] {
		return
	}
	g.read[file] = true
	t, err := local.Read(file)
	if err != nil {
		g.MayHoldService = true
		return
	}
	g.MayHoldService = g.MayHoldService || len(t.Resources) < len(t.Root.Get("Resources").Fields()) // a loop or an include
	for _, r := range t.Resources {
		switch {
		case r.Type == template.ServiceType, r.Type == template.ExpressType:
			g.MayHoldService = true
			g.ServiceNames = append(g.ServiceNames, r.ID, path.Join(nestedStack, r.ID), r.ConstructPath())
		case r.Type == template.StackType && r.AssetPath() != "":
			g.add(local.Child(file, r.AssetPath()), path.Join(nestedStack, r.ID))
		case template.IsNested(r.Type), r.Type == "", strings.HasSuffix(r.Type, "::MODULE"):
			g.MayHoldService = true
		}
	}
}
