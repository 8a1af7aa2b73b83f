package sandbox

import (
	"bytes"
	"encoding/xml"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"

	"github.com/headcount/headcount/pkg/internal/tree"
)

type apiError struct {
	status        int
	code, message string
}

var jsonServices = map[string]string{
	"AmazonEC2ContainerServiceV20141113": "ecs", "AnyScaleFrontendService": "application-autoscaling", "AmazonSSM": "ssm",
}

var jsonActions = map[string]func(*Sandbox, *tree.Node) (*tree.Node, *apiError){
	"ecs:DescribeServices":                            (*Sandbox).describeServices,
	"ecs:UpdateService":                               (*Sandbox).updateService,
	"ecs:DescribeTaskDefinition":                      (*Sandbox).describeTaskDefinition,
	"ecs:ListContainerInstances":                      (*Sandbox).listContainerInstances,
	"ecs:DescribeContainerInstances":                  (*Sandbox).describeContainerInstances,
	"application-autoscaling:DescribeScalableTargets": (*Sandbox).describeScalableTargets,
	"ssm:GetParameter":                                (*Sandbox).getParameter,
}

// ServeHTTP serves every API, and the custom resources' response URLs, at one address.
func (s *Sandbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	switch service, action, isJSON := strings.Cut(r.Header.Get("X-Amz-Target"), "."); {
	case r.Method == http.MethodPut:
		s.serveAnswer(w, r, body)
	case isJSON:
		s.serveJSON(w, r, Call{Action: jsonServices[service] + ":" + action, Body: string(body)})
	default:
		s.serveQuery(w, r, string(body))
	}
}

func (s *Sandbox) serveAnswer(w http.ResponseWriter, r *http.Request, body []byte) {
	switch err := s.admit(r.Context(), Call{Action: Upload, Body: string(body)}); {
	case err != nil:
		w.WriteHeader(err.status)
	case r.Header.Get("Content-Type") != "": // the URL's signature does not cover one
		w.WriteHeader(http.StatusForbidden)
	default:
		defer s.lock()()
		if id := strings.TrimPrefix(r.URL.Path, answerPath); s.answers[id] == nil {
			s.answers[id] = body
		}
	}
}

func (s *Sandbox) serveJSON(w http.ResponseWriter, r *http.Request, call Call) {
	var out *tree.Node
	err := s.admit(r.Context(), call)
	if in, unreadable := tree.Parse([]byte(call.Body)); unreadable != nil || jsonActions[call.Action] == nil {
		err = &apiError{400, "UnknownOperationException", "the sandbox cannot serve " + call.Action}
	} else if err == nil {
		unlock := s.lock()
		out, err = jsonActions[call.Action](s, in.Root)
		unlock()
	}
	w.Header().Set("Content-Type", "application/x-amz-json-1.1")
	if err != nil {
		w.WriteHeader(err.status)
		out = tree.Pair("__type", tree.String(err.code)).With("message", tree.String(err.message))
	}
	_, _ = w.Write(out.JSON())
}

func (s *Sandbox) serveQuery(w http.ResponseWriter, r *http.Request, body string) {
	form, _ := url.ParseQuery(body) // a bad form has no Action, and is refused for that
	action := form.Get("Action")
	var out queryResult
	err := s.admit(r.Context(), Call{Action: "cloudformation:" + action, Body: body})
	if err == nil {
		out, err = s.cloudFormation(form)
	}
	var reply bytes.Buffer
	encoder, root := xml.NewEncoder(&reply), action+"Response"
	w.Header().Set("Content-Type", "text/xml")
	if err != nil {
		w.WriteHeader(err.status)
		root = "ErrorResponse"
		_ = encoder.EncodeElement(struct{ Code, Message string }{strings.TrimSuffix(err.code, "Exception"), err.message}, xml.StartElement{Name: xml.Name{Local: "Error"}})
	} else {
		_ = encoder.EncodeElement(out, xml.StartElement{Name: xml.Name{Local: action + "Result"}})
	}
	_, _ = io.WriteString(w, "<"+root+">"+reply.String()+"</"+root+">")
}

func (s *Sandbox) getParameter(in *tree.Node) (*tree.Node, *apiError) {
	value, found := s.store[in.Get("Name").Text()]
	if !found {
		return nil, &apiError{400, "ParameterNotFound", ""}
	}
	return tree.Pair("Parameter", tree.Pair("Value", tree.String(value))), nil
}

// page cuts one page out of items, and returns the token of the next.
func page[T any](items []T, token string, size int) ([]T, string) {
	start, _ := strconv.Atoi(token)
	if items = items[min(max(start, 0), len(items)):]; len(items) > size {
		return items[:size], strconv.Itoa(start + size)
	}
	return items, ""
}

// inMemory is an HTTP transport with no socket.
type inMemory struct{ handler http.Handler }

func (t inMemory) RoundTrip(r *http.Request) (*http.Response, error) {
	defer func() { _ = r.Body.Close() }()
	reply := httptest.NewRecorder()
	if t.handler.ServeHTTP(reply, r); r.Context().Err() != nil {
		return nil, r.Context().Err()
	}
	return reply.Result(), nil
}
