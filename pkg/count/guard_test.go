package count_test

import (
	"testing"

	"github.com/headcount/headcount/pkg/count"
)

func TestAtRisk(t *testing.T) {
	for name, c := range map[string]struct {
		live   int
		stored *int
		want   bool
	}{
		"above the stored count":    {3, new(2), true},
		"at it":                     {2, new(2), false},
		"below it":                  {1, new(2), false},
		"no stored count":           {1, nil, true},
		"no stored count, no tasks": {0, nil, false},
	} {
		if got := count.AtRisk(c.live, c.stored); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
