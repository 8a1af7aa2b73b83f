// Package snapshot reads a stack as deployed, with its nested stacks, for code that does no I/O.
//
// The stacks, their services and their scalable targets are read up front. What else is needed
// shows only when a template is evaluated, so it stands in tables that note what they were
// asked for and lacked. Reader.Settle reads that, and computes again.
package snapshot

import (
	"errors"
	"time"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// Snapshot is a root stack, and what surrounds it. It serves one goroutine.
type Snapshot struct {
	Root   *Stack
	Region string
	Now    time.Time

	// What templates are evaluated with.
	Services       Table[awsclient.Address, *awsclient.Service] // nil for one that is not ACTIVE
	Ranges         Table[awsclient.Address, *awsclient.Range]   // nil for a service with no scalable target
	Templates      Table[Source, *template.Template]
	Copies         Table[Upload, []string]
	ChangeSets     Table[string, *awsclient.ChangeSet]
	Exports        Table[Only, map[string]awsclient.Export]
	ParameterStore Table[string, awsclient.SSMEntry]
	OtherStacks    Table[OtherStack, awsclient.Stack]
	Schemas        Table[string, awsclient.Schema] // by resource type

	// What the results are checked against. These are read once the above are complete.
	Provider         Table[Only, Provider]
	Applied          Table[History, *tree.Node] // nil where the events do not hold the properties
	TaskDefinitions  Table[string, *tree.Node]  // nil for one that does not exist
	Importers        Table[string, []string]    // by export: the names of the stacks that import it
	Policies         Table[awsclient.Address, []*tree.Node]
	Schedules        Table[awsclient.Address, []*tree.Node]
	Instances        Table[string, []awsclient.Instance] // the active ones, by cluster
	Matching         Table[Constraint, []string]         // their ARNs
	DefaultProviders Table[string, bool]                 // by cluster: whether it has a default capacity provider strategy

	events map[string]*awsclient.Events // by stack id
}

// Stack is a stack as deployed. One that does not exist has no ID, and an empty template.
type Stack struct {
	awsclient.Stack
	Template  *template.Template
	Resources map[string]awsclient.Resource
	Children  map[string]*Stack // by logical id
	// Err is why the stack could not be read. It then looks like one that does not exist.
	Err error
}

// Absent returns a stack that does not exist.
func Absent() *Stack { return &Stack{Template: template.Empty()} }

// Has reports whether the stack holds a resource.
func (s *Stack) Has(logicalID string) bool { return s.Resources[logicalID].Exists() }

// HistoryOf returns the key of a resource in Snapshot.Applied.
func (s *Stack) HistoryOf(logicalID string) History {
	return History{s.ID, logicalID, s.Resources[logicalID].PhysicalID}
}

// Only is the key of a table that has one entry.
type Only struct{}

// OtherStack names a stack outside the snapshot. Region may be empty.
type OtherStack struct{ Region, Name string }

// History names a resource in a stack's events.
type History struct{ StackID, LogicalID, PhysicalID string }

// Constraint is a memberOf expression in a cluster.
type Constraint struct{ Cluster, Expression string }

// ErrNotRead is a table's answer until Reader.Settle has read the entry.
var ErrNotRead = errors.New("it has not been read yet")

// Table holds one kind of fact. Its zero value is empty.
type Table[K comparable, V any] struct {
	entries map[K]entry[V]
	wanted  []K
}

type entry[V any] struct {
	value V
	err   error
}

// Get returns an entry, or the error of reading it.
func (t *Table[K, V]) Get(key K) (V, error) {
	if _, found := t.entries[key]; !found {
		var none V
		t.Put(key, none, ErrNotRead)
		t.wanted = append(t.wanted, key)
	}
	return t.entries[key].value, t.entries[key].err
}

// Put records the result of reading an entry.
func (t *Table[K, V]) Put(key K, value V, err error) {
	if t.entries == nil {
		t.entries = map[K]entry[V]{}
	}
	t.entries[key] = entry[V]{value, err}
}
