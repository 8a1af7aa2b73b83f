package live

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
)

// StoreValue reads a value from Parameter Store, without decrypting it.
func (c *Client) StoreValue(ctx context.Context, name string) (string, error) {
	out, err := ssm.NewFromConfig(c.config).GetParameter(ctx, &ssm.GetParameterInput{Name: &name})
	if err != nil {
		return "", cannot(err, "read %s from Parameter Store", name)
	}
	return aws.ToString(out.Parameter.Value), nil
}
