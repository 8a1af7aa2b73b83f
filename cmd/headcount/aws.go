package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
)

// loadAWS takes an empty profile or region from the SDK's usual settings.
func loadAWS(ctx context.Context, profile, region string) (aws.Config, error) {
	loaded, err := loadAWSForAnyRegion(ctx, profile, region)
	if err != nil {
		return aws.Config{}, err
	}
	if loaded.Region == "" {
		return aws.Config{}, errors.New("no AWS region is set; pass --region, or set AWS_REGION")
	}
	return loaded, nil
}

// loadAWSForAnyRegion is loadAWS for a caller that may do without a region.
func loadAWSForAnyRegion(ctx context.Context, profile, region string) (aws.Config, error) {
	return config.LoadDefaultConfig(ctx, config.WithSharedConfigProfile(profile), config.WithRegion(region))
}

// checkCredentials saves every region or stack from being a finding with the same cause.
func checkCredentials(ctx context.Context, loaded aws.Config) error {
	if _, err := loaded.Credentials.Retrieve(ctx); err != nil {
		return fmt.Errorf("cannot get AWS credentials; sign in, or pass --profile: %w", err)
	}
	return nil
}
