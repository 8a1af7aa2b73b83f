package sandbox

import (
	"time"

	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
)

// putTime is how long a PutParameter keeps other writes from the same name.
const putTime = 100 * time.Millisecond

// storeValue is a parameter in Parameter Store.
type storeValue struct {
	text      string
	version   int
	modified  time.Time
	busyUntil time.Time
}

// SetStoreValue defines a value in Parameter Store. A deploy makes up any other that it needs.
func (s *Sandbox) SetStoreValue(name, value string) {
	defer s.lock()()
	s.putStoreValue(name, value)
}

func (s *Sandbox) putStoreValue(name, text string) {
	s.store[name] = storeValue{text: text, version: s.store[name].version + 1, modified: s.Now()}
}

// StoreValue returns a value in Parameter Store, and whether there is one.
func (s *Sandbox) StoreValue(name string) (string, bool) {
	defer s.lock()()
	value, found := s.store[name]
	return value.text, found
}

func (s *Sandbox) storedOrMadeUp(name string, p template.Parameter) string {
	if value, found := s.store[name]; found {
		return value.text
	}
	text := madeUpText(name)
	if p.IsList() {
		text = madeUpList(name)
	}
	s.putStoreValue(name, text)
	return text
}

func (s *Sandbox) getParameter(in *tree.Node) (*tree.Node, *apiError) {
	value, found := s.store[in.Get("Name").Text()]
	if !found {
		return nil, badRequest("ParameterNotFound", "")
	}
	parameter := tree.Pair("Name", in.Get("Name")).
		With("Type", tree.String("String")).
		With("Value", tree.String(value.text)).
		With("LastModifiedDate", epochSeconds(value.modified)).
		With("Version", tree.Int(value.version))
	return tree.Pair("Parameter", parameter), nil
}

func (s *Sandbox) putParameter(in *tree.Node) (*tree.Node, *apiError) {
	name := in.Get("Name").Text()
	text := in.Get("Value").Text()
	old, exists := s.store[name]
	switch {
	case name == "" || text == "":
		return nil, badRequest("ValidationException", "A parameter needs a name and a value.")
	case exists && in.Get("Overwrite").Text() != "true":
		return nil, badRequest("ParameterAlreadyExists", "The parameter already exists. To overwrite this value, set the overwrite option in the request to true.")
	case s.Now().Before(old.busyUntil):
		return nil, badRequest("TooManyUpdates", "There are concurrent updates for a resource that supports one update at a time.")
	}
	version := old.version + 1
	s.store[name] = storeValue{text: text, version: version, modified: s.Now(), busyUntil: s.Now().Add(putTime)}
	return tree.Pair("Version", tree.Int(version)), nil
}
