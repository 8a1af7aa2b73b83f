package audit

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/ecsconfig"
	"github.com/headcount/headcount/pkg/report"
)

// An ECS service does not say which stack owns it. So there are two ways to the stacks that
// matter: ask CloudFormation about each service, or look into each stack.

// listedService is a service that ECS lists.
type listedService struct {
	arn     string
	address awsclient.Address
	root    string // the id of the root stack that CloudFormation names for it, or ""
}

// auditFromServices starts from the services, so that it costs nothing for a stack that has none.
func (r *region) auditFromServices(ctx context.Context) {
	services := r.listServices(ctx)
	unread := r.lookUp(ctx, services)
	var roots []string
	for _, listed := range services {
		if listed.root != "" {
			roots = append(roots, listed.root)
		}
	}
	r.auditRoots(ctx, roots)

	// "No stack" is also what an AWS that cannot look a service up would answer.
	namedNoStack := len(services) > 0 && len(roots) == 0
	if namedNoStack || r.hasMisplaced(services) {
		r.auditFromStacks(ctx, []string{"*"})
	} else {
		r.findings = append(r.findings, unread...)
	}

	for _, listed := range services {
		if !r.hasSeen(listed) {
			r.OtherServices = append(r.OtherServices, listed.arn)
		}
	}
	slices.Sort(r.OtherServices)
}

// hasSeen reports whether a stack that was read holds the service, if only in a cluster that is not known.
func (r *region) hasSeen(listed listedService) bool {
	return r.seen[listed.address] || r.seen[awsclient.Address{Name: listed.address.Name}]
}

// hasMisplaced reports whether a service was not in the stack that was named for it. A deleted stack
// still answers for 90 days, and services of one name in two clusters share their short ARN.
func (r *region) hasMisplaced(services []listedService) bool {
	hasGap := map[string]bool{} // by the stack's name
	for _, f := range r.findings {
		if f.Code == report.NotExamined {
			hasGap[f.Stack] = true
		}
	}
	return slices.ContainsFunc(services, func(listed listedService) bool {
		return listed.root != "" && !r.hasSeen(listed) && !hasGap[stackName(listed.root)]
	})
}

func (r *region) listServices(ctx context.Context) []listedService {
	r.report("listing the clusters")
	clusters, err := r.aws.Clusters(ctx)
	if err != nil {
		r.findings = append(r.findings, r.notExamined("", err))
		return nil
	}
	var services []listedService
	for i, arns := range each(ctx, clusters, r.counter("clusters listed", len(clusters)), r.aws.ReplicaServices) {
		if arns.err != nil {
			r.findings = append(r.findings, r.notExamined("", arns.err))
		}
		for _, arn := range arns.value {
			address := awsclient.Address{Cluster: ecsconfig.Name(clusters[i]), Name: ecsconfig.Name(arn)}
			services = append(services, listedService{arn: arn, address: address})
		}
	}
	return services
}

// lookUp gives each service its root stack, and returns what it could not read.
func (r *region) lookUp(ctx context.Context, services []listedService) (unread []report.Finding) {
	finder := &ownerFinder{aws: r.aws, known: map[string]string{}}
	owners := each(ctx, services, r.counter("services looked up", len(services)), finder.stackOf)
	roots := map[string]string{} // by the owner's id
	for _, owner := range owners {
		if owner.err != nil {
			unread = append(unread, r.notExamined("", owner.err))
		} else if owner.value != "" {
			roots[owner.value] = ""
		}
	}

	ids := slices.Sorted(maps.Keys(roots))
	for i, stack := range each(ctx, ids, r.counter("stacks found", len(ids)), r.aws.Stack) {
		// A stack that cannot be described passes for a root, so that reading it names the cause.
		roots[ids[i]] = cmp.Or(stack.value.RootID, ids[i])
	}
	for i, owner := range owners {
		services[i].root = roots[owner.value]
	}
	return unread
}

// ownerFinder remembers the other resources that an answer names, which saves asking about them.
type ownerFinder struct {
	aws   *awsclient.Client
	mutex sync.Mutex
	known map[string]string // stack ids by physical id
}

// stackOf returns the id of a service's stack, or "".
func (f *ownerFinder) stackOf(ctx context.Context, listed listedService) (string, error) {
	for _, physicalID := range physicalIDs(listed.arn) {
		if stackID := f.recall(physicalID); stackID != "" {
			return stackID, nil
		}
		owner, err := f.aws.Owner(ctx, physicalID)
		if err != nil {
			return "", err
		}
		if owner.StackID != "" {
			f.remember(owner)
			return owner.StackID, nil
		}
	}
	return "", nil
}

func (f *ownerFinder) recall(physicalID string) string {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.known[physicalID]
}

func (f *ownerFinder) remember(owner awsclient.Owner) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, physicalID := range owner.PhysicalIDs {
		f.known[physicalID] = owner.StackID
	}
}

// physicalIDs returns what a stack may call a service. One from before 2021 keeps its short
// ARN there, even after ECS has given it a long one.
func physicalIDs(arn string) []string {
	address := awsclient.AddressOf(arn)
	if address.Cluster == "" {
		return []string{arn}
	}
	prefix, _, _ := strings.Cut(arn, "/")
	return []string{arn, prefix + "/" + address.Name}
}

// auditFromStacks lists the resources of each root stack whose name matches, unless that has been read.
func (r *region) auditFromStacks(ctx context.Context, patterns []string) {
	r.report("listing the stacks")
	stacks, err := r.aws.Stacks(ctx)
	if err != nil {
		r.findings = append(r.findings, r.notExamined("", err))
		return
	}
	r.rootNames = []string{}
	var ids []string
	for _, stack := range stacks {
		if stack.ParentID != "" {
			continue
		}
		r.rootNames = append(r.rootNames, stack.Name)
		isWanted := slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, stack.Name) })
		if isWanted && !r.audited[stack.ID] {
			ids = append(ids, stack.ID)
		}
	}

	var roots []string
	for i, holds := range each(ctx, ids, r.counter("stacks looked into", len(ids)), r.mayHoldService) {
		if holds.err != nil {
			r.findings = append(r.findings, r.notExamined(stackName(ids[i]), holds.err))
		} else if holds.value {
			roots = append(roots, ids[i])
		}
	}
	r.auditRoots(ctx, roots)
}

// mayHaveStack reports whether a root stack matches the pattern, or the stacks could not be listed.
func (r *region) mayHaveStack(pattern string) bool {
	return r.rootNames == nil || slices.ContainsFunc(r.rootNames, func(name string) bool { return matches(pattern, name) })
}

func matches(pattern, name string) bool {
	isMatch, _ := path.Match(pattern, name) // Run has checked the pattern
	return isMatch
}

func (r *region) mayHoldService(ctx context.Context, stackID string) (bool, error) {
	resources, err := r.aws.Resources(ctx, stackID)
	if err != nil {
		return false, err
	}
	for _, resource := range resources {
		isService := resource.Type == template.ServiceType || resource.Type == template.ExpressType
		if isService || template.IsNested(resource.Type) {
			return true, nil
		}
	}
	return false, nil
}

// stackName reads arn:aws:cloudformation:REGION:ACCOUNT:stack/NAME/ID.
func stackName(stackID string) string {
	return path.Base(path.Dir(stackID))
}

func accountOf(stackID string) string {
	parsed, _ := arn.Parse(stackID) // what is no ARN has no account
	return parsed.AccountID
}
