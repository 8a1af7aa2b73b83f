package services

import (
	"cmp"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/ecsconfig"
	"github.com/headcount/headcount/pkg/forecast/changes"
	"github.com/headcount/headcount/pkg/wire/match"
)

// Target is a scalable target of an ECS service, in a planned template.
type Target struct {
	*changes.Change
	Path      string
	Doubt     string            // why it may not exist after the deploy
	Malformed error             // what is certainly wrong with its ResourceId
	Address   awsclient.Address // of its service, or zero where that is not known
	Service   *Service          // if that is one of the application's
	Astray    *Service          // a service that it names, but in the wrong cluster
	MayMatch  bool              // a service whose name is not known may turn out to be its own

	// What it meets, if the deploy may register or update it.
	Running    *awsclient.Service
	Registered *awsclient.Range
	Holder     string // the path of the deployed resource behind Registered

	stack *changes.Stack
	id    string
	named []string // the services of its own stack that it is written to point at
}

// findTargets matches the planned targets with the services, in whichever stacks they are.
func (f *Forecast) findTargets() {
	for _, s := range f.app.Stacks {
		for _, old := range s.Before.OfType(template.TargetType) {
			if holder, found := ownerOf(s, old); found {
				f.owners[holder.Address] = holder
			}
		}
		for _, written := range match.TargetsIn(s.After) {
			isOfService := ecsconfig.ScalesService(s.Change(written.Resource).After)
			if isOfService && s.PresenceOf(written.Resource).Exists {
				f.Targets = append(f.Targets, newTarget(s, written))
			}
		}
	}
	var candidates []place
	for _, r := range f.Services {
		if r.Live.Service != nil {
			r.Live.Target = f.owners[r.Live.Service.Address].properties()
		}
		if r.IsPlanned() {
			candidate := place{r, r.plannedCluster(), r.stack.Lookup(r.LogicalID, "Name")}
			r.Planned.Address = awsclient.Address{Cluster: candidate.cluster.Text(), Name: candidate.name.Text()}
			candidates = append(candidates, candidate)
		}
	}
	for _, t := range f.Targets {
		t.match(candidates)
	}
	for _, t := range f.Targets {
		if t.Edit.Possible() {
			f.meetAccount(t, candidates)
		}
	}
}

func (f *Forecast) meetAccount(t *Target, candidates []place) {
	if t.Service != nil {
		t.Running = t.Service.Live.Service
		t.Registered = t.Service.Live.Range
	} else if t.Address != (awsclient.Address{}) {
		var serviceErr, rangeErr error
		t.Running, serviceErr = f.app.Snapshot.Services.Get(t.Address)
		t.Registered, rangeErr = f.app.Snapshot.Ranges.Get(t.Address)
		t.stack.Fail(cmp.Or(serviceErr, rangeErr))
	}
	if t.Registered != nil {
		t.keepIfLeftAlone("MinCapacity", t.Registered.Min)
		t.keepIfLeftAlone("MaxCapacity", t.Registered.Max)
	}
	if t.Running != nil {
		t.Holder = f.owners[t.Running.Address].Path
	}
	t.MayMatch = slices.ContainsFunc(candidates, func(candidate place) bool {
		return candidate.Scaling.Target == nil && !template.Known(candidate.name) && !differ(tree.String(t.Address.Name), candidate.name)
	})
}

// keepIfLeftAlone plans the live bound, where a drift-aware change set does not send the template's.
func (t *Target) keepIfLeftAlone(key string, bound int) {
	if t.stack.LeftAlone(t.id, key) && !t.Properties[key].Possible() {
		t.After = t.After.With(key, tree.Int(bound))
	}
}

// place is where a service will be.
type place struct {
	*Service
	cluster, name *tree.Node
}

func addressIn(resourceID string) (address awsclient.Address, isValid bool) {
	id, err := ecsconfig.ParseResourceID(resourceID)
	return awsclient.Address{Cluster: id.Cluster, Name: id.Service}, err == nil
}

func newTarget(s *changes.Stack, written match.Target) *Target {
	t := &Target{Change: s.Change(written.Resource), Path: s.Name(written.ID), stack: s, id: written.ID}
	t.Doubt = cmp.Or(s.Doubt, s.PresenceOf(written.Resource).Doubt)
	t.Malformed = t.malformed()
	if !written.Ambiguous {
		t.named = written.Services
	}
	t.Address, _ = addressIn(t.resourceID().Text())
	if t.IsRegisteredAnew() {
		return t
	}
	deployed, _ := ownerOf(s, s.Before.Resource(written.ID))
	if t.Replacement.Possible() {
		t.Address = cmp.Or(t.Address, deployed.Address) // if its new service is not known, its old one is at risk
	} else {
		t.Address = cmp.Or(deployed.Address, t.Address)
	}
	return t
}

func (t *Target) resourceID() *tree.Node { return template.At(t.After, "ResourceId") }

// IsRegisteredAnew reports whether the deploy certainly registers it for a service that it did not scale.
func (t *Target) IsRegisteredAnew() bool { return t.IsNew || t.Properties["ResourceId"].Certain }

// match finds the target's service among the planned ones.
func (t *Target) match(candidates []place) {
	cluster, name := t.subject()
	for _, candidate := range candidates {
		r := candidate.Service
		isItsServiceNow := r.RunsAt(t.Address) && !r.Replacement.Certain
		if !isItsServiceNow && !t.names(name, candidate) {
			continue
		}
		if !isItsServiceNow && differ(cluster, candidate.cluster) {
			t.Astray = r
			continue
		}
		// Of two services with one name, the one whose cluster is certainly the target's wins.
		if t.Service == nil || tree.Equal(cluster, candidate.cluster) {
			t.Service = r
		}
	}
	if t.Service != nil {
		t.Service.Scaling.Target = t
	}
}

// subject returns the cluster and the name in the target's ResourceId. Address will not do where
// that may change to a value that is not known, since it is then the old service's.
func (t *Target) subject() (cluster, name *tree.Node) {
	mayMove := t.Replacement.Possible() && !template.Known(t.resourceID())
	if t.Address != (awsclient.Address{}) && !mayMove {
		return tree.String(t.Address.Cluster), tree.String(t.Address.Name)
	}
	pieces := template.Split(t.resourceID(), "/")
	if len(pieces) != 3 {
		return template.Doubtful.Value("the cluster of %s", t.Path), pieces[len(pieces)-1]
	}
	return pieces[1], pieces[2]
}

// names reports whether the name in the target's ResourceId is a service's.
func (t *Target) names(name *tree.Node, candidate place) bool {
	if template.Known(name) && template.Known(candidate.name) {
		return name.Text() == candidate.name.Text()
	}
	if candidate.stack == t.stack && slices.Contains(t.named, candidate.LogicalID) {
		return true
	}
	return tree.Equal(name, candidate.name) || comesFrom(name, candidate.Service)
}

// comesFrom reports whether a value is made from the id of a service that is yet to be created.
// That is how its name reaches a target in another stack.
func comesFrom(value *tree.Node, r *Service) bool {
	newID := template.Unknowns(r.stack.Lookup(r.LogicalID, ""))
	if len(newID) == 0 {
		return false
	}
	return slices.ContainsFunc(template.Unknowns(value), func(cause template.Unknown) bool { return cause.What == newID[0].What })
}

// differ reports whether two planned values are certainly not the same.
func differ(a, b *tree.Node) bool {
	if tree.Equal(a, b) {
		return false
	}
	if !template.Known(a) && !template.Known(b) {
		return false
	}
	// Compare takes its second value for the newer one, so both orders are tried.
	return template.Compare(a, b).Certain || template.Compare(b, a).Certain
}

// inRange is what registering the target does to a count.
func (t *Target) inRange(value *tree.Node) *tree.Node {
	if template.Number(value) == nil {
		return value
	}
	bounds := RangeOf(t.After)
	if bounds == nil {
		return template.Doubtful.Value("the range of %s is not known", t.Path)
	}
	if t.Malformed != nil {
		return value
	}
	return tree.Int(min(max(*template.Number(value), bounds.Min), bounds.Max))
}

// RangeOf returns the range in a target's evaluated properties, or nil if it is not known.
func RangeOf(properties *tree.Node) *awsclient.Range {
	lower := template.Number(properties.Get("MinCapacity"))
	upper := template.Number(properties.Get("MaxCapacity"))
	if lower == nil || upper == nil {
		return nil
	}
	return &awsclient.Range{Min: *lower, Max: *upper}
}

// malformed returns what is wrong with the ResourceId, if something certainly is.
func (t *Target) malformed() error {
	var sketch strings.Builder
	for _, part := range template.Parts(t.resourceID()) {
		sketch.WriteString(cmp.Or(part.Text(), "..."))
	}
	// An unknown part may hold any number of slashes, but cannot make an ARN right.
	canJudge := template.Known(t.resourceID()) || strings.Contains(sketch.String(), "arn:")
	if !canJudge {
		return nil
	}
	_, err := ecsconfig.ParseResourceID(sketch.String())
	return err
}
