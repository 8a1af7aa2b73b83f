package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/report"
)

const fileScheme = "file://"

// overrides is the flag --parameter-overrides. It takes what the AWS CLI, SAM and CodePipeline do.
type overrides struct {
	given []override // in order; the last for a key wins
	// filesWithTags names the CodePipeline files that also set the stack's tags.
	filesWithTags []string
}

type override struct {
	key, value   string
	usesPrevious bool
	// typed marks a word of the command line, where a misplaced quote can join two parameters.
	typed bool
}

func (o *overrides) Decode(ctx *kong.DecodeContext) error {
	for _, word := range takeWords(ctx.Scan) {
		if err := o.add(word); err != nil {
			return err
		}
	}
	return nil
}

func (o *overrides) add(word string) error {
	if path, isFile := strings.CutPrefix(word, fileScheme); isFile {
		text, err := readTemplate(path)
		if err != nil {
			return err
		}
		return o.addJSON(displayName(path), text)
	}
	if strings.HasPrefix(word, "[") || strings.HasPrefix(word, "{") {
		return o.addJSON("the JSON", []byte(word))
	}
	if strings.HasSuffix(word, ".json") && !strings.Contains(word, "=") {
		return fmt.Errorf("expected KEY=VALUE, not %q; to read a file, put %s before its name", word, fileScheme)
	}
	parsed, err := parseWord(word)
	if err != nil {
		return err
	}
	parsed.typed = true
	o.given = append(o.given, parsed)
	return nil
}

func (o *overrides) addJSON(name string, text []byte) error {
	file, err := parseParameterFile(text)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	o.given = append(o.given, file.overrides...)
	if file.hasTags {
		o.filesWithTags = append(o.filesWithTags, name)
	}
	return nil
}

// forDeploy returns the values for the parameters of a deploy's template.
func (o *overrides) forDeploy(ctx context.Context, config aws.Config, deploy plan.Deploy) (map[string]string, error) {
	if o.given == nil {
		return nil, nil
	}
	declared, err := deploy.ParameterNames(ctx, config)
	if err != nil {
		return nil, err
	}
	return o.values(declared)
}

// forTemplate is forDeploy for a template at hand, which takes no call to AWS.
func (o *overrides) forTemplate(source []byte) (map[string]string, error) {
	return o.forDeploy(context.Background(), aws.Config{}, plan.Deploy{Template: source})
}

// values returns the values for the declared parameters, and warns of any other key.
func (o *overrides) values(declared []string) (map[string]string, error) {
	values := map[string]string{}
	for _, given := range o.given {
		if second := given.secondKey(declared); second != "" {
			return nil, fmt.Errorf("--parameter-overrides: the value of %s holds %s=, which is ambiguous; "+
				"give each parameter as a word of its own, or put this value in a file:// JSON file", given.key, second)
		}
		switch {
		case !slices.Contains(declared, given.key):
			say("warning: the template has no parameter %s, so its value is not used", report.OneLine(given.key))
		case given.usesPrevious:
			delete(values, given.key)
		default:
			values[given.key] = given.value
		}
	}
	return values, nil
}

var keyInsideValue = regexp.MustCompile(`[\s,;]([[:alnum:]]+)=`)

// secondKey returns another parameter that a word seems to set, or "". SAM reads "A=1 B=2" as
// two parameters and the AWS CLI as one, so neither reading is safe.
func (o override) secondKey(declared []string) string {
	if !o.typed {
		return ""
	}
	for _, match := range keyInsideValue.FindAllStringSubmatch(o.value, -1) {
		key := match[1]
		isAnother := key != o.key && slices.Contains(declared, key)
		if isAnother || key == "ParameterKey" {
			return key
		}
	}
	return ""
}

var (
	shorthandField = regexp.MustCompile(`(?:^|,\s*)(ParameterKey|ParameterValue|UsePreviousValue)=`)
	quotedValue    = regexp.MustCompile(`(?s)^(?:"(.*)"|'(.*)')$`)
)

// parseWord reads KEY=VALUE, or the AWS CLI's shorthand ParameterKey=KEY,ParameterValue=VALUE.
func parseWord(word string) (override, error) {
	matches := shorthandField.FindAllStringSubmatchIndex(word, -1)
	isShorthand := matches != nil && matches[0][0] == 0
	if !isShorthand {
		key, value, err := splitPair(word)
		return override{key: key, value: value}, err
	}

	fields := map[string]string{}
	end := len(word)
	for _, match := range slices.Backward(matches) {
		name := word[match[2]:match[3]]
		if _, repeated := fields[name]; repeated {
			return override{}, fmt.Errorf("one word holds %s= twice, which is ambiguous; give each parameter as a word of its own", name)
		}
		text := quotedValue.ReplaceAllString(word[match[1]:end], "$1$2")
		fields[name] = strings.ReplaceAll(text, `\,`, ",")
		end = match[0]
	}
	return fromFields(fields)
}

// fromFields reads a Parameter of CloudFormation's API.
func fromFields(fields map[string]string) (override, error) {
	key := fields["ParameterKey"]
	value, hasValue := fields["ParameterValue"]
	usesPrevious := strings.EqualFold(fields["UsePreviousValue"], "true")
	switch {
	case key == "":
		return override{}, errors.New("a parameter has no ParameterKey")
	case usesPrevious && value != "":
		return override{}, fmt.Errorf("%s has both a ParameterValue and UsePreviousValue; remove one", key)
	case !usesPrevious && !hasValue:
		return override{}, fmt.Errorf("%s needs a ParameterValue, or UsePreviousValue set to true", key)
	}
	return override{key: key, value: value, usesPrevious: usesPrevious}, nil
}
