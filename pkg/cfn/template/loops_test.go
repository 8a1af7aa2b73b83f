package template_test

import (
	"fmt"
	"strings"
	"testing"
)

// numbered joins count copies of a format, each with its own number.
func numbered(count int, format string) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, ", ")
}

func loop(items int, body string) string {
	return `{"Fn::ForEach::L": [I, [` + numbered(items, "i%d") + `], {` + body + `}]}`
}

// tenfold nests loops, each of whose one item is the last one's ten times over.
func tenfold(depth int) string {
	inner := fmt.Sprintf(`{R: {Type: t, Properties: {p: "${I%d}"}}}`, depth)
	for i := depth; i > 0; i-- {
		item := strings.Repeat(fmt.Sprintf("${I%d}", i-1), 10)
		inner = fmt.Sprintf(`{"Fn::ForEach::L%d": [I%d, ["%s"], %s]}`, i, i, item, inner)
	}
	return `{"Fn::ForEach::L0": [I0, [x], ` + inner + `]}`
}

func TestLoopsAreCountedAsTheyExpand(t *testing.T) {
	const (
		entries = "limit of 5000 entries"
		text    = "limit of 4 MB of text"
	)
	long := strings.Repeat("x", 100_000)
	withProperties := func(properties string) string { return `"R${I}": {Type: t, Properties: {` + properties + `}}` }
	for name, c := range map[string]struct{ resources, limit string }{
		"many items over many resources": {loop(4900, numbered(2000, `"R%d${I}": {Type: t}`)), entries},
		"many items over nothing":        {loop(5001, ""), entries},
		"items that grow":                {tenfold(11), text},
		"a long text":                    {loop(100, withProperties("p: "+long)), text},
		"many empty values":              {loop(2000, withProperties("p: ["+strings.Repeat("[], ", 2000)+"]")), text},
		"a long item in a key":           {`{"Fn::ForEach::L": [I, [` + long + `], {? "` + strings.Repeat("&{I}", 100) + `" : {Type: t}}]}`, text},
		"a long item by Ref":             {`{"Fn::ForEach::L": [I, [` + long + `], {R: {Type: t, Properties: {` + numbered(100, "p%d: !Ref I") + `}}}]}`, text},

		"a full stack of 1 MB":     {loop(500, withProperties("p: "+long[:2000])), ""},
		"a loop in each resource":  {loop(200, withProperties(`"Fn::ForEach::P": [J, [`+numbered(10, "j%d")+`], {"a${J}": 1, "b${J}": 2, "c${J}": 3}]`)), ""},
		"items that grow a little": {tenfold(4), ""},
	} {
		_, err := scope(t, c.resources).ExpandLoops()
		if (err == nil) != (c.limit == "") || (err != nil && !strings.Contains(err.Error(), c.limit)) {
			t.Errorf("%s: got %v, want %q", name, err, c.limit)
		}
	}
}
