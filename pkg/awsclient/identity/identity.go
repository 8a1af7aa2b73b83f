// Package identity finds out which AWS account a set of credentials is for.
package identity

import (
	"context"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/headcount/headcount/pkg/awsclient"
)

const timeout = 10 * time.Second

// Account asks STS, which needs no permission.
func Account(ctx context.Context, config aws.Config) (string, error) {
	config.HTTPClient = awsclient.HTTPClient(config.HTTPClient, timeout)
	caller, err := sts.NewFromConfig(config).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return "", err
	}
	return aws.ToString(caller.Account), nil
}

// Profile is a way into an account.
type Profile struct {
	Name    string
	Config  aws.Config
	Account string
	Err     error // why the account is not known
}

// Resolve gives each profile its account or its error. It asks about all of them at once.
func Resolve(ctx context.Context, profiles []Profile) {
	var group sync.WaitGroup
	for i := range profiles {
		profile := &profiles[i]
		group.Go(func() { profile.Account, profile.Err = Account(ctx, profile.Config) })
	}
	group.Wait()
}
