package template

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/headcount/headcount/pkg/internal/tree"
)

const (
	loopPrefix = "Fn::ForEach::"
	// maxLoopEntries is ten times the resources that a stack may have.
	maxLoopEntries = 5000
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

type expansion struct {
	scope   *Scope
	entries int
	err     error
}

func (e *expansion) expand(n *tree.Node) *tree.Node {
	n = n.Rewrite(func(key string, child *tree.Node) *tree.Node {
		if strings.HasPrefix(key, loopPrefix) {
			return child
		}
		return e.expand(child)
	})
	var fields []tree.Field
	looped := false
	for _, f := range n.Fields() {
		if !strings.HasPrefix(f.Key, loopPrefix) {
			fields = append(fields, f)
			continue
		}
		looped = true
		collection := e.scope.Eval(f.Value.Item(1))
		if collection.Kind() != tree.List || !Known(collection) {
			e.err = f.Value.Errorf("%s does not loop over a list that is known before the deploy", f.Key)
		}
		for _, item := range collection.Texts() {
			if e.entries++; e.entries > maxLoopEntries {
				e.err = fmt.Errorf("Fn::ForEach makes more than the limit of %d entries", maxLoopEntries)
			}
			if e.err == nil {
				fields = append(fields, e.expand(bind(f.Value.Item(2), f.Value.Item(0).Text(), item)).Fields()...)
			}
		}
	}
	if !looped {
		return n
	}
	return tree.NewMap(fields...)
}

// bind puts a loop's current item in the place of its identifier.
func bind(body *tree.Node, identifier, item string) *tree.Node {
	fill := strings.NewReplacer("${"+identifier+"}", item, "&{"+identifier+"}", notAlphanumeric.ReplaceAllString(item, ""))
	var visit func(_ string, n *tree.Node) *tree.Node
	visit = func(_ string, n *tree.Node) *tree.Node {
		switch {
		case tree.Equal(n, Ref(identifier)):
			return tree.String(item)
		case n.Kind() == tree.Scalar && fill.Replace(n.Text()) != n.Text():
			return tree.String(fill.Replace(n.Text()))
		case n.Kind() != tree.Map:
			return n.Rewrite(visit)
		}
		var fields []tree.Field
		for _, f := range n.Fields() {
			fields = append(fields, tree.Field{Key: fill.Replace(f.Key), Value: visit("", f.Value)})
		}
		return foldNames(tree.NewMap(fields...))
	}
	return visit("", body)
}

// foldNames turns Ref: !Sub Queue${Item}, once filled in, into a plain Ref, so that it
// counts as a reference.
func foldNames(n *tree.Node) *tree.Node {
	fold := func(_ string, name *tree.Node) *tree.Node {
		if text := name.Get("Fn::Sub"); text.Kind() == tree.Scalar && !strings.Contains(text.Text(), "${") {
			return text
		}
		return name
	}
	if function, argument := n.Call(); function == "Ref" || function == "Fn::GetAtt" {
		return tree.Pair(function, fold("", argument).Rewrite(func(key string, part *tree.Node) *tree.Node {
			if key != "" {
				return part
			}
			return fold("", part)
		}))
	}
	return n
}
