package checks

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/count"
	"github.com/headcount/headcount/pkg/ecsconfig"
	"github.com/headcount/headcount/pkg/forecast/services"
	"github.com/headcount/headcount/pkg/report"
	"github.com/headcount/headcount/pkg/wire/advice"
)

// This file holds the findings about a service that takes over from another.

func replacementDrop(s *services.Service) notes {
	found := unlessAskedFor(s, startsLow(s))
	if found == nil {
		return nil
	}
	isCertain := s.Replacement.Certain && services.LowestOf(s.Counts.Starts) != nil
	return found.inDoubtIf(!isCertain).mildIf(choosesLowStart(s))
}

// choosesLowStart reports whether the template states an OnReplacement other than Live, and Live would keep the count.
func choosesLowStart(s *services.Service) bool {
	if !s.Planned.Wiring.IsWired() {
		return false
	}
	stated := count.Policy(s.Planned.CustomResource.Change.After.Get("OnReplacement").Text())
	if stated != count.Minimum && stated != count.Initial {
		return false
	}
	underLive := s.StartUnderLive()
	return underLive != nil && *underLive >= s.Takeover.Outgoing.Live.Service.Desired
}

func startsLow(s *services.Service) notes {
	ownCustomResourceFails := s.Planned.CustomResource != nil && s.Planned.CustomResource.Failure != ""
	if s.Counts.Starts == nil || ownCustomResourceFails || s.Counts.Fails || s.Takeover.Outgoing == nil || !s.Takeover.Outgoing.IsRunning() {
		return nil
	}
	subject := "the new service starts"
	if !s.Replacement.Certain {
		subject = "if the service is replaced, the new one starts"
	}
	tasks := s.Takeover.Outgoing.Live.Service.Desired
	lowest := services.LowestOf(s.Counts.Starts)
	awaited := services.LowestOf(s.Counts.Awaited)
	starts := tree.NewList(s.Counts.Starts...)
	switch {
	case lowest != nil && *lowest < tasks:
		return say("%s at %d, where the old one has %d", subject, *lowest, tasks).prescribe(dropRemedy(s))
	case !template.Known(starts) && s.Counts.Foreign != "":
		if mayLowerCount(s) != nil {
			return nil // which has said so
		}
		return foreignCount(s)
	case !template.Known(starts):
		return say("%s at a count that is not known (%s), where the old one has %d", subject, template.Why(starts), tasks).prescribe(dropRemedy(s))
	case awaited != nil && *awaited < tasks:
		return say("%s at %d, and the old one's %d tasks are stopped without waiting for those that the scalable target adds", subject, *awaited, tasks).
			prescribe(dropRemedy(s))
	}
	return nil
}

// dropRemedy says how to make a new service start with the count of the one that it takes over from.
func dropRemedy(s *services.Service) remedy {
	outgoing := s.Takeover.Outgoing
	tasks := outgoing.Live.Service.Desired
	setCount := tell(fmt.Sprintf("set DesiredCount to %d", tasks), set(s.Path, "DesiredCount", tasks))
	if off := s.Planned.SwitchedOff; off != nil {
		return setCount.within(turnedOff(off) + ", so %s")
	}
	var edit advice.Edit
	if s.Planned.CustomResource != nil && s.Planned.CustomResource.Request.Settings.OnReplacement != count.Live {
		edit.KeepLiveCount = true
	}
	if outgoing != s && !s.Takeover.IsHandedOver && !s.Names(outgoing) && !needsOnlyWiring(s) {
		edit.Predecessor = s.NameFor(outgoing)
	}
	var keep remedy
	switch {
	case s.Planned.CustomResource == nil && !author(s).CanBeWired():
		keep = setCount
	case s.Planned.CustomResource == nil:
		keep = withCountKept(s, wireWith(s, edit))
	case edit != advice.Edit{}:
		keep = editSettings(s, edit)
	}
	if s.Scaling.Range != nil && s.Scaling.Range.Max < tasks {
		keep = keep.and(", and ", setBound(s.Scaling.Target, maxCapacity, roomFor(tasks, outgoing.Live.Range)))
	}
	switch {
	case keep.words != "":
		return keep.within("to keep the count, %s")
	case s.CountSource() != nil && !s.Planned.CustomResource.MayRun():
		return refreshRemedy(s)
	case author(s).IsWiredInFile():
		return tell("check the range of its scalable target, and that Headcount's resource has the same (headcount wire --check)")
	}
	return tell("check the range of its scalable target")
}

// needsOnlyWiring reports whether a service has moved into a nested stack, and would find the old one if it were wired there.
func needsOnlyWiring(s *services.Service) bool {
	return s.Planned.CustomResource == nil && s.WouldFind(s.Takeover.Outgoing)
}

func wireWith(s *services.Service, edit advice.Edit) remedy {
	words := author(s).Wire(edit)
	if s.Stack.Path != "" {
		words = author(s).WireNested(s.Stack.Path, edit)
	}
	return configure(s, words, author(s).EntriesToWire(edit)...)
}

// likelyRename is as serious as the drop that it causes.
func likelyRename(s *services.Service) notes {
	drop := replacementDrop(s)
	if drop == nil {
		return unannouncedRename(s).mild()
	}
	found := unannouncedRename(s).inDoubtIf(drop[0].isDoubt).mildIf(drop[0].severity == report.Warning)
	isUnwiredChild := s.Planned.CustomResource == nil && s.Stack.Path != ""
	if isUnwiredChild || s.Planned.SwitchedOff != nil { // naming the old service would not be enough
		return found.prescribe(dropRemedy(s))
	}
	return found
}

func unannouncedRename(s *services.Service) notes {
	old := s.Takeover.RenamedFrom
	if old == nil || s.Takeover.IsHandedOver || s.Names(old) {
		return nil
	}
	if s.Planned.SwitchedOff != nil && replacementDrop(s) == nil { // its count is enough, and nothing could take over
		return nil
	}
	where := "under a new logical id"
	if old.Stack != s.Stack {
		where = "in another stack"
	}
	return say("this looks like %s %s, which deletes one service and creates another", old.Path, where).
		prescribe(editSettings(s, advice.Edit{Predecessor: s.NameFor(old)}).within("to take over from it, %s"))
}

// deletedServices covers each service with tasks that goes, and that no new one takes over from.
func deletedServices(f *services.Forecast) notes {
	return anyService(func(old *services.Service) notes {
		takesOver := func(s *services.Service) bool { return s.TakesOverFrom(old) }
		isIdle := old.Live.IsGone || (old.Live.Service != nil && !old.IsRunning())
		if !old.IsDeleted() || isIdle || slices.ContainsFunc(f.Services, takesOver) {
			return nil
		}
		tasks := "its tasks"
		if old.Live.Service != nil {
			tasks = report.Plural(old.Live.Service.Desired, "task")
		}
		const deleted = "the deploy deletes this service, with %s, and no new service takes over from it"
		if s := f.PassedOverBy(old); s != nil {
			return say(deleted+": %s is like it, but more like %s, which has fewer tasks", tasks, s.Path, s.Takeover.Outgoing.Path).
				prescribe(editSettings(s, advice.Edit{Predecessor: s.NameFor(old), Second: s.NameFor(s.Takeover.Outgoing)}).
					within("for " + s.Path + " to take over from both, %s"))
		}
		found := say(deleted, tasks)
		if off := old.Stack.Planned.Resource(old.LogicalID); off != nil && off.Condition != "" {
			return found.advise("keep the condition " + off.Condition + " true")
		}
		return found.advise(howToTakeOver(f, old)+"keep it in the stack"+howToMove(old), step(report.Restore, "", ""))
	})(f)
}

// howToTakeOver offers a new service that succeeds no other. It may be the old one, changed past recognition.
func howToTakeOver(f *services.Forecast, old *services.Service) string {
	for _, s := range f.Services {
		if !s.IsForeseen || !s.IsNew || s.Takeover.Outgoing != nil || !old.IsRunning() || !author(s).CanBeWired() {
			continue
		}
		edit := advice.Edit{Predecessor: s.NameFor(old)}
		return "for " + s.Path + " to take over from it, " + editSettings(s, edit).words + "; or else "
	}
	return ""
}

// howToMove gives the steps to another root stack, where no Headcount resource can find the old service.
// The minimum keeps autoscaling from shrinking the new service while the old one still has the load.
func howToMove(old *services.Service) string {
	if old.Live.Service == nil || old.Daemon || old.Express {
		return ""
	}
	first := fmt.Sprintf("a count of %d", old.Live.Service.Desired)
	last := "then remove it here"
	if old.Live.Range != nil {
		first += " and that as its minimum"
		last += ", and last lower that minimum"
	}
	if old.Before.Get("ServiceName") != nil {
		first += ", under another ServiceName"
	}
	return ", or to move it to another root stack, first deploy it there with " + first + ", " + last
}

// collision says that a new service wants a name that is taken.
func collision(s *services.Service, holder, name string) notes {
	const clash = " while %s still holds the %s, so the deploy will fail"
	if s.Replacement.Certain && s.Planned.Doubt == "" {
		return say("the new service is created"+clash, holder, name).mildIf(s.Planned.IsMasked)
	}
	return say("if the service is replaced, the new one is created"+clash, holder, name).mild()
}

func nameCollision(s *services.Service) notes {
	rename := tell("change ServiceName, or leave it out", step(report.Change, s.Path, "ServiceName"))
	if holder := s.Account.NameHolder; holder != nil {
		if holder.InDoubt {
			return say("if the new service's name turns out to be %s, which %s still holds, the deploy will fail", holder.Name, holder.Path).prescribe(rename).mild()
		}
		return collision(s, cmp.Or(holder.Path, "a service outside the stack"), "name "+holder.Name+" in cluster "+holder.Cluster).prescribe(rename)
	}
	if s.Live.Service == nil || s.After.Get("ServiceName") == nil {
		return nil
	}
	isClusterRespelled := s.Properties["Cluster"].Certain && s.Planned.Address.Cluster == s.Live.Service.Cluster
	mayKeepAddress := !s.Properties["ServiceName"].Certain && (!s.Properties["Cluster"].Certain || isClusterRespelled)
	mayBeReplacedAnyway := isClusterRespelled || s.Properties["LaunchType"].Or(s.Properties["Role"]).Or(s.Properties["SchedulingStrategy"]).Possible()
	if mayKeepAddress && mayBeReplacedAnyway {
		return say("if the service is replaced, and its name and cluster turn out the same, the deploy will fail").prescribe(rename).mild()
	}
	return nil
}

// inheritedDeletion covers a new service with the name of one that was deleted outside the stack.
func inheritedDeletion(s, other *services.Service) notes {
	if !other.Live.IsGone || s.Planned.Address != (awsclient.Address{Cluster: other.Live.Cluster, Name: ecsconfig.Name(other.Live.ARN)}) {
		return nil
	}
	return say("the new service gets the name of %s, which was deleted outside the stack, so CloudFormation's cleanup of the old one may delete it", other.Path).
		advise("give it another ServiceName", step(report.Change, s.Path, "ServiceName"))
}

func serviceConnectCollision(s, holder *services.Service) notes {
	if holder.Live.Service == nil {
		return nil
	}
	var found notes
	for _, wanted := range discoveryNames(s.After) {
		for _, held := range discoveryNames(holder.Before) {
			difference := template.Compare(held, wanted)
			clash := collision(s, holder.Path, "Service Connect name "+string(held.Item(1).JSON()))
			if !difference.Possible() {
				found = append(found, clash...)
			} else if holder == s && !difference.Certain {
				found = append(found, clash.mild()...)
			}
		}
	}
	return found.advise("give it another DiscoveryName, which is also the name that clients use unless its ClientAliases state a DnsName", step(report.Change, s.Path, "DiscoveryName"))
}

// discoveryNames returns a namespace and a name for each endpoint that a service registers through Service Connect.
func discoveryNames(properties *tree.Node) []*tree.Node {
	configuration := properties.Get("ServiceConnectConfiguration")
	if configuration.Get("Enabled").Text() != "true" {
		return nil
	}
	namespace := cmp.Or(configuration.Get("Namespace"), services.ClusterOf(properties)) // a cluster has one default
	var names []*tree.Node
	for _, endpoint := range configuration.Get("Services").Items() {
		name := cmp.Or(endpoint.Get("DiscoveryName"), template.At(endpoint, "PortName"))
		names = append(names, tree.NewList(namespace, name))
	}
	return names
}
