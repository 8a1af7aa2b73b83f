package resource

import (
	"context"
	"log/slog"

	"github.com/headcount/headcount/pkg/awsclient"
)

// write sets a service's count, and logs that at once: the function may not live to log its decision.
func write(ctx context.Context, aws *awsclient.Client, log *slog.Logger, address awsclient.Address, from, to int) (*awsclient.Service, error) {
	written, err := aws.SetCount(ctx, address, to)
	log = aboutService(log, address).With("from", from, "to", to)
	if err != nil {
		log.Warn("write", "error", err.Error())
		return nil, err
	}
	log.Info("write")
	return written, nil
}
