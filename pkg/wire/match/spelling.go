package match

import (
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// spelling is the text of an expression, the same whether Fn::Sub or Fn::Join builds it.
type spelling []letter

// letter is a character, or else a part that has no value yet, such as a parameter.
type letter struct {
	character rune
	unknown   *tree.Node
}

func (l letter) isKnown() bool { return l.unknown == nil }

var slash = letter{character: '/'}

func plain(text string) spelling {
	var s spelling
	for _, character := range text {
		s = append(s, letter{character: character})
	}
	return s
}

// cutLast parts a spelling at its last slash. Without one, all of it is the last part.
func (s spelling) cutLast() (rest, last spelling) {
	for i, l := range slices.Backward(s) {
		if l == slash {
			return s[:i], s[i+1:]
		}
	}
	return nil, s
}

func (s spelling) lastPart() spelling {
	_, last := s.cutLast()
	return last
}

func (s spelling) contains(text string) bool {
	wanted := plain(text)
	for i := 0; i+len(wanted) <= len(s); i++ {
		if slices.Equal(s[i:i+len(wanted)], wanted) {
			return true
		}
	}
	return false
}

// unknowns returns a list of the expressions that have no value yet.
func (s spelling) unknowns() *tree.Node {
	var found []*tree.Node
	for _, l := range s {
		if !l.isKnown() {
			found = append(found, l.unknown)
		}
	}
	return tree.NewList(found...)
}

func (s spelling) reversed() spelling {
	reversed := slices.Clone(s)
	slices.Reverse(reversed)
	return reversed
}

// likeness is how two clusters compare before a deploy.
type likeness int

const (
	different likeness = iota
	possible
	same
)

// compareClusters compares the spellings of two clusters' names.
func (s *speller) compareClusters(a, b spelling) likeness {
	switch {
	case slices.Equal(a, b):
		return same
	case a.contains("{{resolve:"), b.contains("{{resolve:"):
		return possible
	case s.generatedApart(a, b), s.generatedApart(b, a):
		return different
	case startsDiffer(a, b), startsDiffer(a.reversed(), b.reversed()):
		return different
	}
	return possible
}

// generatedApart reports whether CloudFormation makes the name up, and the other cannot come by it.
func (s *speller) generatedApart(name, other spelling) bool {
	cluster := name.unknowns().Item(0).Get("Ref").Text()
	isGenerated := len(name) == 1 && s.isOfType(cluster, template.ClusterType)
	// Such a name is <stack>-<logical id>-<random>, and someone may have pasted it in.
	if !isGenerated || other.contains("-"+cluster+"-") {
		return false
	}
	mayLeadToIt := func(id string) bool {
		isOtherCluster := id != cluster && s.isOfType(id, template.ClusterType)
		return s.template.Resource(id) != nil && !isOtherCluster
	}
	return !slices.ContainsFunc(template.References(other.unknowns()), mayLeadToIt)
}

// startsDiffer reports whether two unequal spellings part at fixed text, and not at an unknown.
func startsDiffer(a, b spelling) bool {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a = a[1:]
		b = b[1:]
	}
	if len(a) == 0 || len(b) == 0 {
		return slices.ContainsFunc(slices.Concat(a, b), letter.isKnown)
	}
	return a[0].isKnown() && b[0].isKnown()
}
