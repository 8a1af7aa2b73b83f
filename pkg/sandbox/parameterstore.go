package sandbox

import (
	"time"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// putTime is how long a PutParameter keeps other writes from the same name.
const putTime = 100 * time.Millisecond

// ssmValue is a parameter in Parameter Store.
type ssmValue struct {
	text      string
	version   int
	modified  time.Time
	busyUntil time.Time
}

// SetSSMValue defines a value in Parameter Store. A deploy makes up any other that it needs.
func (s *Sandbox) SetSSMValue(name, value string) {
	defer s.lock()()
	s.putSSMValue(name, value)
}

func (s *Sandbox) putSSMValue(name, text string) {
	s.parameterStore[name] = ssmValue{text: text, version: s.parameterStore[name].version + 1, modified: s.Now()}
}

// SSMValue returns a value in Parameter Store, and whether there is one.
func (s *Sandbox) SSMValue(name string) (string, bool) {
	defer s.lock()()
	value, found := s.parameterStore[name]
	return value.text, found
}

func (s *Sandbox) storedOrMadeUp(name string, p template.Parameter) string {
	if value, found := s.parameterStore[name]; found {
		return value.text
	}
	text := madeUpText(name)
	if p.IsList() {
		text = madeUpList(name)
	}
	s.putSSMValue(name, text)
	return text
}

func (s *Sandbox) getParameter(in *tree.Node) (*tree.Node, *apiError) {
	value, found := s.parameterStore[in.Get("Name").Text()]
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
	old, exists := s.parameterStore[name]
	switch {
	case name == "" || text == "":
		return nil, badRequest("ValidationException", "A parameter needs a name and a value.")
	case exists && in.Get("Overwrite").Text() != "true":
		return nil, badRequest("ParameterAlreadyExists", "The parameter already exists. To overwrite this value, set the overwrite option in the request to true.")
	case s.Now().Before(old.busyUntil):
		return nil, badRequest("TooManyUpdates", "There are concurrent updates for a resource that supports one update at a time.")
	}
	version := old.version + 1
	s.parameterStore[name] = ssmValue{text: text, version: version, modified: s.Now(), busyUntil: s.Now().Add(putTime)}
	return tree.Pair("Version", tree.Int(version)), nil
}
