package template

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

// The transforms that can be followed outside CloudFormation.
const (
	HeadcountTransform  = "Headcount"
	ServerlessTransform = "AWS::Serverless-2016-10-31"
	LanguageTransform   = "AWS::LanguageExtensions"
)

// ErrForeignTransform is the error for any other transform.
var ErrForeignTransform = errors.New("runs only inside CloudFormation")

// Macro is the function behind Transform: Headcount, and the id of the request to send it.
type Macro struct {
	Invoke    func(ctx context.Context, payload []byte) ([]byte, error)
	RequestID string
	Prepare   func(root *tree.Node) *tree.Node // edits the template as it reaches the macro; may be nil
}

// Process runs the template's transforms in order, and returns it without them. Those of SAM
// and Secrets Manager leave their resources as they are: none of them is a service.
func (s *Scope) Process(headcount Macro) (*Template, error) {
	names := s.Transforms()
	if names == nil {
		return s.Template, nil
	}
	t, err := New(s.Root.With("Transform", nil))
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		switch name {
		case ServerlessTransform, "AWS::SecretsManager-2020-07-23", "AWS::SecretsManager-2024-09-16":
			continue
		case LanguageTransform:
			t, err = NewScope(t, s.values, s.world).ExpandLoops()
		case HeadcountTransform:
			t, err = t.Through(headcount, s.parameterValues())
		default:
			return nil, fmt.Errorf("the transform %s %w", name, ErrForeignTransform)
		}
		if err != nil {
			return nil, fmt.Errorf("transform %s failed: %w", name, err)
		}
	}
	return t, nil
}

// parameterValues returns those that are known, as a macro gets them. A secret one may be masked, so it is left out.
func (s *Scope) parameterValues() *tree.Node {
	var values []tree.Field
	for _, p := range s.Parameters() {
		value := s.values[p.Name]
		if Known(value) && !p.Secret() {
			values = append(values, tree.Field{Key: p.Name, Value: value})
		}
	}
	return tree.NewMap(values...)
}

// Through returns what a macro's function makes of the template, called as CloudFormation calls it.
func (t *Template) Through(macro Macro, parameters *tree.Node) (*Template, error) {
	if macro.Invoke == nil {
		return nil, errors.New("the macro is not installed")
	}
	fragment := t.Root
	if macro.Prepare != nil {
		fragment = macro.Prepare(fragment)
	}
	request := tree.Pair("requestId", tree.String(macro.RequestID)).With("fragment", fragment).With("templateParameterValues", parameters)
	payload, err := macro.Invoke(context.Background(), request.JSON())
	if err != nil {
		return nil, err
	}
	var response struct {
		RequestID, Status, ErrorMessage string
		Fragment                        json.RawMessage
	}
	err = json.Unmarshal(payload, &response)
	if err != nil || response.RequestID != macro.RequestID {
		return nil, errors.New("malformed response")
	}
	if !strings.EqualFold(response.Status, "success") {
		return nil, errors.New(response.ErrorMessage)
	}
	return Parse(response.Fragment)
}

// Transforms returns the names of the template's macros, in the order in which they run.
func (t *Template) Transforms() []string {
	section := t.Root.Get("Transform")
	entries := section.Items()
	if section.Kind() == tree.Scalar || section.Kind() == tree.Map {
		entries = []*tree.Node{section}
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Text()+entry.Get("Name").Text())
	}
	return names
}

// WithoutTransform returns the template's tree with a macro taken off its list.
func (t *Template) WithoutTransform(name string) *tree.Node {
	i := slices.Index(t.Transforms(), name)
	if i < 0 {
		return t.Root
	}
	entries := t.Root.Get("Transform").Items()
	if len(entries) <= 1 {
		return t.Root.With("Transform", nil)
	}
	others := slices.Delete(slices.Clone(entries), i, i+1)
	return t.Root.With("Transform", tree.NewList(others...))
}

// UsesMacro reports whether the template has Transform: Headcount.
func (t *Template) UsesMacro() bool { return slices.Contains(t.Transforms(), HeadcountTransform) }
