// Command resource is the Lambda behind Custom::DesiredCount and Custom::DesiredCountHandoff.
package main

import (
	"context"
	"log/slog"
	"os"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/headcount/headcount/pkg/resource"
)

func main() {
	// Exiting on an error would leave CloudFormation waiting, so the handler reports it.
	awsConfig, err := config.LoadDefaultConfig(context.Background())
	lambda.Start(resource.New(resource.Options{
		AWS:          awsConfig,
		StartupError: err,
		ReadOnly:     os.Getenv("HEADCOUNT_READ_ONLY") == "true",
		StateMachine: os.Getenv("HEADCOUNT_STATE_MACHINE"),
		SealingKey:   os.Getenv("HEADCOUNT_SEALING_KEY"),
		Log:          slog.New(slog.NewJSONHandler(os.Stdout, nil)),
	}))
}
