package rehearse

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"github.com/headcount/headcount/pkg/cfn/local"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/pkg/wire/match"
)

const stackName = "rehearsal"

// application is a root template and those of its nested stacks.
type application struct {
	root       *stack
	rootFile   string
	account    sandbox.Options
	parameters map[string]string // the root's: given, or made up
	madeUp     map[string]string // those that were made up
	read       []*stack          // each stack whose template was parsed, even if it is opaque
	stacks     int
}

// stack is one stack of an application.
type stack struct {
	path     string // like App/Api, or "" for the root
	parent   *stack
	children map[string]*stack // by logical id

	written  *template.Template
	template *template.Template // with its loops expanded
	scope    *template.Scope    // of template, as far as it is known before a deploy
	file     string
	trail    template.Trail

	unread error // why the stack is opaque. If this is set, there may be no template.
}

func (st *stack) pathOf(logicalID string) string { return path.Join(st.path, logicalID) }

func (st *stack) logicalID() string { return path.Base(st.path) }

// walk visits the stack, and those under it that could be read, in the order written.
func (st *stack) walk(visit func(*stack)) {
	visit(st)
	for _, r := range st.template.Resources {
		if child := st.children[r.ID]; child != nil && child.unread == nil {
			child.walk(visit)
		}
	}
}

func parse(source []byte) (*template.Template, error) {
	t, err := template.Parse(source)
	if err != nil {
		return nil, err
	}
	return t, match.CheckKeys(t)
}

func load(source []byte, options Options) (*application, error) {
	t, err := parse(source)
	if err != nil {
		return nil, err
	}
	if err := checkNumbers(t, options.Parameters); err != nil {
		return nil, err
	}
	app := &application{root: &stack{written: t}, rootFile: options.TemplatePath}
	if options.TemplatePath != "" {
		app.root.file = filepath.Clean(options.TemplatePath)
		app.root.trail = template.Trail{app.root.file}
	}
	app.read = []*stack{app.root}
	if err := app.readAll(options); err != nil {
		return nil, err
	}
	if len(app.read) == 1 {
		return app, nil
	}
	// The children may show what to make up for the root.
	return app, app.readAll(options)
}

func (app *application) readAll(options Options) error {
	app.guess(options)
	app.read = nil
	app.stacks = 0
	return app.expand(app.root, app.root.written, template.Texts(app.parameters))
}

// expand expands a stack's loops, and reads its children. Only endless nesting is an error of theirs.
func (app *application) expand(st *stack, written *template.Template, given map[string]*tree.Node) error {
	st.written = written
	app.read = append(app.read, st)
	if err := checkMacroBeforeLoops(written); err != nil {
		return err
	}
	binding, err := written.Bind(template.Arguments{Given: given, Pseudo: app.pseudoParameters(), ParameterStore: storedName})
	if err != nil {
		return err
	}
	st.template = written
	if slices.Contains(written.Transforms(), template.LanguageTransform) {
		st.template, err = template.NewScope(written, binding.Values, nowhere{}).ExpandLoops()
		if err != nil {
			return err
		}
	}
	st.scope = template.NewScope(st.template, binding.Values, nowhere{})

	st.children = map[string]*stack{}
	for _, r := range st.template.OfType(template.StackType, template.ApplicationType) {
		if st.scope.Exists(r).Text() == "false" {
			continue
		}
		child := &stack{path: st.pathOf(r.ID), parent: st}
		child.unread = app.readChild(child, r)
		if errors.Is(child.unread, template.ErrNesting) {
			return child.unread
		}
		st.children[r.ID] = child
	}
	return nil
}

func (app *application) readChild(child *stack, r *template.Resource) error {
	app.stacks++
	if app.stacks > template.MaxNestedStacks {
		return fmt.Errorf("%w: there are more than the limit of %d", template.ErrNesting, template.MaxNestedStacks)
	}
	parent := child.parent
	file, err := app.findTemplate(parent, r)
	if err != nil {
		return err
	}
	child.file = file
	child.trail, err = parent.trail.Enter(file)
	if err != nil {
		return err
	}
	written, err := local.Read(file)
	if err != nil {
		return err
	}
	if err := match.CheckKeys(written); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return app.expand(child, written, template.NestedParameters(parent.scope.Eval(r.Properties)))
}

// pseudoParameters serve only to expand loops and to find nested templates, so the root's will do.
func (app *application) pseudoParameters() map[string]*tree.Node {
	partition := template.PartitionOf(app.account.Region)
	return template.PseudoParameters(partition.Name, app.account.Region, app.account.AccountID, stackName, stackName)
}

// storedName stands in for a value in Parameter Store.
func storedName(p template.Parameter, _ string) *tree.Node { return tree.String(p.Name) }

// nowhere is the world before any stack exists.
type nowhere struct{}

func (nowhere) Lookup(name, _ string) *tree.Node {
	return template.Kept.Value("it depends on %s, which only a deploy gives", name)
}

func (nowhere) Import(name string) *tree.Node {
	return template.Kept.Value("it depends on the export %s", name)
}
