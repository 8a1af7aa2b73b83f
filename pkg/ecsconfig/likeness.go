package ecsconfig

import (
	"cmp"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// Sign is a reason to take one service for the successor of another. The zero Sign is none.
type Sign struct {
	Strength  Strength
	Shared    string // what the two have in common
	SharesTag bool   // under SameImage: the whole image, and not only its repository
	commands  commands
}

// Strength orders the signs.
type Strength int

// The strengths, from the weakest up. An image's tag adds none: the deploy may well change it,
// and a canary or a worker that has the new tag already would then beat the real predecessor.
const (
	Unlike Strength = iota
	SameImage
	SameFamily
	SameIdentity // a name by which the service is found or reached
)

// commands is how two services that run one image compare, from the least alike up.
type commands int

const (
	otherCommand commands = iota
	oneStatesNone
	neitherStatesOne
	sameCommand
)

// Outranks reports whether a sign rules out a service that shows another. A command does so only
// where both sides state one, since it may have moved into the image or out of it.
func (s Sign) Outranks(other Sign) bool {
	if s.Strength != other.Strength {
		return s.Strength > other.Strength
	}
	return s.commands == sameCommand && other.commands == otherCommand
}

// Compare orders signs by which is the likelier, even where neither rules the other out.
func (s Sign) Compare(other Sign) int {
	return cmp.Or(cmp.Compare(s.Strength, other.Strength), cmp.Compare(s.commands, other.commands))
}

// Portrait is what tells a service from others. Without its Task, the signs below SameFamily do not show.
type Portrait struct {
	Properties *tree.Node
	Task       Task
}

// signs is the table of signs, from the strongest down.
var signs = []struct {
	strength Strength
	shared   string
	of       func(Portrait) []*tree.Node
	match    func(a, b []*tree.Node) bool
}{
	{SameIdentity, "service name", Portrait.name, overlap},
	{SameIdentity, "target group", Portrait.targetGroups, overlap},
	{SameIdentity, "Cloud Map service", Portrait.registries, overlap},
	{SameIdentity, "Service Connect name", Portrait.connectNames, overlap},
	{SameFamily, "task family", Portrait.family, overlap},
	{SameImage, "image", Portrait.images, sameButForSidecars},
	{SameImage, "image repository", Portrait.repositories, sameButForSidecars},
}

// Likeness returns the strongest sign that two services do the same work. Values that are not
// known can still be seen to be the same.
func Likeness(a, b Portrait) Sign {
	for _, row := range signs {
		if !row.match(row.of(a), row.of(b)) {
			continue
		}
		sign := Sign{Strength: row.strength, Shared: row.shared}
		if sign.Strength == SameImage {
			sign.SharesTag = sameButForSidecars(a.images(), b.images())
			sign.commands = compareCommands(a.Task.Containers[0].Command, b.Task.Containers[0].Command)
		}
		if sign.commands == sameCommand {
			sign.Shared += " and command"
		}
		return sign
	}
	return Sign{}
}

// compareCommands tells apart the services that run one image, such as a web server and its worker.
func compareCommands(a, b *tree.Node) commands {
	switch {
	case a == nil && b == nil:
		return neitherStatesOne
	case a == nil || b == nil:
		return oneStatesNone
	case tree.Equal(a, b):
		return sameCommand
	}
	return otherCommand
}

// Doubt says why a sign may be hidden, and returns "" if none can be. A value that the deploy
// is yet to make hides none, unless it is an image: a new one may be in an old repository.
func (p Portrait) Doubt() string {
	values := slices.Concat(p.name(), p.targetGroups(), p.registries(), p.connectNames(), p.family())
	for _, container := range p.Task.Containers {
		values = append(values, container.Command)
	}
	values = slices.DeleteFunc(values, func(value *tree.Node) bool { return value.Contains(template.IsFresh) })
	return template.Why(tree.NewList(append(values, p.repositories()...)...))
}

func overlap(a, b []*tree.Node) bool {
	return slices.ContainsFunc(a, func(value *tree.Node) bool { return holds(b, value) })
}

func holds(values []*tree.Node, value *tree.Node) bool {
	return given(value) != nil && slices.ContainsFunc(values, func(other *tree.Node) bool { return tree.Equal(other, value) })
}

// given returns nil for a text that is left out, which ECS reports as null.
func given(text *tree.Node) *tree.Node {
	if text.Text() == "" && template.Known(text) {
		return nil
	}
	return text
}

// sameButForSidecars lets one side have more containers after its first. Any of them may be a
// sidecar, so two lists that each have an image of their own share nothing that counts.
func sameButForSidecars(fewer, more []*tree.Node) bool {
	if len(fewer) > len(more) {
		return sameButForSidecars(more, fewer)
	}
	hasOwn := slices.ContainsFunc(fewer, func(image *tree.Node) bool { return !holds(more, image) })
	return len(fewer) > 0 && !hasOwn && holds(fewer, more[0])
}

func (p Portrait) name() []*tree.Node { return []*tree.Node{p.Properties.Get("ServiceName")} }

func (p Portrait) targetGroups() []*tree.Node {
	return each(p.Properties.Get("LoadBalancers"), "TargetGroupArn")
}

func (p Portrait) registries() []*tree.Node {
	return each(p.Properties.Get("ServiceRegistries"), "RegistryArn")
}

// connectNames includes the namespace, since names such as "http" recur in many.
func (p Portrait) connectNames() []*tree.Node {
	configuration := p.Properties.Get("ServiceConnectConfiguration")
	clusterDefault := tree.String("the default of " + Name(p.Properties.Get("Cluster").Text()))
	namespace := cmp.Or(given(configuration.Get("Namespace")), clusterDefault)
	var names []*tree.Node
	for _, served := range configuration.Get("Services").Items() {
		name := cmp.Or(given(served.Get("DiscoveryName")), template.At(served, "PortName"))
		names = append(names, template.Concat(name, tree.String(" in "), namespace))
	}
	return names
}

func (p Portrait) family() []*tree.Node {
	family, _, _ := strings.Cut(Name(p.Properties.Get("TaskDefinition").Text()), ":")
	if family == "" {
		return []*tree.Node{p.Task.Family}
	}
	return []*tree.Node{tree.String(family)}
}

func (p Portrait) images() []*tree.Node {
	var images []*tree.Node
	for _, container := range p.Task.Containers {
		images = append(images, container.Image)
	}
	return images
}

func (p Portrait) repositories() []*tree.Node {
	var repositories []*tree.Node
	for _, image := range p.images() {
		repositories = append(repositories, Repository(image))
	}
	return repositories
}

func each(list *tree.Node, key string) []*tree.Node {
	var values []*tree.Node
	for _, item := range list.Items() {
		values = append(values, template.At(item, key))
	}
	return values
}
