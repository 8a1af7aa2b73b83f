package snapshot

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/local"
	"github.com/headcount/headcount/pkg/cfn/template"
)

// Source is where a template is: a file, an object in S3, or with CloudFormation. With both
// a Path and an Object, the object stands in for a file that is not there.
type Source struct {
	template.Location
	Copy awsclient.Copy
}

func (s Source) String() string {
	switch {
	case s.Copy.ChangeSet != "":
		return s.Copy.ChangeSet
	case s.Copy.Stack != "":
		return s.Copy.Stack
	case s.Path == "" && s.Object.Bucket != "":
		return s.Object.String()
	}
	return filepath.Clean(s.Path)
}

// Child returns the source of a nested stack that this template names.
func (s Source) Child(location template.Location) (Source, error) {
	isLocal := s.Path != "" || s == Source{}
	switch {
	case location.Path == "":
		return Source{Location: location}, nil
	case !isLocal && location.Object.Bucket == "":
		return Source{}, fmt.Errorf("its template is the file %s, but its parent's is not a file; package the parent first", location.Path)
	case !isLocal:
		location.Path = ""
	default:
		location.Path = local.Child(s.Path, location.Path)
	}
	return Source{Location: location}, nil
}

// Template reads and parses a template.
func (r *Reader) Template(ctx context.Context, source Source) (*template.Template, error) {
	if source.Copy != (awsclient.Copy{}) {
		return r.aws.TemplateOf(ctx, source.Copy)
	}
	if source.Path != "" {
		t, err := local.Read(source.Path)
		isInS3 := errors.Is(err, local.ErrMissing) && source.Object.Bucket != ""
		if !isInS3 {
			return t, err
		}
	}
	text, err := r.objects.Read(ctx, source.Object)
	if err != nil {
		return nil, err
	}
	t, err := template.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	return t, nil
}

// ChangeSet reads a change set by its ARN, or by its name and its stack.
func (r *Reader) ChangeSet(ctx context.Context, stack, name string) (*awsclient.ChangeSet, error) {
	return r.aws.ChangeSet(ctx, stack, name)
}

// SourceOf returns the source of a change set's processed template.
func SourceOf(set *awsclient.ChangeSet) Source {
	return Source{Copy: awsclient.Copy{Stack: set.Stack.ID, ChangeSet: set.ID}}
}
