package match

import (
	"cmp"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// metadataKeys are those that Headcount reads.
var metadataKeys = []string{"Headcount", "HeadcountAccept"}

// CheckKeys refuses a template in which the macro or its settings would be dropped in silence,
// since a key is repeated or is in the wrong case.
func CheckKeys(t *template.Template) error {
	err := cmp.Or(checkRepeats(t.Root, false), checkCase("the template", t.Root))
	for _, r := range t.Resources {
		err = cmp.Or(err, checkCase(r.ID, r.Node))
	}
	return err
}

func checkCase(owner string, n *tree.Node) error {
	for _, f := range n.Get("Metadata").Fields() {
		for _, key := range metadataKeys {
			if f.Key != key && strings.EqualFold(f.Key, key) {
				return f.Value.Errorf("%s: its Metadata.%s would do nothing; spell it %s", owner, f.Key, key)
			}
		}
	}
	return nil
}

// checkRepeats looks through a node. isSetting says that it is under one of the metadataKeys.
func checkRepeats(n *tree.Node, isSetting bool) error {
	for _, hidden := range n.Hidden() {
		last := tree.Field{Key: hidden.Key, Value: n.Get(hidden.Key)}
		hidesMacro := listsMacro(hidden) && !listsMacro(last)
		hidesSettings := (isSetting || holdsSettings(hidden)) && !tree.Equal(hidden.Value, last.Value)
		if hidesMacro || hidesSettings {
			return hidden.Value.Errorf("the template has the key %s twice (lines %d and %d), and CloudFormation drops the first, which is meant for Headcount; merge the two",
				hidden.Key, hidden.Value.Line(), last.Value.Line())
		}
	}
	for _, item := range n.Items() {
		if err := checkRepeats(item, isSetting); err != nil {
			return err
		}
	}
	for _, f := range n.Fields() {
		if err := checkRepeats(f.Value, isSetting || isMetadataKey(f)); err != nil {
			return err
		}
	}
	return nil
}

func listsMacro(f tree.Field) bool {
	isMacro := func(n *tree.Node) bool { return n.Text() == template.HeadcountTransform }
	return f.Key == "Transform" && f.Value.Contains(isMacro)
}

func holdsSettings(f tree.Field) bool {
	hasKey := func(n *tree.Node) bool { return slices.ContainsFunc(n.Fields(), isMetadataKey) }
	return isMetadataKey(f) || f.Value.Contains(hasKey)
}

func isMetadataKey(f tree.Field) bool { return slices.Contains(metadataKeys, f.Key) }
