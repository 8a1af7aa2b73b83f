package tree

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

// Limits on input, all far above what CloudFormation accepts.
const (
	MaxBytes = 8 << 20 // of the text, and again of what its aliases stand for
	maxDepth = 200
	maxMarks = 500_000 // of the punctuation that can start a value
)

const byteOrderMark = "\ufeff"

var (
	sizeLimit = fmt.Sprintf("the limit of %d MB", MaxBytes>>20)
	tooDeep   = fmt.Sprintf("nesting goes deeper than the limit of %d levels", maxDepth)
	tooMany   = fmt.Sprintf("the input has too many values: its commas, colons, dashes and brackets pass the limit of %d", maxMarks)

	opensLikeJSON = regexp.MustCompile(`^\s*\{\s*["}]`)
)

// Document is a parsed text.
type Document struct {
	Root *Node

	mark   string // the byte order mark, if there was one
	source string // as it was saved, less the mark
	text   string // the source with a line feed for each lone carriage return, so offsets fit both
	isJSON bool
}

// origin is where and how a node was written. It is zero for a node that was built.
type origin struct {
	line       int
	start, end int     // byte offsets, with any tag and anchor
	entries    []entry // one for each item, or each field that no merge key brought in
	raw        string  // the node's own spelling, where that can be repeated elsewhere
	anchor     string  // the anchor on this node, if an alias uses it
	frozen     string  // why the text inside the node cannot be edited
	flow       bool    // in brackets or braces
	tagged     bool    // an intrinsic function written as a short tag
	openEnded  bool    // it ends in a block scalar whose value would change if lines were put after it
}

// entry locates a field or an item: from its key or dash to the end of that key or dash.
type entry struct{ start, keyEnd int }

// Error is a fault in the input, with its line where that is known.
type Error struct {
	Line  int
	Cause string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Cause
	}
	return fmt.Sprintf("line %d: %s", e.Line, e.Cause)
}

// Errorf returns an Error at the line of n.
func (n *Node) Errorf(format string, args ...any) error {
	return &Error{n.Line(), fmt.Sprintf(format, args...)}
}

// Parse reads one YAML or JSON document.
func Parse(source []byte) (*Document, error) {
	if len(source) > MaxBytes {
		return nil, &Error{Cause: "the input is larger than " + sizeLimit}
	}
	unmarked, marked := strings.CutPrefix(string(source), byteOrderMark)
	doc := &Document{source: unmarked, text: withLineFeeds(unmarked), isJSON: opensLikeJSON.MatchString(unmarked)}
	if marked {
		doc.mark = byteOrderMark
	}
	if err := checkEncoding(doc.text); err != nil {
		return nil, err
	}
	if countMarks(doc.text) > maxMarks {
		return nil, &Error{Cause: tooMany}
	}
	read := readYAML
	if doc.isJSON {
		read = readJSON
	}
	root, err := read(doc.text)
	if err != nil {
		return nil, err
	}
	doc.Root = root
	return doc, nil
}

func withLineFeeds(source string) string {
	if strings.Count(source, "\r") == strings.Count(source, "\r\n") {
		return source
	}
	return strings.NewReplacer("\r\n", "\r\n", "\r", "\n").Replace(source)
}

// countMarks bounds the number of values. The YAML parser builds them all before any can be
// counted, and each takes hundreds of bytes.
func countMarks(text string) int {
	marks := 0
	for _, mark := range []string{",", ":", "-", "?", "[", "{"} {
		marks += strings.Count(text, mark)
	}
	return marks
}

func checkEncoding(text string) error {
	line := 1
	for content := range strings.Lines(text) {
		if !utf8.ValidString(content) {
			return &Error{line, "the text is not UTF-8; save the file as UTF-8"}
		}
		line++
	}
	return nil
}

// keepLastOfEachKey resolves repeated keys as CloudFormation does, and bars edits, since
// nobody can tell which of the two the author meant.
func (n *Node) keepLastOfEachKey() {
	if len(n.fields) < 2 {
		return
	}
	seen := make(map[string]int, len(n.fields))
	unique := n.fields[:0]
	for _, f := range n.fields {
		if i, repeated := seen[f.Key]; repeated {
			n.frozen = fmt.Sprintf("has the key %s twice (lines %d and %d); remove one", f.Key, unique[i].Value.line, f.Value.line)
			n.hidden = append(n.hidden, unique[i])
			unique[i] = f
			continue
		}
		seen[f.Key] = len(unique)
		unique = append(unique, f)
	}
	n.fields = unique
}
