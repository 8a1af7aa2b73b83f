package schema

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// reader puts a property's value into the settings. Its error reads on from the property's name.
type reader func(*Settings, *tree.Node) error

// into returns a reader that parses a value into one field, and leaves the field as it was on an error.
func into[T any](field func(*Settings) *T, parse func(*tree.Node) (T, error)) reader {
	return func(s *Settings, value *tree.Node) error {
		parsed, err := parse(value)
		if err != nil {
			return err
		}
		*field(s) = parsed
		return nil
	}
}

func ignored(*Settings, *tree.Node) error { return nil }

func mustBe(what string, value *tree.Node) error {
	return fmt.Errorf("must be %s; it is %.200s", what, value.JSON())
}

func wholeNumber(lowest, highest int) func(*tree.Node) (*int, error) {
	return func(value *tree.Node) (*int, error) {
		n := template.Number(value)
		if n == nil || *n < lowest || *n > highest {
			return nil, mustBe(fmt.Sprintf("a whole number from %d to %d", lowest, highest), value)
		}
		return n, nil
	}
}

func oneOf[T ~string](allowed ...T) func(*tree.Node) (T, error) {
	return func(value *tree.Node) (T, error) {
		if slices.Contains(allowed, T(value.Text())) {
			return T(value.Text()), nil
		}
		var names []string
		for _, name := range allowed {
			names = append(names, string(name))
		}
		last := len(names) - 1
		return "", mustBe(strings.Join(names[:last], ", ")+" or "+names[last], value)
	}
}

func text(what string) func(*tree.Node) (string, error) {
	return func(value *tree.Node) (string, error) {
		if value.Kind() != tree.Scalar {
			return "", mustBe(what, value)
		}
		return value.Text(), nil
	}
}

var (
	logicalIDPattern = regexp.MustCompile(`^[A-Za-z0-9]+$`)
	pathPattern      = regexp.MustCompile(`^/?[A-Za-z0-9]+(/[A-Za-z0-9]+)*$`)
)

func logicalID(value *tree.Node) (string, error) {
	if !logicalIDPattern.MatchString(value.Text()) {
		return "", mustBe("the service's logical id as plain text, not a Ref", value)
	}
	return value.Text(), nil
}

func logicalIDs(value *tree.Node) ([]string, error) {
	const what = "a list of logical ids, or of paths such as App/Api/Web"
	if value.Kind() != tree.List {
		return nil, mustBe(what, value)
	}
	ids := []string{} // an empty list is not the same as none: it turns the search off
	for _, item := range value.Items() {
		// An empty CommaDelimitedList parameter arrives as one empty item.
		if item.Kind() == tree.Scalar && item.Text() == "" {
			continue
		}
		if !pathPattern.MatchString(item.Text()) {
			return nil, mustBe(what, value)
		}
		ids = append(ids, item.Text())
	}
	return ids, nil
}

func serviceARN(value *tree.Node) (string, error) {
	arn := value.Text()
	if !strings.HasPrefix(arn, "arn:") || !strings.Contains(arn, ":service/") {
		return "", mustBe("a Ref of the service", value)
	}
	return arn, nil
}

// serviceCopy keeps the value out of its error, and so out of the log: it may hold secrets.
func serviceCopy(value *tree.Node) (*tree.Node, error) {
	if value.Kind() != tree.Map {
		return nil, errors.New("must be a copy of the service's properties")
	}
	return value, nil
}
