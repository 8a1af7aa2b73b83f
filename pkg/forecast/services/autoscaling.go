package services

import (
	"cmp"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// This file finds the policies and schedules of each service, whoever declares them.

// Autoscaling is the ways in which a running service's count rises and falls, on each side of the deploy.
// A service that the deploy leaves without a target has none.
type Autoscaling struct {
	Service *Service           // the planned one that does the work; nil for a service of another application
	Target  *Target            // nil unless the application declares it
	Path    string             // what a finding about it is filed under
	Running *awsclient.Service // nil only if it could not be read
	// The range as it is, as it was declared, and as the deploy leaves it. Each is nil unless it is known.
	Live, Declared, Planned *awsclient.Range

	Before, After Ways
	Unread        error // why the policies and schedules that the application does not declare are missing

	address      awsclient.Address
	oldTarget    *tree.Node
	livePolicies []*tree.Node
	move         template.Difference // whether the work goes to a new service, which has a new target
}

func (f *Forecast) findAutoscaling() {
	seen := map[awsclient.Address]bool{{}: true}
	for _, r := range f.Services {
		seen[r.Planned.Address] = true
		if r.Live.Service != nil {
			seen[r.Live.Service.Address] = true
		}
		if old := r.Takeover.Outgoing; old != nil && r.Scaling.HasTarget {
			f.addAutoscaling(&Autoscaling{
				Service: r, Target: r.Scaling.Target, Path: r.Path,
				address: old.Live.Service.Address, oldTarget: old.Live.Target, move: r.Replacement,
			})
		}
	}
	addElsewhere := func(address awsclient.Address, target *Target, path string) {
		isUnscaled := slices.ContainsFunc(f.Unscaled, func(old Owner) bool { return old.Address == address })
		if !seen[address] && !isUnscaled {
			f.addAutoscaling(&Autoscaling{Target: target, Path: path, address: address, oldTarget: f.owners[address].properties()})
		}
		seen[address] = true
	}
	for _, t := range f.Targets {
		addElsewhere(t.Address, t, t.Path)
	}
	declared := f.scalers()
	for _, p := range slices.Concat(declared.before, declared.after) {
		addElsewhere(p.address(), nil, p.path)
	}
	for _, alarm := range f.partsOf(template.AlarmType).before {
		for _, arn := range alarm.properties.Get("AlarmActions").Texts() {
			addElsewhere(addressOfPolicy(arn), nil, alarm.path)
		}
	}
}

// addressOfPolicy is zero unless an ARN is that of a service's scaling policy.
func addressOfPolicy(arn string) awsclient.Address {
	_, rest, _ := strings.Cut(arn, ":resource/ecs/")
	resourceID, _, _ := strings.Cut(rest, ":")
	address, _ := addressIn(resourceID)
	return address
}

// losesAlarm reports whether the application may stop triggering a policy of the service, whoever declares that.
func (a *Autoscaling) losesAlarm(alarms sides) bool {
	for _, alarm := range alarms.before {
		for _, arn := range alarm.properties.Get("AlarmActions").Texts() {
			losesTrigger := func(covered interval) bool {
				wasTriggered, _ := part{physicalID: arn}.isTriggeredBy(alarms.before, covered)
				isTriggered, doubt := part{physicalID: arn}.isTriggeredBy(alarms.after, covered)
				return wasTriggered && (!isTriggered || doubt != "")
			}
			if addressOfPolicy(arn) == a.address && (losesTrigger(interval{above: true}) || losesTrigger(interval{below: true})) {
				return true
			}
		}
	}
	return false
}

func (f *Forecast) scalers() sides {
	return f.partsOf(template.PolicyType).with(f.partsOf(template.ScheduleType))
}

func (f *Forecast) addAutoscaling(a *Autoscaling) {
	scalers := a.own(f.scalers()).with(a.listedSchedules())
	alarms := f.partsOf(template.AlarmType)
	now := f.app.Snapshot.Now
	a.findWays(scalers, alarms, now)
	isRewired := a.move.Possible() || a.mayEdit("SuspendedState") || !slices.Equal(a.Before, a.After) || a.losesAlarm(alarms)
	if !isRewired && (a.Target == nil || !a.Target.Edit.Possible()) {
		return
	}
	var serviceErr, rangeErr error
	a.Running, serviceErr = f.app.Snapshot.Services.Get(a.address)
	a.Live, rangeErr = f.app.Snapshot.Ranges.Get(a.address)
	a.Unread = cmp.Or(serviceErr, rangeErr)
	if a.Running == nil && a.Unread == nil {
		return
	}
	a.Planned = a.Live
	if a.Target != nil && a.Target.Edit.Possible() {
		a.Planned = RangeOf(a.Target.After)
	}
	a.Declared = cmp.Or(RangeOf(a.oldTarget), a.Planned, a.Live)
	// Few deploys need these reads, which cost two calls for each service.
	if isRewired && a.Live != nil {
		policies, policyErr := f.app.Snapshot.Policies.Get(a.address)
		schedules, scheduleErr := f.app.Snapshot.Schedules.Get(a.address)
		a.Unread = cmp.Or(a.Unread, policyErr, scheduleErr)
		a.livePolicies = policies
		schedules = slices.DeleteFunc(slices.Clone(schedules), f.owners[a.address].mayList)
		scalers = scalers.with(undeclared(template.PolicyType, policies, scalers)).with(undeclared(template.ScheduleType, schedules, scalers))
		a.findWays(scalers, alarms.with(undeclaredAlarms(policies, alarms)), now)
	}
	f.Autoscaling = append(f.Autoscaling, a)
}

// own returns the service's among some policies and schedules.
func (a *Autoscaling) own(all sides) sides {
	isOthers := func(p part) bool { return p.address() != a.address }
	return sides{
		before: slices.DeleteFunc(slices.Clone(all.before), isOthers),
		after:  slices.DeleteFunc(slices.Clone(all.after), func(p part) bool { return isOthers(p) && !a.isFollowedBy(p) }),
	}
}

// isFollowedBy reports whether a planned policy or schedule is for the service that will do the work, wherever that is.
func (a *Autoscaling) isFollowedBy(p part) bool {
	id := p.resourceID()
	if a.Target != nil && tree.Equal(id, a.Target.resourceID()) {
		return true
	}
	if a.Service == nil {
		return false
	}
	if template.Known(id) {
		return p.address().Name != "" && p.address() == a.Service.Planned.Address
	}
	return comesFrom(id, a.Service)
}

// newTarget returns the properties of the target after the deploy, or nil if the application does not have it.
func (a *Autoscaling) newTarget() *tree.Node {
	if a.Target == nil {
		return a.oldTarget
	}
	return a.Target.After
}

// mayEdit reports whether a property of the target may change. Two unknown values look alike even
// where a change set gives a new NoEcho value.
func (a *Autoscaling) mayEdit(property string) bool {
	if a.Target == nil {
		return false
	}
	edit := template.Compare(template.At(a.oldTarget, property), template.At(a.Target.After, property))
	return edit.Or(a.Target.Properties[property]).Possible()
}

// listedSchedules returns those that the target's resource lists.
func (a *Autoscaling) listedSchedules() sides {
	edit := template.Difference{Certain: a.mayEdit("ScheduledActions")}
	list := func(target *tree.Node) []part {
		var parts []part
		for _, action := range itemsOf(template.At(target, "ScheduledActions")) {
			parts = append(parts, part{kind: template.TargetType, path: a.targetPath(), properties: action, edit: edit})
		}
		return parts
	}
	return sides{list(a.oldTarget), list(a.newTarget())}
}

func (a *Autoscaling) targetPath() string {
	if a.Target == nil {
		return a.Path
	}
	return a.Target.Path
}

// mayList reports whether a deployed target lists a live schedule in any branch. The gate may not be shown which was taken.
func (o Owner) mayList(schedule *tree.Node) bool {
	name := schedule.Get("ScheduledActionName").Text()
	return o.resource != nil && o.resource.Properties.Contains(func(n *tree.Node) bool { return n.Get("ScheduledActionName").Text() == name })
}

// undeclared returns the live policies or schedules that the deployed templates do not account for.
func undeclared(kind string, live []*tree.Node, declared sides) sides {
	var found sides
	for _, properties := range live {
		p := part{kind: kind, physicalID: properties.Get("PolicyARN").Text(), properties: properties}
		mayBeIt := func(other part) bool {
			return other.isSchedule() == p.isSchedule() && !template.Compare(other.name(), p.name()).Certain
		}
		if slices.ContainsFunc(declared.before, mayBeIt) {
			continue
		}
		found.before = append(found.before, p)
		if !slices.ContainsFunc(declared.after, p.sharesName) {
			found.after = append(found.after, p)
		}
	}
	return found
}

// undeclaredAlarms returns the alarms of live policies that the deployed templates do not declare.
func undeclaredAlarms(policies []*tree.Node, declared sides) sides {
	var found []part
	for _, policy := range policies {
		for _, alarm := range policy.Get("Alarms").Items() {
			isIt := func(p part) bool { return p.physicalID == alarm.Get("AlarmName").Text() }
			if !slices.ContainsFunc(declared.before, isIt) {
				found = append(found, part{properties: tree.Pair("AlarmActions", policy.Get("PolicyARN"))})
			}
		}
	}
	return sides{found, found}
}

func (p part) isSchedule() bool { return p.kind != template.PolicyType }

// name is what Application Auto Scaling knows a policy or a schedule by, within its target.
func (p part) name() *tree.Node {
	if p.isSchedule() {
		return template.At(p.properties, "ScheduledActionName")
	}
	return template.At(p.properties, "PolicyName")
}

func (p part) sharesName(other part) bool {
	return p.isSchedule() == other.isSchedule() && p.name() != nil && tree.Equal(p.name(), other.name())
}

func (p part) resourceID() *tree.Node {
	if targetID := template.At(p.properties, "ScalingTargetId"); targetID != nil {
		return template.Split(targetID, "|")[0]
	}
	return template.At(p.properties, "ResourceId")
}

// address is zero unless the part is known to be for a service.
func (p part) address() awsclient.Address {
	address, _ := addressIn(p.resourceID().Text())
	return address
}

func isTrue(value *tree.Node) bool { return strings.EqualFold(value.Text(), "true") }
