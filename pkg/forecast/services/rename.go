package services

import (
	"cmp"
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/ecsconfig"
	"github.com/headcount/headcount/pkg/forecast/changes"
)

// This file tells a renamed service from a new one, by what the templates show.

// mostAlike returns the service that goes and that a new one resembles most, if any does.
func (r *Service) mostAlike(candidates []*Service) *Service {
	if !r.IsNew {
		return nil
	}
	var best *Service
	var bestSign ecsconfig.Sign
	for _, old := range candidates {
		if old.Action != Delete || old.Express || old.Live.IsGone {
			continue
		}
		sign := likeness(r, old)
		if sign.Strength == ecsconfig.Unlike {
			continue
		}
		isBest := best == nil || cmp.Or(sign.Compare(bestSign), cmp.Compare(old.tasks(), best.tasks())) > 0
		if isBest {
			best = old
			bestSign = sign
		}
	}
	return best
}

// yieldToRival covers a new service that shares only an image with the old one, which another new service
// resembles as much. It then succeeds some other old service, or none. The rival still answers for any drop.
func (f *Forecast) yieldToRival(r *Service) {
	old := r.Takeover.Outgoing
	if !r.IsNew || old == nil || r.Names(old) {
		return
	}
	sign := likeness(r, old)
	rivalSign := f.bestRivalSign(r)
	if sign.Strength != ecsconfig.SameImage || rivalSign.Compare(sign) < 0 {
		return
	}
	if other := r.mostAlike(f.withoutSuccessor()); other != nil {
		otherSign := likeness(r, other)
		isCloser := otherSign.SharesTag && !sign.SharesTag
		hidesNoDrop := otherSign.SharesTag == sign.SharesTag && r.hasTasksFor(old)
		if isCloser || hidesNoDrop {
			r.Takeover.Outgoing = other
			r.Takeover.RenamedFrom = other
			return
		}
	}
	isLessAlike := rivalSign.Compare(sign) > 0 || (rivalSign.SharesTag && !sign.SharesTag)
	isSingleton := r.Scaling.Range != nil && r.Scaling.Range.Max == 1 && rivalSign.SharesTag == sign.SharesTag
	if (isLessAlike || isSingleton) && !r.hasTasksFor(old) {
		r.Takeover = Takeover{Predecessor: r.Takeover.Predecessor, named: r.Takeover.named}
	}
}

// bestRivalSign returns the strongest sign of another new service that takes over from the same one.
func (f *Forecast) bestRivalSign(r *Service) ecsconfig.Sign {
	old := r.Takeover.Outgoing
	var best ecsconfig.Sign
	for _, rival := range f.Services {
		if rival == r || rival.Takeover.Outgoing != old || !rival.IsNew || rival.Daemon {
			continue
		}
		sign := likeness(rival, old)
		if order := sign.Compare(best); order > 0 || (order == 0 && sign.SharesTag) {
			best = sign
		}
	}
	return best
}

// withoutSuccessor returns the running services whose work no planned one does.
func (f *Forecast) withoutSuccessor() []*Service {
	return slices.DeleteFunc(slices.Clone(f.Services), func(old *Service) bool {
		return !old.IsRunning() || slices.ContainsFunc(f.Services, func(r *Service) bool { return r.Takeover.Outgoing == old })
	})
}

// WouldFind reports whether a wired service's search would reach one that goes, so that it need not be named.
func (r *Service) WouldFind(old *Service) bool {
	for above := r.stack.Parent; above != nil; above = above.Parent {
		if above == old.stack {
			return r.Scaling.HasOwnTarget
		}
	}
	return false
}

func (r *Service) tasks() int {
	if r.Live.Service == nil {
		return 0
	}
	return r.Live.Service.Desired
}

// likeness is the provider's own, with the signs that only templates show.
func likeness(r, old *Service) ecsconfig.Sign {
	if r.takesTargetOf(old) {
		return ecsconfig.Sign{Strength: ecsconfig.SameIdentity}
	}
	own := ecsconfig.Portrait{Properties: r.After, Task: ecsconfig.TaskOf(declaredTask(r.stack.After, r.LogicalID))}
	other := ecsconfig.Portrait{Properties: old.Before, Task: ecsconfig.TaskOf(declaredTask(old.stack.Before, old.LogicalID))}
	// A service that nothing will scale is no new form of an autoscaled one, for sharing its image.
	if r.Planned.CustomResource != nil && !r.Scaling.HasTarget && old.Live.Target != nil {
		own.Task.Containers = nil
	}
	return ecsconfig.Likeness(own, other)
}

// PassedOverBy returns a new service that is like one that goes, and whose search prefers a smaller one. It may be nil.
func (f *Forecast) PassedOverBy(old *Service) *Service {
	for _, r := range f.Services {
		if r.Takeover.IsHandedOver && r.Planned.CustomResource.passedOver != nil && old.RunsAt(r.Planned.CustomResource.passedOver.Address) {
			return r
		}
	}
	return nil
}

// takesTargetOf reports whether the resource that scaled another service will scale this one.
func (r *Service) takesTargetOf(old *Service) bool {
	if r.Scaling.Target == nil || old.Live.Service == nil {
		return false
	}
	return slices.ContainsFunc(r.Scaling.Target.stack.Before.OfType(template.TargetType), func(deployed *template.Resource) bool {
		owner, _ := ownerOf(r.Scaling.Target.stack, deployed)
		return owner.Path == r.Scaling.Target.Path && owner.Address == old.Live.Service.Address
	})
}

// plannedTask returns what a service will run.
func plannedTask(s *changes.Stack, serviceID string) ecsconfig.Task {
	task := declaredTask(s.After, serviceID)
	if task.Get("ContainerDefinitions").Kind() != tree.List {
		image := template.Doubtful.Value("the template does not show the containers of %s", serviceID)
		return ecsconfig.Task{Family: task.Get("Family"), Containers: []ecsconfig.Container{{Image: image}}}
	}
	containers := slices.Clone(task.Get("ContainerDefinitions").Items())
	for i, image := range imagesOf(task) {
		if !template.Known(ecsconfig.Repository(image)) {
			containers[i] = containers[i].With("Image", registeredImage(s, image))
		}
	}
	return ecsconfig.TaskOf(task.With("ContainerDefinitions", tree.NewList(containers...)))
}

// registeredImage stands in for an image whose repository is not known. Where a deployed task definition
// spells that alike, it is the image that ECS holds there, since a tag decides nothing.
func registeredImage(s *changes.Stack, image *tree.Node) *tree.Node {
	isAlike := func(other *tree.Node) bool {
		return tree.Equal(ecsconfig.Repository(other), ecsconfig.Repository(image))
	}
	for _, deployed := range s.Before.OfType(template.TaskDefinitionType) {
		i := slices.IndexFunc(imagesOf(s.Before.Eval(deployed.Properties)), isAlike)
		if i < 0 || !s.Deployed.Has(deployed.ID) {
			continue
		}
		registered, err := s.App.Snapshot.TaskDefinitions.Get(s.Deployed.Resources[deployed.ID].PhysicalID)
		if err != nil {
			continue
		}
		return registered.Get("ContainerDefinitions").Item(i).Get("Image")
	}
	return image
}

func imagesOf(task *tree.Node) []*tree.Node {
	var images []*tree.Node
	for _, container := range task.Get("ContainerDefinitions").Items() {
		images = append(images, container.Get("Image"))
	}
	return images
}

// declaredTask returns the properties of a service's task definition, if its template has it.
func declaredTask(scope *template.Scope, serviceID string) *tree.Node {
	definition := taskDefinitionOf(scope, serviceID)
	if definition == nil {
		return nil
	}
	return scope.Eval(definition.Properties)
}

// taskDefinitionOf returns the resource that a service runs, if its template has it.
func taskDefinitionOf(scope *template.Scope, serviceID string) *template.Resource {
	name, _ := template.Referent(scope.Branch(scope.Resource(serviceID).Properties.Get("TaskDefinition")))
	if resource := scope.Resource(name); resource != nil && resource.Type == template.TaskDefinitionType {
		return resource
	}
	return nil
}
