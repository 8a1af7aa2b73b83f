package tree

import (
	"errors"
	"fmt"
	"regexp"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"
)

// CloudFormation reads the dash in !Join [-, [a, b]] as text, and the parser refuses it. So it
// gets a private-use character there, which keeps every column, and values get the dash back.
var loneDash = regexp.MustCompile(`([\[,]\s*)-([,\]])`)

const dashStandIn = "\U0010FFFD"

func loadYAML(text string) ([]yaml.Node, error) {
	limits := loaderlimits.New(loaderlimits.DepthFunc(func(depth int, _ *yaml.DepthContext) error {
		if depth > maxDepth {
			return errors.New(tooDeep)
		}
		return nil
	}))
	var documents []yaml.Node
	err := yaml.Load([]byte(text), &documents, yaml.WithAllDocuments(), yaml.WithPlugin(limits))
	return documents, err
}

func readYAML(text string) (*Node, error) {
	documents, err := loadYAML(text)
	if err != nil && loneDash.MatchString(text) {
		documents, err = loadYAML(loneDash.ReplaceAllString(text, "${1}"+dashStandIn+"${2}"))
	}
	switch {
	case err != nil:
		return nil, yamlError(text, err)
	case len(documents) == 0:
		return nil, &Error{Cause: "the input is empty"}
	case len(documents) > 1:
		return nil, &Error{documents[1].Line, "a second YAML document starts here, and a template is one document"}
	}
	r := yamlReader{cursor: newCursor(text), anchors: map[*yaml.Node]anchored{}}
	return r.node(documents[0].Content[0], 0)
}

// yamlError quotes the line, which shows up a tab or a no-break space.
func yamlError(text string, err error) error {
	fault, isLocated := errors.AsType[*yaml.LoadError](err)
	if !isLocated {
		return &Error{Cause: "not valid YAML: " + err.Error()}
	}
	cause := "not valid YAML: " + fault.Message
	if fault.ContextMsg != "" && fault.ContextMark.Line != fault.Mark.Line {
		cause += fmt.Sprintf(" (%s from line %d)", fault.ContextMsg, fault.ContextMark.Line)
	}
	c := newCursor(text)
	start := c.seek(fault.Mark.Line, 1)
	line := text[start:upTo(text, start, "\r\n")]
	if fault.Mark.Line > 0 && line != "" {
		cause += fmt.Sprintf(" in %.60q", line)
	}
	return &Error{fault.Mark.Line, cause}
}
