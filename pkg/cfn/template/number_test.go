package template_test

import (
	"testing"

	"github.com/headcount/headcount/pkg/cfn/template"
)

func TestNumber(t *testing.T) {
	for want, spellings := range map[int][]string{
		3:          {`3`, `"3"`, `3.0`, `"3.00"`, `3.`, `3e0`, `30E-1`, `.3e1`, `03`, `+3`},
		0:          {`0`, `0.0`, `-0`, `00`},
		-2:         {`-2.0`},
		2147483647: {`2147483647`},
	} {
		for _, text := range spellings {
			if got := template.Number(value(text)); got == nil || *got != want {
				t.Errorf("%s: got %v, want %d", text, got, want)
			}
		}
	}
	for _, text := range []string{`3.5`, `3e-1`, `""`, `"3 "`, `"3\n"`, `.`, `3e`, `3,0`, `1_000`, `0x1p4`, `Inf`, `NaN`, `1e999`, `2147483648`, `[3]`, `!Ref N`, `null`} {
		if got := template.Number(value(text)); got != nil {
			t.Errorf("%s: got %d", text, *got)
		}
	}
}
