package main

import (
	"fmt"
	"os"

	"github.com/headcount/headcount/pkg/report"
)

// reportOptions are the flags that plan and audit share.
type reportOptions struct {
	Ignore   []string `placeholder:"CODE[:SERVICE]" help:"Silence a finding, for every service or for one. May be repeated."`
	Strict   bool     `help:"Exit with 2 on a warning too, which is a standing risk or advice."`
	JSON     bool     `xor:"format" help:"Print JSON rather than a table."`
	Markdown bool     `xor:"format" help:"Print a pull-request comment rather than a table, cut to GitHub's limit with errors first."`
}

func (o reportOptions) policy() report.Policy {
	return report.Policy{Ignore: o.Ignore, Strict: o.Strict}
}

func (o reportOptions) checkIgnored(codes []string) error {
	if err := o.policy().Check(codes); err != nil {
		return fmt.Errorf("--ignore: %w", err)
	}
	return nil
}

// conclude prints a result in the chosen format, and returns errAttention if it fails the gate.
func conclude[T any](o reportOptions, result T, r report.Report) error {
	var err error
	switch {
	case o.JSON:
		err = showJSON(result)
	case o.Markdown:
		err = show(r.Markdown(o.policy()))
	case isTerminal(os.Stdout) && os.Getenv("NO_COLOR") == "":
		err = writeResult(r.ColouredText())
	default:
		err = show(r.Text())
	}
	if err != nil {
		return err
	}
	if o.policy().Fails(r.Findings) {
		return errAttention
	}
	return nil
}
