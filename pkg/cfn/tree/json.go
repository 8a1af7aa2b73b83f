package tree

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"
)

// From converts anything that encoding/json can marshal.
func From[T any](value T) (*Node, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return readJSON(string(text))
}

// JSON returns the node as compact JSON.
func (n *Node) JSON() []byte {
	var out strings.Builder
	style{isJSON: true, colon: ":", comma: ",", respell: true}.writeFlow(&out, n, "")
	return []byte(out.String())
}

// MarshalJSON implements json.Marshaler.
func (n *Node) MarshalJSON() ([]byte, error) { return n.JSON(), nil }

var jsonLiteral = regexp.MustCompile(`^(true|false|-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?)$`)

func quoteJSON(text string) string {
	needsEscape := func(r rune) bool { return r < ' ' || r == '"' || r == '\\' }
	if !strings.ContainsFunc(text, needsEscape) {
		return `"` + text + `"`
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return strings.TrimSuffix(out.String(), "\n")
}

// readJSON lets encoding/json judge the text, then locates its values. The YAML parser
// will not do: it rejects the escapes that JSON uses for emoji.
func readJSON(text string) (*Node, error) {
	if !json.Valid([]byte(text)) {
		return nil, jsonError(text)
	}
	r := jsonReader{text: text, line: 1}
	return r.value(0)
}

func jsonError(text string) error {
	err := json.Unmarshal([]byte(text), &struct{}{})
	syntax, _ := errors.AsType[*json.SyntaxError](err)
	if strings.Contains(syntax.Error(), "max depth") {
		return &Error{Cause: tooDeep}
	}
	return &Error{lineOf(text, int(max(syntax.Offset-1, 0))), "not valid JSON: " + syntax.Error()}
}

// jsonReader walks text that is known to be valid.
type jsonReader struct {
	text string
	at   int
	line int
}

// next moves to the next value, key or closing bracket, and returns its first byte.
func (r *jsonReader) next() byte {
	for strings.IndexByte(" \t\r\n,:", r.text[r.at]) >= 0 {
		if r.text[r.at] == '\n' {
			r.line++
		}
		r.at++
	}
	return r.text[r.at]
}

func (r *jsonReader) value(depth int) (*Node, error) {
	if depth > maxDepth {
		return nil, &Error{r.line, tooDeep}
	}
	first := r.next()
	start := r.at
	line := r.line
	var n *Node
	var err error
	switch first {
	case '{':
		n, err = r.collection(Map, depth)
	case '[':
		n, err = r.collection(List, depth)
	case '"':
		n = String(r.quoted())
	default:
		n = r.literal()
	}
	if err != nil {
		return nil, err
	}
	n.line = line
	n.start = start
	n.end = r.at
	if line == r.line {
		n.raw = r.text[start:r.at]
	}
	return n, nil
}

func (r *jsonReader) literal() *Node {
	start := r.at
	r.at = upTo(r.text, start, " \t\r\n,]}")
	text := r.text[start:r.at]
	if text == "null" {
		return &Node{kind: Null}
	}
	return Bare(text)
}

func (r *jsonReader) collection(kind Kind, depth int) (*Node, error) {
	n := &Node{kind: kind, origin: origin{flow: true}}
	r.at++ // the opening bracket
	for {
		first := r.next()
		if first == '}' || first == ']' {
			break
		}
		start := r.at
		key := ""
		if kind == Map {
			key = r.quoted()
		}
		n.entries = append(n.entries, entry{start, r.at})
		child, err := r.value(depth + 1)
		if err != nil {
			return nil, err
		}
		if kind == Map {
			n.fields = append(n.fields, Field{key, child})
		} else {
			n.items = append(n.items, child)
		}
	}
	r.at++ // the closing bracket
	n.keepLastOfEachKey()
	return n, nil
}

func (r *jsonReader) quoted() string {
	start := r.at
	r.at = endOfDoubleQuoted(r.text, start)
	text := r.text[start+1 : r.at-1]
	if !strings.Contains(text, `\`) {
		return text
	}
	var unescaped string
	_ = json.Unmarshal([]byte(r.text[start:r.at]), &unescaped) // already judged valid
	return unescaped
}
