package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/headcount/headcount/pkg/wire"
)

const parameterFileForms = `["Key=Value"], [{"ParameterKey": "Key", "ParameterValue": "Value"}] or {"Parameters": {"Key": "Value"}}`

// parameterFile is a file of parameters, in one of parameterFileForms.
type parameterFile struct {
	overrides []override
	hasTags   bool
}

func parseParameterFile(text []byte) (parameterFile, error) {
	root, err := parseJSON(text)
	if err != nil {
		return parameterFile{}, err
	}
	if root.isList() {
		overrides, err := parseEach(root, parseListItem)
		return parameterFile{overrides: overrides}, err
	}

	sections := map[string]jsonValue{}
	for _, section := range root.children() {
		sections[section.key] = section
	}
	parameters := sections["Parameters"]
	if !parameters.isObject() {
		return parameterFile{}, root.locate(errors.New("expected " + parameterFileForms))
	}
	overrides, err := parseEach(parameters, parseField)
	return parameterFile{overrides: overrides, hasTags: sections["Tags"].isObject()}, err
}

func parseEach(collection jsonValue, parse func(jsonValue) (override, error)) ([]override, error) {
	var overrides []override
	for _, child := range collection.children() {
		parsed, err := parse(child)
		if err != nil {
			return nil, child.locate(err)
		}
		overrides = append(overrides, parsed)
	}
	return overrides, nil
}

func parseField(field jsonValue) (override, error) {
	value, err := field.scalar()
	return override{key: field.key, value: value}, err
}

func parseListItem(item jsonValue) (override, error) {
	if !item.isObject() {
		word, err := item.scalar()
		if err != nil {
			return override{}, errors.New("expected " + parameterFileForms)
		}
		key, value, err := splitPair(word)
		return override{key: key, value: value}, err
	}
	fields := map[string]string{}
	for _, field := range item.children() {
		if string(field.raw) == "null" {
			continue // as SDKs write a field that is not set
		}
		text, err := field.scalar()
		if err != nil {
			return override{}, err
		}
		fields[field.key] = text
	}
	return fromFields(fields)
}

// jsonValue is a valid JSON value that knows where in its file it stands.
type jsonValue struct {
	key    string // in the object that holds it
	raw    json.RawMessage
	file   []byte
	offset int
}

func parseJSON(text []byte) (jsonValue, error) {
	if len(text) > wire.MaxBytes {
		return jsonValue{}, fmt.Errorf("it is larger than the limit of %d MB", wire.MaxBytes>>20)
	}
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	offset := 0
	for line := range bytes.Lines(text) {
		if !utf8.Valid(line) {
			return jsonValue{}, atOffset(text, offset, errors.New("the text is not UTF-8; save the file as UTF-8"))
		}
		offset += len(line)
	}
	var raw json.RawMessage
	err := json.Unmarshal(text, &raw)
	if syntax, isSyntax := errors.AsType[*json.SyntaxError](err); isSyntax {
		return jsonValue{}, atOffset(text, max(int(syntax.Offset)-1, 0), fmt.Errorf("not valid JSON: %w", err))
	}
	return jsonValue{raw: raw, file: text, offset: bytes.Index(text, raw)}, err
}

func (v jsonValue) isList() bool   { return bytes.HasPrefix(v.raw, []byte("[")) }
func (v jsonValue) isObject() bool { return bytes.HasPrefix(v.raw, []byte("{")) }

// children returns a list's items or an object's fields. Decoding valid JSON cannot fail.
func (v jsonValue) children() []jsonValue {
	decoder := json.NewDecoder(bytes.NewReader(v.raw))
	_, _ = decoder.Token()
	var children []jsonValue
	for decoder.More() {
		child := jsonValue{file: v.file}
		if v.isObject() {
			key, _ := decoder.Token()
			child.key = fmt.Sprint(key)
		}
		_ = decoder.Decode(&child.raw)
		child.offset = v.offset + int(decoder.InputOffset()) - len(child.raw)
		children = append(children, child)
	}
	return children
}

// scalar returns a string's text, and a number or a boolean as it is spelled.
func (v jsonValue) scalar() (string, error) {
	if v.isList() || v.isObject() || string(v.raw) == "null" {
		return "", fmt.Errorf("%s must be a string, a number or a boolean; write a list as one string, with commas", v.key)
	}
	if v.raw[0] != '"' {
		return string(v.raw), nil
	}
	var text string
	err := json.Unmarshal(v.raw, &text)
	return text, err
}

func (v jsonValue) locate(err error) error { return atOffset(v.file, v.offset, err) }

func atOffset(text []byte, offset int, err error) error {
	line := 1 + bytes.Count(text[:offset], []byte("\n"))
	return fmt.Errorf("line %d: %w", line, err)
}
