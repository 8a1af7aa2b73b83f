package bucket_test

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/awsclient/bucket"
	"github.com/headcount/headcount/pkg/cfn/template"
)

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func configFor(server *httptest.Server, client aws.HTTPClient) aws.Config {
	return aws.Config{
		Region:       "us-east-1",
		BaseEndpoint: &server.URL,
		Credentials:  credentials.NewStaticCredentialsProvider("test", "test", "token"),
		HTTPClient:   client,
	}
}

// confinedTo is the SDK's own client, which fails the test rather than dial anything but the server.
func confinedTo(t *testing.T, server *httptest.Server) aws.HTTPClient {
	return awshttp.NewBuildableClient().WithTransportOptions(func(transport *http.Transport) {
		transport.Proxy = nil
		transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			if address != server.Listener.Addr().String() {
				t.Errorf("it would have dialled %s", address)
				return nil, context.Canceled
			}
			return new(net.Dialer).DialContext(ctx, network, address)
		}
	})
}

func TestABucketInAnotherRegionIsRead(t *testing.T) {
	for name, c := range map[string]struct {
		named   string
		refusal int
		want    []string
	}{
		"the URL names no region":  {"", http.StatusMovedPermanently, []string{"us-east-1", "eu-west-1"}},
		"the signature is refused": {"", http.StatusBadRequest, []string{"us-east-1", "eu-west-1"}},
		"it names the wrong one":   {"us-west-2", http.StatusMovedPermanently, []string{"us-west-2", "eu-west-1"}},
		"it names the right one":   {"eu-west-1", http.StatusMovedPermanently, []string{"eu-west-1"}},
	} {
		t.Run(name, func(t *testing.T) {
			var signedFor []string
			server := serve(t, func(w http.ResponseWriter, r *http.Request) {
				region := strings.Split(r.Header.Get("Authorization"), "/")[2]
				signedFor = append(signedFor, region)
				w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
				if region != "eu-west-1" {
					w.WriteHeader(c.refusal) // with no Location, as S3 answers
					return
				}
				_, _ = w.Write([]byte("Resources: {}"))
			})
			client := bucket.New(configFor(server, confinedTo(t, server)))
			body, err := client.Read(t.Context(), template.Object{Bucket: "templates", Key: "shop.yaml", Region: c.named})
			if string(body) != "Resources: {}" || !slices.Equal(signedFor, c.want) {
				t.Errorf("got %q and %v, after requests for %v", body, err, signedFor)
			}
		})
	}
}

func TestNoRedirectIsFollowed(t *testing.T) {
	var followed atomic.Int64
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { followed.Add(1) })
	for _, status := range []int{301, 302, 303, 307, 308} {
		server := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, elsewhere.URL, status) })
		for _, client := range []aws.HTTPClient{nil, awshttp.NewBuildableClient(), server.Client()} {
			config := configFor(server, client)
			_, objectErr := bucket.New(config).Read(t.Context(), template.Object{Bucket: "templates", Key: "shop.yaml"})
			_, stackErr := awsclient.New(config).Once().Stack(t.Context(), "shop")
			if objectErr == nil || stackErr == nil || followed.Load() > 0 {
				t.Fatalf("%d through %T: %d followed; %v; %v", status, client, followed.Load(), objectErr, stackErr)
			}
		}
	}
}
