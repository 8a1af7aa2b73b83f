package forecast

import (
	"cmp"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/internal/live"
	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
	"github.com/headcount/headcount/pkg/internal/wiring"
)

// target is a scalable target of an ECS service, in a planned template.
type target struct {
	*change
	stack   *stack
	id      string
	address live.Address // of its service, or zero where that is not known
	named   []string     // the services of its own stack that it is written to point at
	row     *row         // its service, if that is one of the application's
	astray  *row         // a service that it names, but in the wrong cluster
}

// owner is the deployed resource behind a live scalable target.
type owner struct {
	stack    *stack
	resource *template.Resource
}

func (o owner) name() string { return o.stack.name(o.resource.ID) }

// findTargets matches the planned targets with the services, in whichever stacks they are.
func (a *application) findTargets() {
	a.owners = map[live.Address]owner{}
	for _, s := range a.stacks {
		for _, old := range s.before.OfType(template.TargetType) {
			if address, found := deployedTarget(s, old); found {
				a.owners[address] = owner{s, old}
			}
		}
		for _, written := range wiring.TargetsIn(s.after) {
			isOfService := wiring.ScalesService(s.change(written.Resource).after)
			if isOfService && s.presenceOf(written.Resource).exists {
				a.targets = append(a.targets, newTarget(s, written))
			}
		}
	}
	var candidates []place
	for _, r := range a.rows {
		if r.isPlanned() {
			candidates = append(candidates, place{r, r.plannedCluster(), r.plannedName()})
		}
	}
	for _, t := range a.targets {
		t.match(candidates)
	}
}

// place is where a service will be.
type place struct {
	row           *row
	cluster, name *tree.Node
}

func addressIn(resourceID string) (address live.Address, isValid bool) {
	id, err := wiring.ParseResourceID(resourceID)
	return live.Address{Cluster: id.Cluster, Name: id.Service}, err == nil
}

// deployedTarget returns the service that a deployed target scales.
func deployedTarget(s *stack, old *template.Resource) (address live.Address, found bool) {
	if !s.deployed.Has(old.ID) {
		return live.Address{}, false
	}
	resourceID, _, _ := strings.Cut(s.deployed.Resources[old.ID].PhysicalID, "|")
	if address, isValid := addressIn(resourceID); isValid {
		return address, true
	}
	return addressIn(s.evalBefore(old.Properties.Get("ResourceId")).Text())
}

func newTarget(s *stack, written wiring.Target) *target {
	t := &target{change: s.change(written.Resource), stack: s, id: written.ID}
	if !written.Ambiguous {
		t.named = written.Services
	}
	t.address, _ = addressIn(t.resourceID().Text())
	if t.isRegisteredAnew() {
		return t
	}
	deployed, _ := deployedTarget(s, s.before.Resource(t.id))
	if t.replacement.Possible() {
		t.address = cmp.Or(t.address, deployed) // if its new service is not known, its old one is at risk
	} else {
		t.address = cmp.Or(deployed, t.address)
	}
	return t
}

func (t *target) name() string { return t.stack.name(t.id) }

func (t *target) resourceID() *tree.Node { return template.At(t.after, "ResourceId") }

// isRegisteredAnew reports whether the deploy certainly registers it for a service that it did not scale.
func (t *target) isRegisteredAnew() bool { return t.isNew || t.properties["ResourceId"].Certain }

// match finds the target's service among the planned ones.
func (t *target) match(candidates []place) {
	cluster, name := t.subject()
	for _, candidate := range candidates {
		r := candidate.row
		isItsServiceNow := r.runsAt(t.address) && !r.replacement.Certain
		if !isItsServiceNow && !t.names(name, candidate) {
			continue
		}
		if !isItsServiceNow && differ(cluster, candidate.cluster) {
			t.astray = r
			continue
		}
		// Of two services with one name, the one whose cluster is certainly the target's wins.
		if t.row == nil || tree.Equal(cluster, candidate.cluster) {
			t.row = r
		}
	}
	if t.row != nil {
		t.row.target = t
	}
}

// subject returns the cluster and the name in the target's ResourceId.
func (t *target) subject() (cluster, name *tree.Node) {
	if t.address != (live.Address{}) {
		return tree.String(t.address.Cluster), tree.String(t.address.Name)
	}
	pieces := template.Split(t.resourceID(), "/")
	if len(pieces) != 3 {
		return template.Doubtful.Value("the cluster of %s", t.name()), pieces[len(pieces)-1]
	}
	return pieces[1], pieces[2]
}

// names reports whether the name in the target's ResourceId is a service's.
func (t *target) names(name *tree.Node, candidate place) bool {
	if template.Known(name) && template.Known(candidate.name) {
		return name.Text() == candidate.name.Text()
	}
	if candidate.row.stack == t.stack && slices.Contains(t.named, candidate.row.LogicalID) {
		return true
	}
	return tree.Equal(name, candidate.name) || comesFrom(name, candidate.row)
}

// comesFrom reports whether a value is made from the id of a service that is yet to be created.
// That is how its name reaches a target in another stack.
func comesFrom(value *tree.Node, r *row) bool {
	newID := template.Unknowns(plannedWorld{r.stack}.Lookup(r.LogicalID, ""))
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
func (t *target) inRange(value *tree.Node) *tree.Node {
	if number(value) == nil {
		return value
	}
	bounds, isKnown := rangeOf(t.after)
	if !isKnown {
		return template.Doubtful.Value("the range of %s is not known", t.name())
	}
	if t.malformed() != nil {
		return value
	}
	return tree.Int(min(max(*number(value), bounds.Min), bounds.Max))
}

func rangeOf(properties *tree.Node) (bounds live.Range, isKnown bool) {
	lower := number(properties.Get("MinCapacity"))
	upper := number(properties.Get("MaxCapacity"))
	if lower == nil || upper == nil {
		return live.Range{}, false
	}
	return live.Range{Min: *lower, Max: *upper}, true
}

// malformed returns what is wrong with the ResourceId, if something certainly is.
func (t *target) malformed() error {
	var sketch strings.Builder
	for _, part := range template.Parts(t.resourceID()) {
		sketch.WriteString(cmp.Or(part.Text(), "..."))
	}
	// An unknown part may hold any number of slashes, but cannot make an ARN right.
	canJudge := template.Known(t.resourceID()) || strings.Contains(sketch.String(), "arn:")
	if !canJudge {
		return nil
	}
	_, err := wiring.ParseResourceID(sketch.String())
	return err
}
