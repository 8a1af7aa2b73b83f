// Command gate is the Lambda behind Headcount's CloudFormation Hook.
package main

import (
	"context"
	"log/slog"
	"os"
	"strings"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/headcount/headcount/pkg/gate"
)

func main() {
	// Exiting on an error would stop every deploy in the account, so the handler reports it.
	awsConfig, err := config.LoadDefaultConfig(context.Background())
	lambda.Start(gate.Handler{
		AWS:          awsConfig,
		StartupError: err,
		Buckets:      strings.Split(os.Getenv("HEADCOUNT_TEMPLATE_BUCKETS"), ","),
		Log:          slog.New(slog.NewJSONHandler(os.Stdout, nil)),
	})
}
