package sandbox

import (
	"strings"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// opaque handles every type that the model knows nothing about: it has an id, and a new
// name replaces it.
type opaque struct{ *operation }

func givenName(properties *tree.Node) string {
	for _, key := range []string{"ClusterName", "RoleName", "LogGroupName", "GroupName", "Name"} {
		if name := properties.Get(key); name.Text() != "" && template.Known(name) {
			return name.Text()
		}
	}
	return ""
}

func (h opaque) generatedName(r *resource) string { return h.unique(h.stack.name + "-" + r.id) }

func (opaque) replaces(old, properties *tree.Node) bool {
	return givenName(old) != givenName(properties)
}

func (h opaque) nameFor(r *resource) string {
	if name := givenName(r.properties); name != "" {
		return name
	}
	return h.generatedName(r)
}

func (h opaque) create(r *resource) error {
	r.physicalID = h.nameFor(r)
	return nil
}

func (opaque) stabilize(*resource) error   { return nil }
func (opaque) update(_, _ *resource) error { return nil }
func (opaque) delete(*resource)            {}

func (s *Sandbox) opaqueAttribute(r *resource, attribute string) string {
	switch {
	case r.kind == template.ClusterType:
		return s.arn("ecs", "cluster/"+r.physicalID)
	case attribute == "Arn":
		return s.arn("model", "resource/"+r.physicalID)
	case strings.HasSuffix(attribute, "Id"), strings.HasSuffix(attribute, "Arn"):
		return r.physicalID
	}
	return r.physicalID + "-" + attribute
}
