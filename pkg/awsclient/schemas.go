package awsclient

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
)

// Schema is what the registry says about replacing a resource of one type. Each property is a path of keys.
type Schema struct {
	Replacing  [][]string // an edit of one of these replaces the resource
	MayReplace [][]string
	Identifier [][]string
	Immutable  bool // every edit replaces it
	Legacy     bool // CloudFormation does not go by the schema, so its silence proves nothing
}

// Schema reads the registry schema of a resource type.
func (c *Client) Schema(ctx context.Context, resourceType string) (Schema, error) {
	out, err := c.stacks().DescribeType(ctx, &cloudformation.DescribeTypeInput{Type: types.RegistryTypeResource, TypeName: &resourceType})
	if err != nil {
		return Schema{}, cannot(err, "read the schema of %s", resourceType)
	}
	var schema struct{ CreateOnlyProperties, ConditionalCreateOnlyProperties, PrimaryIdentifier []string }
	err = json.Unmarshal([]byte(aws.ToString(out.Schema)), &schema)
	if err != nil {
		return Schema{}, cannot(err, "read the schema of %s", resourceType)
	}
	return Schema{
		Replacing:  propertyPaths(schema.CreateOnlyProperties),
		MayReplace: propertyPaths(schema.ConditionalCreateOnlyProperties),
		Identifier: propertyPaths(schema.PrimaryIdentifier),
		Immutable:  out.ProvisioningType == types.ProvisioningTypeImmutable,
		Legacy:     out.ProvisioningType == types.ProvisioningTypeNonProvisionable,
	}, nil
}

func propertyPaths(pointers []string) [][]string {
	var paths [][]string
	for _, pointer := range pointers {
		paths = append(paths, propertyPath(pointer))
	}
	return paths
}

// propertyPath reads a pointer such as /properties/Code/S3Key. Some of AWS's lack the first part.
func propertyPath(pointer string) []string {
	path := strings.Split(strings.TrimPrefix(pointer, "/"), "/")
	if len(path) > 1 && strings.EqualFold(path[0], "properties") {
		return path[1:]
	}
	return path
}
