package awsclient

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
)

func (c *Client) parameterStore() *ssm.Client { return ssm.NewFromConfig(c.Config()) }

// SSMValue reads a value from Parameter Store, without decrypting it.
func (c *Client) SSMValue(ctx context.Context, name string) (string, error) {
	out, err := c.parameterStore().GetParameter(ctx, &ssm.GetParameterInput{Name: &name})
	if err != nil {
		return "", cannot(err, "read %s from Parameter Store", name)
	}
	return aws.ToString(out.Parameter.Value), nil
}

// SetSSMValue overwrites a value in Parameter Store. Losing to another writer is a Transient error.
func (c *Client) SetSSMValue(ctx context.Context, name, value string) error {
	_, err := c.parameterStore().PutParameter(ctx, &ssm.PutParameterInput{Name: &name, Value: &value, Overwrite: new(true)})
	if hasCode(err, "TooManyUpdates", "") {
		err = lateError("ssm:PutParameter", err)
	}
	return cannot(err, "write %s to Parameter Store", name)
}
