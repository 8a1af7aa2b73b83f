package template

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

const (
	loopPrefix = "Fn::ForEach::"
	// maxLoopEntries is ten times the resources that a stack may have.
	maxLoopEntries = 5000
	// maxLoopText is four times the largest template, since the text of an inner loop counts at each level.
	maxLoopText = 4 * maxText
	// punctuation is about what JSON puts around a key or a value.
	punctuation = 4
)

var (
	errTooManyEntries = fmt.Errorf("Fn::ForEach makes more than the limit of %d entries, and a stack may have 500 resources; loop over fewer items", maxLoopEntries)
	errTooMuchText    = fmt.Errorf("Fn::ForEach makes more than the limit of %d MB of text, and a template may have 1 MB; loop over fewer or shorter items", maxLoopText>>20)
)

var notAlphanumeric = regexp.MustCompile(`[^A-Za-z0-9]`)

// ExpandLoops does the part of AWS::LanguageExtensions that Eval does not: Fn::ForEach.
func (s *Scope) ExpandLoops() (*Template, error) {
	e := expansion{scope: s}
	root := e.expand(s.Root)
	if e.err != nil {
		return nil, e.err
	}
	return New(root)
}

// expansion counts what it is about to make. It keeps its first error, and expands nothing after it.
type expansion struct {
	scope   *Scope
	entries int
	text    int
	err     error
}

func isLoop(key string) bool { return strings.HasPrefix(key, loopPrefix) }

func (e *expansion) expand(n *tree.Node) *tree.Node {
	n = n.Rewrite(func(key string, child *tree.Node) *tree.Node {
		if isLoop(key) {
			return child
		}
		return e.expand(child)
	})
	if !slices.ContainsFunc(n.Fields(), func(f tree.Field) bool { return isLoop(f.Key) }) {
		return n
	}
	var fields []tree.Field
	for _, f := range n.Fields() {
		if isLoop(f.Key) {
			fields = append(fields, e.entriesOf(f)...)
		} else {
			fields = append(fields, f)
		}
	}
	return tree.NewMap(fields...)
}

func (e *expansion) entriesOf(loop tree.Field) []tree.Field {
	if e.err != nil {
		return nil
	}
	identifier := loop.Value.Item(0).Text()
	collection := e.scope.Eval(loop.Value.Item(1))
	if collection.Kind() != tree.List || !Known(collection) {
		e.err = loop.Value.Errorf("%s does not loop over a list that is known before the deploy", loop.Key)
		return nil
	}
	body := loop.Value.Item(2)
	e.entries += len(collection.Items()) * max(1, resourcesIn(body))
	if e.entries > maxLoopEntries {
		e.err = errTooManyEntries
	}
	var fields []tree.Field
	for _, item := range collection.Texts() {
		if e.err != nil {
			return nil
		}
		fields = append(fields, e.expand(e.fillIn(body, identifier, item)).Fields()...)
	}
	return fields
}

func resourcesIn(body *tree.Node) int {
	count := 0
	for _, f := range body.Fields() {
		if f.Value.Get("Type") != nil {
			count++
		}
	}
	return count
}

// fillIn puts a loop's current item in the place of its identifier.
func (e *expansion) fillIn(body *tree.Node, identifier, item string) *tree.Node {
	variable := "{" + identifier + "}"
	e.text += len(item)
	replacer := strings.NewReplacer("$"+variable, item, "&"+variable, notAlphanumeric.ReplaceAllString(item, ""))
	fill := func(text string) string {
		e.text += punctuation + len(text) + strings.Count(text, variable)*len(item)
		if e.text > maxLoopText {
			e.err = errTooMuchText
			return text
		}
		return replacer.Replace(text)
	}
	reference := Ref(identifier)
	var visit func(_ string, n *tree.Node) *tree.Node
	visit = func(_ string, n *tree.Node) *tree.Node {
		if tree.Equal(n, reference) {
			return tree.String(fill("$" + variable))
		}
		if filled := fill(n.Text()); filled != n.Text() {
			return tree.String(filled)
		}
		if n.Kind() != tree.Map {
			return n.Rewrite(visit)
		}
		var fields []tree.Field
		for _, f := range n.Fields() {
			fields = append(fields, tree.Field{Key: fill(f.Key), Value: visit("", f.Value)})
		}
		return foldNames(tree.NewMap(fields...))
	}
	return visit("", body)
}

// foldNames turns Ref: !Sub Queue${Item}, once filled in, into a plain Ref, so that it
// counts as a reference.
func foldNames(n *tree.Node) *tree.Node {
	function, argument := n.Call()
	if function != "Ref" && function != "Fn::GetAtt" {
		return n
	}
	if argument.Kind() == tree.List {
		return tree.Pair(function, argument.Rewrite(func(_ string, name *tree.Node) *tree.Node { return foldName(name) }))
	}
	return tree.Pair(function, foldName(argument))
}

func foldName(name *tree.Node) *tree.Node {
	text := name.Get("Fn::Sub")
	if text.Kind() == tree.Scalar && !strings.Contains(text.Text(), "${") {
		return text
	}
	return name
}
