// Command macro is the Lambda behind Transform: Headcount. It calls no AWS API.
package main

import (
	"log/slog"
	"os"

	"github.com/aws/aws-lambda-go/lambda"

	"github.com/headcount/headcount/pkg/wire"
)

func main() {
	lambda.Start(wire.Macro{Log: slog.New(slog.NewJSONHandler(os.Stdout, nil))})
}
