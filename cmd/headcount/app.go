package main

import (
	"github.com/headcount/headcount/pkg/cfn/cdkout"
)

// readApp returns the stacks of a cloud assembly that match the patterns, or all.
func readApp(folder string, patterns []string) ([]*cdkout.Stack, error) {
	read, err := cdkout.Read(folder)
	if err != nil {
		return nil, err
	}
	if read.NewerSchema != "" {
		say("warning: %s has schema %s, which is newer than this headcount knows; what that adds is not read, so upgrade headcount", folder, read.NewerSchema)
	}
	return read.Select(patterns)
}

// forApp returns the values for the parameters that any of the stacks declares.
func (o *overrides) forApp(stacks []*cdkout.Stack) (map[string]string, error) {
	if o.given == nil {
		return nil, nil
	}
	var declared []string
	for _, stack := range stacks {
		declared = append(declared, stack.ParameterNames()...)
	}
	return o.values(declared)
}
