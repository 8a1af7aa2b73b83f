package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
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
	case !filepath.IsAbs(location.Path):
		location.Path = filepath.Join(filepath.Dir(s.Path), location.Path)
	}
	return Source{Location: location}, nil
}

// Template reads and parses a template.
func (r *Reader) Template(ctx context.Context, source Source) (*template.Template, error) {
	if source.Copy != (awsclient.Copy{}) {
		return r.aws.TemplateOf(ctx, source.Copy)
	}
	text, err := r.Text(ctx, source.Location)
	if err != nil {
		return nil, err
	}
	t, err := template.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	return t, nil
}

// Text reads a file or an object.
func (r *Reader) Text(ctx context.Context, location template.Location) ([]byte, error) {
	if location.Path == "" {
		return r.objects.Read(ctx, location.Object)
	}
	file, err := os.Open(location.Path)
	if errors.Is(err, fs.ErrNotExist) && location.Object.Bucket != "" {
		return r.objects.Read(ctx, location.Object)
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, tree.MaxBytes+1))
}

// ChangeSet reads a change set by its ARN, or by its name and its stack.
func (r *Reader) ChangeSet(ctx context.Context, stack, name string) (*awsclient.ChangeSet, error) {
	return r.aws.ChangeSet(ctx, stack, name)
}

// SourceOf returns the source of a change set's processed template.
func SourceOf(set *awsclient.ChangeSet) Source {
	return Source{Copy: awsclient.Copy{Stack: set.Stack.ID, ChangeSet: set.ID}}
}
