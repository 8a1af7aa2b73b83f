package awsclient

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
)

// Secret reads the text of a secret in Secrets Manager. It is never empty.
func (c *Client) Secret(ctx context.Context, arn string) (string, error) {
	out, err := secretsmanager.NewFromConfig(c.Config()).GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &arn})
	if err != nil {
		return "", cannot(err, "read secret %s", arn)
	}
	text := aws.ToString(out.SecretString)
	if text == "" {
		return "", fmt.Errorf("secret %s holds no text; give it a long random value", arn)
	}
	return text, nil
}
