package rehearse

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/local"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/forecast/snapshot"
)

// findTemplate returns the file that holds a nested stack's template.
func (app *application) findTemplate(parent *stack, r *template.Resource) (string, error) {
	if app.rootFile == "" {
		return "", errors.New("its parent was not read from a file, so there is no folder to look in")
	}
	location, err := parent.scope.Locate(withKnownURL(parent.scope, r))
	switch {
	case err != nil:
		return "", err
	case location.Path == "":
		return findCopy(app.rootFile, location.Object, parent.trail)
	}
	return local.Child(parent.file, location.Path), nil
}

// withKnownURL fills in the unknown start of a URL, such as its bucket, since only its end matters here.
// Only plain text can be a local path, so whatever an expression gives is the end of a URL.
func withKnownURL(scope *template.Scope, r *template.Resource) *template.Resource {
	key := template.LocationProperty(r.Type)
	written := scope.Branch(r.Properties.Get(key))
	function, _ := written.Call()
	parts := template.Parts(scope.Eval(written))
	if function == "" || len(parts) == 0 || !template.Known(parts[len(parts)-1]) {
		return r
	}
	var url strings.Builder
	if !strings.Contains(parts[0].Text(), "://") {
		url.WriteString("s3://unknown/")
	}
	for _, part := range parts {
		if !template.Known(part) {
			part = tree.String("unknown")
		}
		url.WriteString(part.Text())
	}
	known := *r
	known.Properties = r.Properties.With(key, tree.String(url.String()))
	return &known
}

// findCopy returns the one file, other than a parent's, that an object's URL ends in.
func findCopy(rootFile string, object template.Object, parents template.Trail) (string, error) {
	upload := snapshot.Upload{RootFile: rootFile, Object: object}
	files := slices.DeleteFunc(upload.Copies(), func(file string) bool { return slices.Contains(parents, file) })
	switch len(files) {
	case 0:
		return "", fmt.Errorf("its template is %s, and no file under %s has a path that this ends in; put a copy there", object, filepath.Dir(rootFile))
	case 1:
		return files[0], nil
	}
	return "", fmt.Errorf("its template is %s, which could be %s; keep only one of them there", object, strings.Join(files, " or "))
}
