package main

import (
	"fmt"
	"strings"

	"github.com/alecthomas/kong"
)

// pairs is a flag that takes KEY=VALUE words as the AWS CLI's does: any number of them, with
// commas and semicolons as plain text. It is nil unless the flag was given.
type pairs map[string]string

func (p *pairs) Decode(ctx *kong.DecodeContext) error {
	if *p == nil {
		*p = pairs{}
	}
	for _, word := range takeWords(ctx.Scan) {
		key, value, err := splitPair(word)
		if err != nil {
			return err
		}
		if earlier, isGiven := (*p)[key]; isGiven && earlier != value {
			return fmt.Errorf("%s is both %q and %q; give it once", key, earlier, value)
		}
		(*p)[key] = value
	}
	return nil
}

// takeWords takes a flag's values, less the empty ones. Each after the first must look like
// one, so that a file's name can follow the flag.
func takeWords(scanner *kong.Scanner) []string {
	var words []string
	for taken := 0; scanner.Peek().IsValue(); taken++ {
		word := scanner.Peek().String()
		looksLikeValue := strings.Contains(word, "=") || strings.HasPrefix(word, fileScheme)
		if taken > 0 && !looksLikeValue {
			break
		}
		scanner.Pop()
		if word != "" {
			words = append(words, word)
		}
	}
	return words
}

func splitPair(word string) (key, value string, err error) {
	key, value, found := strings.Cut(word, "=")
	if !found || key == "" {
		return "", "", fmt.Errorf("expected KEY=VALUE, not %q", word)
	}
	return key, value, nil
}
