package template

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

// Limits on nesting, far above any real application's.
const (
	MaxDepth        = 32
	MaxNestedStacks = 2000 // under one root
)

// ErrNesting is the error for a cycle of nested stacks, or nesting past a limit.
var ErrNesting = errors.New("cannot follow the nested stacks")

// IsNested reports whether a resource type is a nested stack.
func IsNested(resourceType string) bool {
	return resourceType == StackType || resourceType == ApplicationType
}

// IsCustom reports whether a type is that of a custom resource.
func IsCustom(resourceType string) bool {
	return strings.HasPrefix(resourceType, "Custom::") || resourceType == "AWS::CloudFormation::CustomResource"
}

// Trail names the templates from a root down to a nested stack.
type Trail []string

// Enter returns the trail with a child's template added, unless that makes a cycle or goes too deep.
func (t Trail) Enter(source string) (Trail, error) {
	longer := append(slices.Clip(t), source)
	if i := slices.Index(t, source); i >= 0 {
		return nil, fmt.Errorf("%w: they form a cycle, %s", ErrNesting, strings.Join(longer[i:], " holds "))
	}
	if len(t) > MaxDepth {
		return nil, fmt.Errorf("%w: at %s they go deeper than the limit of %d levels", ErrNesting, source, MaxDepth)
	}
	return longer, nil
}

// Location is where a nested stack's template is. CDK gives both a Path and an Object.
type Location struct {
	Path   string // a file, relative to the parent's template; or ""
	Object Object // the zero Object if there is none
}

// Object is an object in S3. Region and Version may be empty.
type Object struct{ Bucket, Key, Version, Region string }

func (o Object) String() string { return "s3://" + o.Bucket + "/" + o.Key }

// LocationProperty returns the property that names the template of a nested stack of some type.
func LocationProperty(resourceType string) string {
	if resourceType == ApplicationType {
		return "Location"
	}
	return "TemplateURL"
}

// AssetPath returns the file that the CDK uploads as a nested stack's template, or "".
func (r *Resource) AssetPath() string { return r.Node.Get("Metadata", "aws:asset:path").Text() }

// Locate returns where a nested stack's template is.
func (s *Scope) Locate(r *Resource) (Location, error) {
	property := LocationProperty(r.Type)
	location, err := locate(s.Eval(r.Properties.Get(property)))
	if r.AssetPath() != "" {
		return Location{Path: r.AssetPath(), Object: location.Object}, nil
	}
	if err != nil {
		return Location{}, fmt.Errorf("its %s %w", property, err)
	}
	return location, nil
}

func locate(value *tree.Node) (Location, error) {
	switch {
	case !Known(value):
		return Location{}, fmt.Errorf("is not known: %s", Why(value))
	case value.Get("ApplicationId") != nil:
		return Location{}, errors.New("is in the Serverless Application Repository")
	case value.Get("Bucket") != nil:
		object := Object{Bucket: value.Get("Bucket").Text(), Key: value.Get("Key").Text(), Version: value.Get("Version").Text()}
		return Location{Object: object}, nil
	case value.Text() == "":
		return Location{}, errors.New("is missing")
	case !strings.Contains(value.Text(), "://"):
		return Location{Path: value.Text()}, nil
	}
	object, isS3 := ParseS3URL(value.Text())
	if !isS3 {
		return Location{}, fmt.Errorf("is neither a file nor an S3 URL: %s", value.Text())
	}
	return Location{Object: object}, nil
}

// s3Host matches S3's hosts: with or without a bucket in front, and a region after a dot or a dash.
var s3Host = regexp.MustCompile(`^(?:(.+)\.)?s3(?:-fips|-external-1)?(?:\.dualstack)?(?:[.-]([a-z]{2,4}(?:-[a-z]+)+-\d+))?\.amazonaws\.(?:com|com\.cn|eu)$`)

// ParseS3URL reads s3://bucket/key, or an HTTP URL in either of S3's styles. Any other host is
// taken for a stand-in for S3 that has the bucket in its path: only the bucket and key are used.
func ParseS3URL(text string) (object Object, isS3 bool) {
	parsed, err := url.Parse(text)
	if err != nil || !slices.Contains([]string{"s3", "https", "http"}, parsed.Scheme) {
		return Object{}, false
	}
	object = Object{Key: strings.TrimPrefix(parsed.Path, "/"), Version: parsed.Query().Get("versionId")}
	if parsed.Scheme == "s3" {
		object.Bucket = parsed.Host
	} else if match := s3Host.FindStringSubmatch(parsed.Hostname()); match != nil {
		object.Bucket = match[1]
		object.Region = match[2]
	}
	if object.Bucket == "" {
		object.Bucket, object.Key, _ = strings.Cut(object.Key, "/")
	}
	if object.Bucket == "" || object.Key == "" {
		return Object{}, false
	}
	return object, true
}

// NestedParameters returns the texts that a nested stack's evaluated properties pass to it.
func NestedParameters(properties *tree.Node) map[string]*tree.Node {
	given := map[string]*tree.Node{}
	for _, f := range properties.Get("Parameters").Fields() {
		given[f.Key] = f.Value
		if f.Value.Kind() == tree.List {
			given[f.Key] = join(tree.NewList(tree.String(","), f.Value))
		}
	}
	return given
}

// NestedTags returns the tags in a nested stack's evaluated properties as a map, which is how
// SAM spells them. It is unknown if their keys are.
func NestedTags(properties *tree.Node) *tree.Node {
	tags := At(properties, "Tags")
	if tags.Kind() == tree.Map || tags.Kind() == tree.Unknown {
		return tags
	}
	byKey := tree.NewMap()
	for _, tag := range tags.Items() {
		key := At(tag, "Key")
		if !Known(key) {
			return wait("Tags", tags)
		}
		byKey = byKey.With(key.Text(), tag.Get("Value"))
	}
	return byKey
}
