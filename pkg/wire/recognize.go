package wire

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

var (
	// What shows a template in text that does not parse. In YAML the section starts a line.
	resourcesSection = regexp.MustCompile(`(?m)(^|\r|\x{feff})["']?Resources["']?\s*:|"Resources"\s*:\s*\{`)
	typedResource    = regexp.MustCompile(`\bType["']?\s*:\s*["']?\w+::|AWSTemplateFormatVersion`)
	versionSection   = regexp.MustCompile(`(?m)(^|\r|\x{feff})["']?AWSTemplateFormatVersion["']?\s*:`)
	// placeholder finds Jinja, Helm and the like where a key or a value should begin.
	placeholder = regexp.MustCompile(`(?m)(^|\r|[:-] |[\[,])[ \t]*(\{[%#]|<%|\{\{-?\s*[\w.$/*"(]+[^\w.$/*"(:])`)
)

// Recognize tells a template from the other files of a repository. A broken file that is
// plainly a template counts as one, so that Add reports its fault. Another file gets a
// warning if it holds an ECS service all the same.
func Recognize(source []byte) (isTemplate bool, warning string) {
	// The first test spares most files a parse. UTF-16 reads as ASCII without its zeros.
	text := bytes.ReplaceAll(source, []byte{0}, nil)
	holdsService := bytes.Contains(text, []byte(template.ServiceType))
	mayBeTemplate := holdsService || bytes.Contains(text, []byte("Resources"))
	if !mayBeTemplate || !typedResource.Match(text) {
		return false, ""
	}

	doc, err := tree.Parse(source)
	if err != nil {
		return recognizeBroken(text, holdsService)
	}
	_, err = template.New(doc.Root)
	if errors.Is(err, template.ErrServerless) {
		if holdsService && !doc.Root.Get("resources").Contains(listsMacro) {
			return false, err.Error()
		}
		return false, ""
	}
	return hasTypedResources(doc.Root), ""
}

// listsMacro is asked of every node, since a Serverless file's resources may be a list of parts.
func listsMacro(n *tree.Node) bool {
	return slices.Contains(n.Get("Transform").Texts(), template.HeadcountTransform)
}

func recognizeBroken(text []byte, holdsService bool) (isTemplate bool, warning string) {
	text = bytes.TrimLeft(text, "\xfe\xff") // UTF-16's byte order mark
	if !resourcesSection.Match(text) && !versionSection.Match(text) {
		return false, ""
	}
	if !placeholder.Match(text) {
		return true, ""
	}
	if holdsService {
		return false, "it holds an ECS service, and placeholders for another tool; run headcount on the file that it renders"
	}
	return false, ""
}

// hasTypedResources is false for CodeDeploy's appspec, whose Resources are a list.
func hasTypedResources(root *tree.Node) bool {
	if root.Get("AWSTemplateFormatVersion") != nil {
		return true
	}
	resources := root.Get("Resources")
	isType := func(n *tree.Node) bool { return strings.Contains(n.Get("Type").Text(), "::") }
	if resources.Kind() == tree.Map {
		return resources.Contains(isType)
	}
	// A section whose resources have lost their indentation is empty.
	return resources != nil && resources.Kind() == tree.Null && root.Contains(isType)
}
