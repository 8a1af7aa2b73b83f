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
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' }) {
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
	if json.Valid([]byte(text)) {
		return (&jsonReader{text: text, line: 1}).value(0)
	}
	syntax, _ := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), &struct{}{}))
	if strings.Contains(syntax.Error(), "max depth") {
		return nil, &Error{Cause: errTooDeep}
	}
	return nil, &Error{1 + strings.Count(text[:max(syntax.Offset-1, 0)], "\n"), "not valid JSON: " + syntax.Error()}
}

// jsonReader walks text that is known to be valid.
type jsonReader struct {
	text     string
	at, line int
}

// next moves to the next value, key or closing bracket, and returns its first byte.
func (r *jsonReader) next() byte {
	for ; strings.IndexByte(" \t\r\n,:", r.text[r.at]) >= 0; r.at++ {
		if r.text[r.at] == '\n' {
			r.line++
		}
	}
	return r.text[r.at]
}

func (r *jsonReader) value(depth int) (*Node, error) {
	if depth > maxDepth {
		return nil, &Error{r.line, errTooDeep}
	}
	first := r.next()
	n := &Node{kind: Scalar, origin: origin{line: r.line, start: r.at}}
	switch first {
	case '{', '[':
		if err := r.collection(n, depth); err != nil {
			return nil, err
		}
	case '"':
		n.text = r.quoted()
	default:
		for r.at < len(r.text) && strings.IndexByte(" \t\r\n,]}", r.text[r.at]) < 0 {
			r.at++
		}
		if n.text, n.bare = r.text[n.start:r.at], true; first == 'n' {
			n.kind, n.text = Null, ""
		}
	}
	n.end = r.at
	if raw := r.text[n.start:n.end]; n.line == r.line {
		n.raw = raw
	}
	return n, nil
}

func (r *jsonReader) collection(n *Node, depth int) error {
	n.kind, n.flow = List, true
	if r.text[r.at] == '{' {
		n.kind = Map
	}
	for r.at++; r.next() != '}' && r.next() != ']'; {
		start, key := r.at, ""
		if n.kind == Map {
			key = r.quoted()
		}
		n.entries = append(n.entries, entry{start, r.at})
		child, err := r.value(depth + 1)
		if err != nil {
			return err
		}
		if n.kind == Map {
			n.fields = append(n.fields, Field{key, child})
		} else {
			n.items = append(n.items, child)
		}
	}
	r.at++
	n.keepLastOfEachKey()
	return nil
}

func (r *jsonReader) quoted() string {
	start := r.at
	r.at = endOfDoubleQuoted(r.text, start)
	text := r.text[start+1 : r.at-1]
	if strings.Contains(text, `\`) {
		var unescaped string
		_ = json.Unmarshal([]byte(r.text[start:r.at]), &unescaped) // already judged valid
		return unescaped
	}
	return text
}
