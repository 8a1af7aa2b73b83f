package resource_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/headcount/headcount/pkg/resource"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

// These make the provider hear, at a chosen moment, what the sandbox would not have said then.

type clientFunc func(*http.Request) (*http.Response, error)

func (f clientFunc) Do(r *http.Request) (*http.Response, error) { return f(r) }

const passOn = 0

func actionOf(r *http.Request) string {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	form, _ := url.ParseQuery(string(body))
	_, target, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	return target + form.Get("Action")
}

// intercept lets answer reply to a call in the sandbox's place, or return passOn.
func intercept(a *testkit.Account, answer func(action string) (status int, body string)) {
	a.Reinstall(func(o *resource.Options) {
		o.AWS.HTTPClient = clientFunc(func(r *http.Request) (*http.Response, error) {
			status, body := answer(actionOf(r))
			if status == passOn {
				return a.Client().Do(r)
			}
			return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}, nil
		})
	})
}

// rewrite passes the sandbox's replies to one action through change.
func rewrite(a *testkit.Account, action string, change func(reply string) string) {
	a.Reinstall(func(o *resource.Options) {
		o.AWS.HTTPClient = clientFunc(func(r *http.Request) (*http.Response, error) {
			matches := actionOf(r) == action
			response, err := a.Client().Do(r)
			if err != nil || !matches {
				return response, err
			}
			reply, err := io.ReadAll(response.Body)
			response.Body = io.NopCloser(strings.NewReader(change(string(reply))))
			response.ContentLength = -1
			return response, err
		})
	})
}

var desiredCount = regexp.MustCompile(`"desiredCount":(\d+)`)

// readsAs changes the desired count that each read of a service reports.
func readsAs(a *testkit.Account, reported func(actual int) int) {
	rewrite(a, "DescribeServices", func(reply string) string {
		actual, _ := strconv.Atoi(desiredCount.FindStringSubmatch(reply)[1])
		return desiredCount.ReplaceAllString(reply, fmt.Sprint(`"desiredCount":`, reported(actual)))
	})
}

// failAtFirst makes the next few calls of an action fail, with a fault that passes.
func failAtFirst(a *testkit.Account, action string, times int32) {
	var calls atomic.Int32
	a.Inject(func(call sandbox.Call) sandbox.Fault {
		if call.Action == action && calls.Add(1) <= times {
			return sandbox.ServerError
		}
		return sandbox.NoFault
	})
}
