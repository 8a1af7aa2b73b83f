package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

var errParameterFileForm = errors.New(`expected ["Key=Value"], [{"ParameterKey": "Key", "ParameterValue": "Value"}] or {"Parameters": {"Key": "Value"}}`)

// parameterFile is a file of parameters, in a form that the AWS CLI or CodePipeline takes.
type parameterFile struct {
	overrides []override
	hasTags   bool
}

func parseParameterFile(text []byte) (parameterFile, error) {
	var whole json.RawMessage
	if err := decodeJSON(text, &whole); err != nil {
		return parameterFile{}, err
	}
	if whole[0] == '[' {
		return parseParameterList(whole)
	}
	return parsePipelineConfiguration(whole)
}

func parseParameterList(list json.RawMessage) (parameterFile, error) {
	var items []json.RawMessage
	if err := json.Unmarshal(list, &items); err != nil {
		return parameterFile{}, err
	}
	var file parameterFile
	for i, item := range items {
		parsed, err := parseListItem(item)
		if err != nil {
			return parameterFile{}, fmt.Errorf("item %d: %w", i+1, err)
		}
		file.overrides = append(file.overrides, parsed)
	}
	return file, nil
}

func parseListItem(item json.RawMessage) (override, error) {
	if word, isScalar := scalarText(item); isScalar {
		key, value, err := splitPair(word)
		return override{key: key, value: value}, err
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(item, &fields); err != nil {
		return override{}, errParameterFileForm
	}
	// SDKs write null for a field that is not set.
	maps.DeleteFunc(fields, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	texts, err := scalarTexts(fields)
	if err != nil {
		return override{}, err
	}
	return fromFields(texts)
}

func parsePipelineConfiguration(object json.RawMessage) (parameterFile, error) {
	var sections struct {
		Parameters map[string]json.RawMessage
		Tags       json.RawMessage
	}
	err := json.Unmarshal(object, &sections)
	if err != nil || sections.Parameters == nil {
		return parameterFile{}, errParameterFileForm
	}
	values, err := scalarTexts(sections.Parameters)
	if err != nil {
		return parameterFile{}, err
	}
	file := parameterFile{hasTags: bytes.HasPrefix(sections.Tags, []byte("{"))}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		file.overrides = append(file.overrides, override{key: key, value: values[key]})
	}
	return file, nil
}

func scalarTexts(fields map[string]json.RawMessage) (map[string]string, error) {
	texts := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		text, isScalar := scalarText(fields[key])
		if !isScalar {
			return nil, fmt.Errorf("%s must be a string, a number or a boolean; write a list as one string, with commas", key)
		}
		texts[key] = text
	}
	return texts, nil
}

// scalarText returns a string's text, and a number or a boolean as it is spelled.
func scalarText(value json.RawMessage) (text string, isScalar bool) {
	switch value[0] {
	case '[', '{', 'n':
		return "", false
	case '"':
		err := json.Unmarshal(value, &text)
		return text, err == nil
	}
	return string(value), true
}

// decodeJSON reads a file as users save it, and names the line of a syntax error.
func decodeJSON[T any](text []byte, into *T) error {
	if len(text) > tree.MaxBytes {
		return fmt.Errorf("it is larger than the limit of %d MB", tree.MaxBytes>>20)
	}
	if !utf8.Valid(text) {
		return errors.New("the text is not UTF-8; save the file as UTF-8")
	}
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	err := json.Unmarshal(text, into)
	if syntax, isSyntax := errors.AsType[*json.SyntaxError](err); isSyntax {
		line := 1 + bytes.Count(text[:max(syntax.Offset-1, 0)], []byte("\n"))
		return fmt.Errorf("line %d: not valid JSON: %w", line, err)
	}
	return err
}
