package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/headcount/headcount/pkg/report"
)

// reportOptions are the flags that plan and audit share.
type reportOptions struct {
	Ignore   []string `placeholder:"CODE[:NAME]" help:"Silence a finding everywhere, or under one name: its service's, or if it is about no one service, its stack's. May be repeated."`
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

// verdict is the result of a plan or of an audit.
type verdict interface {
	Ignore(codes ...string)
	Table() report.Report
}

// ignore drops the findings that --ignore names, and warns of a name that it does not find.
func (o reportOptions) ignore(result verdict) {
	for _, ignored := range o.Ignore {
		before := len(result.Table().Findings)
		result.Ignore(ignored)
		isUnused := len(result.Table().Findings) == before
		if isUnused && strings.Contains(ignored, ":") {
			say("warning: --ignore %s matches no finding", report.OneLine(ignored))
		}
	}
}

// conclude prints a result in the chosen format, and returns errAttention if it fails the gate.
func (o reportOptions) conclude(result verdict) error {
	o.ignore(result)
	r := result.Table()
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
