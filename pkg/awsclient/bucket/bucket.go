// Package bucket reads templates from S3. It is apart from live so that the provider's functions do not link S3's client.
package bucket

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/transport/http"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// Client reads S3.
type Client struct{ s3 *s3.Client }

// New returns a Client on the SDK's configuration.
func New(config aws.Config) *Client {
	return &Client{s3.NewFromConfig(awsclient.New(config).Config(), func(o *s3.Options) {
		o.UsePathStyle = o.BaseEndpoint != nil // a stand-in for S3 has no host for each bucket
		o.DisableLogOutputChecksumValidationSkipped = true
	})}
}

// Read returns an object, cut off just past the size of the largest template.
func (c *Client) Read(ctx context.Context, object template.Object) ([]byte, error) {
	object.Region = cmp.Or(object.Region, c.s3.Options().Region)
	body, err := c.get(ctx, object)
	home := regionOfBucket(err)
	if home != "" && home != object.Region {
		object.Region = home
		body, err = c.get(ctx, object)
	}
	return body, awsclient.Cannot(err, "read "+object.String())
}

// regionOfBucket returns the region that S3 names in a refusal, or "". A URL may name none, or the wrong one.
func regionOfBucket(err error) string {
	refusal, isRefusal := errors.AsType[*http.ResponseError](err)
	if !isRefusal {
		return ""
	}
	return refusal.Response.Header.Get("X-Amz-Bucket-Region")
}

func (c *Client) get(ctx context.Context, object template.Object) ([]byte, error) {
	in := &s3.GetObjectInput{Bucket: &object.Bucket, Key: &object.Key}
	if object.Version != "" {
		in.VersionId = &object.Version
	}
	out, err := c.s3.GetObject(ctx, in, func(o *s3.Options) { o.Region = object.Region })
	if err != nil {
		return nil, err
	}
	defer func() { _ = out.Body.Close() }()
	return io.ReadAll(io.LimitReader(out.Body, tree.MaxBytes+1))
}
