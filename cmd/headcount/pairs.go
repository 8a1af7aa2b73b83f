package main

import (
	"fmt"
	"strings"

	"github.com/alecthomas/kong"
)

// pairs is a flag that takes KEY=VALUE words as the AWS CLI's does: any number of them,
// with commas and semicolons as plain text.
type pairs map[string]string

func (p *pairs) Decode(ctx *kong.DecodeContext) error {
	if *p == nil {
		*p = pairs{}
	}
	for first := true; first || ctx.Scan.Peek().IsValue() && strings.Contains(ctx.Scan.Peek().String(), "="); first = false {
		word, err := ctx.Scan.PopValue("KEY=VALUE")
		if err != nil {
			return err
		}
		key, value, found := strings.Cut(word.String(), "=")
		if !found || key == "" {
			return fmt.Errorf("expected KEY=VALUE, not %q", word.String())
		}
		(*p)[key] = value
	}
	return nil
}
