package changes

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/ecsconfig"
)

// This file covers the resources that a deploy finds in place, though the deployed template does not show them as they are.

// isHalfDeployed reports whether the last deploy failed and was not rolled back. Its template is
// then the deployed one, and any resource may still be as the one before had it.
func (s *Stack) isHalfDeployed() bool {
	return s.Deployed.Status == "UPDATE_FAILED" || s.Deployed.Status == "CREATE_FAILED"
}

var retry = template.Difference{Doubt: "the last deploy failed and was not rolled back, so its edits may be tried again"}

func (s *Stack) addRetry(resource *template.Resource, changed *Change) {
	changed.Edit = changed.Edit.Or(retry)
	// A service that has the name which it is given can only stay, or fail the deploy.
	address := awsclient.AddressOf(s.Deployed.Resources[resource.ID].PhysicalID)
	planned := ecsconfig.ResourceIDOf(changed.After.Get("Cluster").Text(), changed.After.Get("ServiceName").Text())
	keepsAddress := planned.Cluster == address.Cluster && planned.Service == address.Name
	if resource.Type == template.ServiceType && !keepsAddress {
		changed.Replacement = changed.Replacement.Or(retry)
	}
}

// declareHalfDeleted adds to the deployed template what a failed deploy took out of it, and never came to delete.
func (s *Stack) declareHalfDeleted() {
	if !s.isHalfDeployed() {
		return
	}
	bearsOnTasks := []string{template.ServiceType, template.ExpressType, template.TargetType, template.PolicyType, template.StackType}
	root := s.Deployed.Template.Root
	for _, id := range slices.Sorted(maps.Keys(s.Deployed.Resources)) {
		held := s.Deployed.Resources[id]
		if !s.Deployed.Has(id) || s.Deployed.Template.Resource(id) != nil || !slices.Contains(bearsOnTasks, held.Type) {
			continue
		}
		applied := lastApplied(s, &template.Resource{ID: id})
		root = root.WithAt([]string{"Resources", id}, tree.Pair("Type", tree.String(held.Type)).With("Properties", applied))
	}
	s.redeclare(root, s.Deployed.Resources)
}

// declareImports makes each resource that the change set imports a deployed one, as the planned template has it.
func (s *Stack) declareImports(plannedValues map[string]*tree.Node) {
	root := s.Deployed.Template.Root
	held := map[string]awsclient.Resource{}
	for _, resource := range s.After.Resources {
		if identifier := s.listed(resource.ID).Imported; identifier != "" {
			root = root.WithAt([]string{"Resources", resource.ID}, resource.Node)
			held[resource.ID] = awsclient.Resource{LogicalID: resource.ID, Type: resource.Type, PhysicalID: physicalID(resource.Type, identifier)}
		}
	}
	if len(held) == 0 {
		return
	}
	for _, section := range []string{"Parameters", "Conditions", "Mappings"} {
		for _, f := range s.After.Root.Get(section).Fields() {
			root = root.WithAt([]string{section, f.Key}, cmp.Or(root.Get(section, f.Key), f.Value))
		}
	}
	for name, value := range plannedValues {
		s.deployedValues[name] = cmp.Or(s.deployedValues[name], value)
	}
	maps.Copy(held, s.Deployed.Resources)
	s.redeclare(root, held)
}

// physicalID reads the identifier of an imported resource. That of a service may be its ARN, a bar and its cluster.
func physicalID(resourceType, identifier string) string {
	arn, cluster, hasCluster := strings.Cut(identifier, "|")
	if resourceType != template.ServiceType || !hasCluster {
		return identifier
	}
	start, _, _ := strings.Cut(arn, "/")
	return start + "/" + ecsconfig.Name(cluster) + "/" + ecsconfig.Name(arn)
}

// redeclare gives the stack another deployed side, and leaves the snapshot as it was read.
func (s *Stack) redeclare(root *tree.Node, resources map[string]awsclient.Resource) {
	declared, err := template.New(root)
	if err != nil {
		s.Fail(err)
		return
	}
	deployed := *s.Deployed
	deployed.Template = declared
	deployed.Resources = resources
	s.Deployed = &deployed
	s.Before = template.NewScope(declared, s.deployedValues, deployedWorld{s})
}
