package main

import (
	"context"
	"errors"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
)

// loadAWS takes an empty profile or region from the SDK's usual settings.
func loadAWS(ctx context.Context, profile, region string) (aws.Config, error) {
	loaded, err := config.LoadDefaultConfig(ctx, config.WithSharedConfigProfile(profile), config.WithRegion(region))
	if err != nil {
		return aws.Config{}, err
	}
	if loaded.Region == "" {
		return aws.Config{}, errors.New("no AWS region is set; pass --region, or set AWS_REGION")
	}
	return loaded, nil
}
