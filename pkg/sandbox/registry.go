package sandbox

import (
	"net/http"
	"net/url"
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// registry holds the properties that replace a resource, for the types that have a schema in the model.
var registry = map[string][]string{
	"AWS::Lambda::Function": {"FunctionName", "PackageType"},
	"AWS::SQS::Queue":       {"FifoQueue", "QueueName"},
	template.PolicyType:     {"PolicyName", "ResourceId", "ScalableDimension", "ScalingTargetId", "ServiceNamespace"},
	template.ScheduleType:   {"ResourceId", "ScalableDimension", "ScheduledActionName", "ServiceNamespace"},
}

// registeredHandler is opaque, but for what replaces its resource.
type registeredHandler struct {
	opaque
	createOnly []string
}

func (h registeredHandler) replaces(old, properties *tree.Node) bool {
	return slices.ContainsFunc(h.createOnly, func(key string) bool { return !tree.Equal(old.Get(key), properties.Get(key)) })
}

func (s *Sandbox) describeType(form url.Values) (queryResult, *apiError) {
	createOnly, found := registry[form.Get("TypeName")]
	if !found {
		return queryResult{}, &apiError{http.StatusNotFound, "TypeNotFoundException", "The type '" + form.Get("TypeName") + "' cannot be found."}
	}
	var pointers []string
	for _, key := range createOnly {
		pointers = append(pointers, "/properties/"+key)
	}
	schema := tree.Pair("createOnlyProperties", tree.Strings(pointers...))
	return queryResult{Schema: string(schema.JSON()), ProvisioningType: "FULLY_MUTABLE"}, nil
}
