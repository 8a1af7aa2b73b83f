package awsclient

import (
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
)

// HTTPClient sends requests as the configured client would, which may be nil, and follows no redirect.
func HTTPClient(configured aws.HTTPClient, timeout time.Duration) *http.Client {
	return &http.Client{Transport: transportOf(configured), CheckRedirect: followNone, Timeout: timeout}
}

// followNone keeps a signed request, and its session token, from going where an answer points.
func followNone(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// transportOf returns what sends a client's requests, without the part that follows redirects.
func transportOf(client aws.HTTPClient) http.RoundTripper {
	switch client := client.(type) {
	case nil:
		return awshttp.NewBuildableClient().GetTransport()
	case *awshttp.BuildableClient:
		return client.GetTransport()
	case *http.Client:
		return client.Transport
	}
	return transport{client}
}

type transport struct{ aws.HTTPClient }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) { return t.Do(request) }
