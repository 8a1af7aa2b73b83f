package sandbox

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

type apiError struct {
	status  int
	code    string
	message string
}

func badRequest(code, format string, args ...any) *apiError {
	return &apiError{http.StatusBadRequest, code, fmt.Sprintf(format, args...)}
}

// jsonServices maps the prefix of X-Amz-Target to that of IAM.
var jsonServices = map[string]string{
	"AmazonEC2ContainerServiceV20141113": "ecs",
	"AnyScaleFrontendService":            "application-autoscaling",
	"AWSStepFunctions":                   "states",
	"AmazonSSM":                          "ssm",
	"secretsmanager":                     "secretsmanager",
}

var jsonActions = map[string]func(*Sandbox, *tree.Node) (*tree.Node, *apiError){
	"ecs:DescribeServices":                              (*Sandbox).describeServices,
	"ecs:ListClusters":                                  (*Sandbox).listClusters,
	"ecs:ListServices":                                  (*Sandbox).listServices,
	"ecs:UpdateService":                                 (*Sandbox).updateService,
	"ecs:DescribeTaskDefinition":                        (*Sandbox).describeTaskDefinition,
	"ecs:ListContainerInstances":                        (*Sandbox).listContainerInstances,
	"ecs:DescribeContainerInstances":                    (*Sandbox).describeContainerInstances,
	"application-autoscaling:DescribeScalableTargets":   (*Sandbox).describeScalableTargets,
	"application-autoscaling:DescribeScalingActivities": (*Sandbox).describeScalingActivities,
	"application-autoscaling:DescribeScalingPolicies":   (*Sandbox).describeScalingPolicies,
	"application-autoscaling:DescribeScheduledActions":  (*Sandbox).describeScheduledActions,
	"states:StartExecution":                             (*Sandbox).startExecution,
	"secretsmanager:GetSecretValue":                     (*Sandbox).getSecretValue,
	"ssm:GetParameter":                                  (*Sandbox).getParameter,
	"ssm:PutParameter":                                  (*Sandbox).putParameter,
}

// ServeHTTP serves every API, and the custom resources' response URLs, at one address.
func (s *Sandbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := readBody(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	service, action, isJSON := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	switch {
	case r.Method == http.MethodPut:
		s.serveAnswer(w, r, body)
	case r.Method == http.MethodGet:
		s.serveObject(w, r)
	case r.Method != http.MethodPost:
		http.Error(w, "the sandbox serves nothing by "+r.Method, http.StatusMethodNotAllowed)
	case isJSON:
		s.serveJSON(w, r, Call{Action: jsonServices[service] + ":" + action, Body: string(body)})
	default:
		s.serveQuery(w, r, string(body))
	}
}

func readBody(r *http.Request) ([]byte, error) {
	if r.Body == nil {
		return nil, nil
	}
	defer func() { _ = r.Body.Close() }()
	return io.ReadAll(r.Body)
}

func (s *Sandbox) serveAnswer(w http.ResponseWriter, r *http.Request, body []byte) {
	if err := s.admit(r.Context(), Call{Action: Upload, Body: string(body)}); err != nil {
		w.WriteHeader(err.status)
		return
	}
	if r.Header.Get("Content-Type") != "" { // the URL's signature does not cover one
		w.WriteHeader(http.StatusForbidden)
		return
	}
	s.acceptAnswer(strings.TrimPrefix(r.URL.Path, answerPath), body)
}

func (s *Sandbox) serveJSON(w http.ResponseWriter, r *http.Request, call Call) {
	w.Header().Set("Content-Type", "application/x-amz-json-1.1")
	out, err := s.callJSON(r, call)
	if err != nil {
		w.WriteHeader(err.status)
		out = tree.Pair("__type", tree.String(err.code)).With("message", tree.String(err.message))
	}
	_, _ = w.Write(out.JSON())
}

func (s *Sandbox) callJSON(r *http.Request, call Call) (*tree.Node, *apiError) {
	if err := s.admit(r.Context(), call); err != nil {
		return nil, err
	}
	serve := jsonActions[call.Action]
	if serve == nil {
		return nil, badRequest("UnknownOperationException", "the sandbox cannot serve %s", call.Action)
	}
	in, err := tree.Parse([]byte(call.Body))
	if err != nil {
		return nil, badRequest("SerializationException", "%s", err)
	}
	defer s.lock()()
	if s.forbids(r.Context(), call.Action, in.Root) {
		return nil, errDenied
	}
	return serve(s, in.Root)
}

func (s *Sandbox) serveQuery(w http.ResponseWriter, r *http.Request, body string) {
	form, _ := url.ParseQuery(body) // a bad form has no Action, and is refused for that
	action := form.Get("Action")
	call := Call{Action: "cloudformation:" + action, Body: body, Stack: stackName(form.Get("StackName"))}
	if action == "GetCallerIdentity" {
		call.Action = "sts:" + action
	}
	if err := s.admit(r.Context(), call); err != nil {
		writeQueryError(w, err)
		return
	}
	if action == "GetCallerIdentity" {
		writeXML(w, http.StatusOK, action+"Response", action+"Result", struct{ Account string }{s.options.AccountID})
		return
	}
	out, err := s.cloudFormation(form)
	if err != nil {
		writeQueryError(w, err)
		return
	}
	writeXML(w, http.StatusOK, action+"Response", action+"Result", out)
}

type errorXML struct{ Code, Message string }

func (e *apiError) xml() errorXML {
	return errorXML{Code: strings.TrimSuffix(e.code, "Exception"), Message: e.message}
}

func writeQueryError(w http.ResponseWriter, err *apiError) {
	writeXML(w, err.status, "ErrorResponse", "Error", err.xml())
}

func writeXML[T any](w http.ResponseWriter, status int, outer, inner string, content T) {
	var element bytes.Buffer
	// The types are the sandbox's own, and always encode.
	_ = xml.NewEncoder(&element).EncodeElement(content, xml.StartElement{Name: xml.Name{Local: inner}})
	w.Header().Set("Content-Type", "text/xml")
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, "<%[1]s>%[2]s</%[1]s>", outer, element.Bytes())
}

// page cuts one page out of items, and returns the token of the next.
func page[T any](items []T, token string, size int) ([]T, string) {
	start, _ := strconv.Atoi(token) // no token is the first page
	start = min(max(start, 0), len(items))
	end := start + size
	if end >= len(items) {
		return items[start:], ""
	}
	return items[start:end], strconv.Itoa(end)
}

// pageSize returns the length that a call asks for, or else the API's usual one, within Options.PageSize.
func (s *Sandbox) pageSize(asked *tree.Node, usual, most int) (int, *apiError) {
	if asked == nil {
		return min(usual, s.options.PageSize), nil
	}
	size, err := strconv.Atoi(asked.Text())
	if err != nil || size < 1 || size > most {
		return 0, badRequest("ValidationException", "the most results must be between 1 and %d", most)
	}
	return min(size, s.options.PageSize), nil
}

// optional leaves an empty text out of a JSON response.
func optional(text string) *tree.Node {
	if text == "" {
		return nil
	}
	return tree.String(text)
}

// inMemory is an HTTP transport with no socket.
type inMemory struct{ handler http.Handler }

func (t inMemory) RoundTrip(r *http.Request) (*http.Response, error) {
	reply := httptest.NewRecorder()
	t.handler.ServeHTTP(reply, r)
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	if reply.Code == errHung.status {
		return nil, os.ErrDeadlineExceeded // as from a connection that stays silent
	}
	return reply.Result(), nil
}
