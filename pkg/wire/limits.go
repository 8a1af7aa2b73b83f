package wire

import (
	"fmt"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// usage is how much of one of CloudFormation's limits a template takes.
type usage struct {
	what   string
	used   int
	limit  int
	named  string // the limit, as AWS's manual gives it
	remedy string
}

// measure returns a template's usage of each limit. size is that of its text.
func measure(t *template.Template, size int) []usage {
	const (
		split       = "move some resources to a nested stack"
		copyNothing = "use Wiring: Handoff, which does not copy the service's properties"
	)
	references := 0
	t.Root.Contains(func(n *tree.Node) bool {
		references += strings.Count(n.Text(), dynamicReference)
		return false
	})
	return []usage{
		{what: "resources", used: len(t.Resources), limit: 500, named: "500 resources", remedy: split},
		{what: "parameters", used: len(t.Root.Get("Parameters").Fields()), limit: 200, named: "200 parameters", remedy: "use the macro, which needs no parameter"},
		{what: "dynamic references", used: references, limit: 60, named: "60 dynamic references", remedy: copyNothing},
		{what: "bytes", used: size, limit: 1_000_000, named: "1 MB", remedy: copyNothing + ", or " + split},
	}
}

// checkLimits refuses a wiring that takes a template over a limit. One that was over it already
// only gets a warning: some other tool must be shrinking it before it is deployed.
func checkLimits(before, after []usage) ([]Note, error) {
	var warnings []Note
	for i, u := range after {
		if u.used <= u.limit || u.used <= before[i].used {
			continue
		}
		excess := fmt.Sprintf("%d %s, over CloudFormation's limit of %s", u.used, u.what, u.named)
		if before[i].used <= u.limit {
			return nil, fmt.Errorf("the wiring would give the template %s; %s", excess, u.remedy)
		}
		warnings = append(warnings, Note{Service: wholeTemplate, Message: "it has " + excess + ", as it was before the wiring", Warning: true})
	}
	return warnings, nil
}

// maxInlineBytes is the size of the largest template that CloudFormation takes without S3.
const maxInlineBytes = 51_200

// checkInlineSize warns when the wiring makes a template too large for a deploy that uses no bucket.
func checkInlineSize(before, after int) []Note {
	if before > maxInlineBytes || after <= maxInlineBytes {
		return nil
	}
	const message = "the wiring takes it over 51,200 bytes, so it must be deployed through S3, as with --s3-bucket"
	return []Note{{Service: wholeTemplate, Message: message, Warning: true}}
}
