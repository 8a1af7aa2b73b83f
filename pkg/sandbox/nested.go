package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"path"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// origin is where a template came from, and so where to look for those of its children.
type origin struct {
	files  func(path string) ([]byte, error)
	folder string
	trail  template.Trail
}

var errNoTemplate = errors.New("the sandbox was not given its template")

// stackHandler is CloudFormation's handler for a nested stack. One that is created without
// its template is opaque.
type stackHandler struct{ opaque }

func (stackHandler) replaces(_, _ *tree.Node) bool { return false }

func (h stackHandler) create(r *resource) error {
	st := h.newChild(r.id)
	def, err := h.defineChild(st, r.id, r.properties)
	if errors.Is(err, errNoTemplate) {
		return h.opaque.create(r)
	}
	if err != nil {
		return err
	}
	r.child = st
	r.physicalID = st.id
	h.record(r, r.status, "")
	child := h.newOperation(st, def)
	if err := child.create(); err != nil {
		child.enter("CREATE_FAILED")
		return err
	}
	r.attributes = st.outputAttributes()
	return nil
}

// update leaves the child short of its cleanup, which waits for the outcome of the whole deploy.
func (h stackHandler) update(r, _ *resource) error {
	if r.child == nil {
		return nil
	}
	step := h.updateChild
	if h.rollingBack() {
		step = h.rollBackChild
	}
	if err := step(r); err != nil {
		return err
	}
	r.attributes = r.child.outputAttributes()
	return nil
}

func (h stackHandler) updateChild(r *resource) error {
	if err := r.child.checkUpdatable(); err != nil {
		return err
	}
	def, err := h.defineChild(r.child, r.id, r.properties)
	if err != nil {
		return err
	}
	child := h.newOperation(r.child, def)
	h.children[r.id] = child
	if err := child.update(); err != nil {
		child.enter("UPDATE_ROLLBACK_IN_PROGRESS") // and waits there for its parent
		return err
	}
	return nil
}

func (h stackHandler) rollBackChild(r *resource) error {
	child := h.children[r.id]
	if child == nil {
		return nil // its update never began
	}
	return child.rollBack()
}

func (h stackHandler) delete(r *resource) {
	if r.child != nil {
		h.newOperation(r.child, r.child.definition).deleteAll()
	}
}

func (o *operation) newChild(logicalID string) *stack {
	st := o.newStack(o.unique(o.stack.name + "-" + logicalID))
	st.parent = o.stack
	st.logicalID = logicalID
	return st
}

// defineChild passes parameters and tags down. A nested stack keeps no previous values.
func (o *operation) defineChild(st *stack, logicalID string, properties *tree.Node) (*definition, error) {
	o.nestedStacks++
	if o.nestedStacks > template.MaxNestedStacks {
		return nil, fmt.Errorf("%w: there are more than %d", template.ErrNesting, template.MaxNestedStacks)
	}
	location, err := o.scope(o.stack, o.wanted).Locate(o.wanted.template.Resource(logicalID))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoTemplate, err)
	}
	src, err := o.childSource(o.wanted.origin, location)
	if err != nil {
		return nil, err
	}
	tags := map[string]string{}
	maps.Copy(tags, o.wanted.tags)
	for _, tag := range template.NestedTags(properties).Fields() {
		tags[tag.Key] = tag.Value.Text()
	}
	return o.define(st, src, template.Arguments{Given: template.NestedParameters(properties)}, tags)
}

func (s *Sandbox) childSource(parent origin, location template.Location) (source, error) {
	child := origin{files: parent.files}
	name := location.Object.String()
	read := s.readObject
	if location.Path != "" && parent.files != nil {
		name = path.Join(parent.folder, location.Path)
		read = parent.files
		child.folder = path.Dir(name)
	} else if location.Object.Bucket == "" {
		return source{}, fmt.Errorf("%w: it is the file %s, and the Deployment has no Files", errNoTemplate, location.Path)
	}
	var err error
	child.trail, err = parent.trail.Enter(name)
	if err != nil {
		return source{}, err
	}
	body, err := read(name)
	if err != nil {
		return source{}, err
	}
	return parseSource(body, child)
}

// finishChild cleans up a nested stack that the deploy updated, or rolled back.
func (o *operation) finishChild(logicalID string) {
	child := o.children[logicalID]
	if child == nil {
		return
	}
	if o.rollingBack() {
		child.finishRollback()
	} else {
		child.finishUpdate()
	}
}
