package plan_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

// This file covers whether a service can still scale out.

const (
	policy = "Cpu = {Type: AWS::ApplicationAutoScaling::ScalingPolicy, Properties: {PolicyName: cpu, PolicyType: TargetTrackingScaling, ScalingTargetId: !Ref Scaling, " +
		"TargetTrackingScalingPolicyConfiguration: {TargetValue: 50, PredefinedMetricSpecification: {PredefinedMetricType: ECSServiceAverageCPUUtilization}}}}"
	night       = "{ScheduledActionName: night, ScalableTargetAction: {MinCapacity: 0, MaxCapacity: 0}}"
	morning     = "{ScheduledActionName: morning, ScalableTargetAction: {MinCapacity: 20, MaxCapacity: 100}}"
	nightAndDay = "Scaling.ScheduledActions = [" + night + ", " + morning + "]"
	nightOnly   = "Scaling.ScheduledActions = [" + night + "]"
	suspend     = "Scaling.SuspendedState.DynamicScalingOutSuspended = true"
	pause       = "Scaling.SuspendedState.ScheduledScalingSuspended = true"

	ended      = "EndTime: '2020-01-01T00:00:00Z'"
	endsLater  = "EndTime: '2099-01-01T00:00:00Z'"
	startsLate = "StartTime: '2099-01-01T00:00:00Z'"
)

var (
	stepUp   = testkit.Step{Above: 70, Adjustment: 1}
	stepDown = testkit.Step{Below: 20, Adjustment: -1}
)

func schedules(actions ...string) string {
	return "Scaling.ScheduledActions = [" + strings.Join(actions, ", ") + "]"
}

// having adds properties to a scheduled action.
func having(action, properties string) string { return "{" + properties + ", " + action[1:] }

// ownResource declares a scheduled action outside its target.
func ownResource(id, action string) string {
	const definition = "%s = {Type: 'AwsCommunity::ApplicationAutoscaling::ScheduledAction', DependsOn: Scaling, Properties: %s}"
	return fmt.Sprintf(definition, id, having(action, "ResourceId: !Sub 'service/${Cluster}/${Web.Name}'"))
}

func TestLostScaleOut(t *testing.T) {
	const (
		quiet = "Web none 100>100"
		lost  = quiet + " scaling-lost"
	)
	scaled := recommended.With(policy).WithStep("Down", stepDown)
	byName := scaled.With("Web.ServiceName = web", "Cpu.ScalingTargetId =", "Cpu.ResourceId = service/prod/web", "Cpu/DependsOn = Scaling")
	renamed := scaled.Renamed("Cpu:", "Load:")
	scheduled := scaled.With(nightAndDay)
	const evening = "{ScheduledActionName: evening, ScalableTargetAction: {MinCapacity: 5, MaxCapacity: 5}}"
	floors := func(actions ...string) testkit.Template {
		return scaled.With(regexp.MustCompile(`, MaxCapacity: \d+`).ReplaceAllString(schedules(actions...), ""))
	}
	exact := scaled.With("Down.StepScalingPolicyConfiguration = {AdjustmentType: ExactCapacity, StepAdjustments: [{ScalingAdjustment: 1, MetricIntervalUpperBound: 0}]}")
	runAll(t, map[string]scenario{
		"the last policy goes":           {before: scaled, after: scaled.With("Cpu ="), want: lost, words: "as Cpu did", remedied: scaled},
		"one that scales in":             {before: scaled, after: scaled.With("Down =", "DownAlarm ="), want: quiet},
		"one of two":                     {before: scaled.WithStep("Up", stepUp), after: scaled.WithStep("Up", stepUp).With("Cpu ="), want: quiet},
		"it is retained":                 {before: scaled.With("Cpu/DeletionPolicy = Retain"), after: scaled.With("Cpu ="), want: quiet},
		"it only forecasts":              {before: scaled, after: scaled.With("Cpu.PolicyType = PredictiveScaling"), want: lost},
		"it stays behind":                {before: byName, after: byName.With(newName), want: "Web replace 100>100 scaling-lost", words: "still names web"},
		"it follows":                     {before: scaled, after: scaled.With(newName), want: "Web replace 100>100"},
		"a name that is made up":         {before: scaled, after: scaled.With("Web.LaunchType = EC2"), want: "Web replace 100>100"},
		"a new logical id":               {before: scaled, after: renamed, want: lost, words: "the cleanup of the old one deletes it"},
		"and a doubtful replacement":     {before: scaled, after: renamed.With("Web.LaunchType ="), want: "Web maybe-replace 100>100 scaling-lost"},
		"a namesake that scales in":      {before: scaled, after: scaled.With("Down.PolicyName = cpu"), want: lost, words: "is written over it"},
		"names that are swapped":         {before: scaled, after: scaled.With("Down.PolicyName = cpu", "Cpu.PolicyName = Down"), want: quiet + " will-fail? scaling-lost"},
		"with a new service":             {before: scaled, after: renamed.With(newName), want: "Web replace 100>100"},
		"scale-out is suspended":         {before: scaled, after: scaled.With(suspend), want: lost},
		"as it was":                      {before: scaled.With(suspend), after: scaled.With(suspend, "Scaling.MaxCapacity = 200"), want: quiet},
		"scale-in is":                    {before: scaled, after: scaled.With("Scaling.SuspendedState.DynamicScalingInSuspended = true"), want: quiet},
		"schedules are":                  {before: scheduled, after: scheduled.With(pause), want: lost},
		"and all of them go":             {before: scheduled, after: scaled.With(pause), want: quiet},
		"the morning goes":               {before: scheduled, after: scaled.With(nightOnly), want: lost, words: "none raises it to 100", remedied: scaled},
		"the night goes":                 {before: scheduled, after: scaled.With("Scaling.ScheduledActions = [" + morning + "]"), want: quiet},
		"a night that nothing ends":      {before: scaled, after: scaled.With(nightOnly), want: lost, words: "none raises it to 100"},
		"and one that a morning does":    {before: scaled, after: scheduled, want: quiet},
		"the morning goes, of three":     {before: scaled.With(schedules(night, evening, morning)), after: scaled.With(schedules(night, evening)), want: lost},
		"the same, of the minimum alone": {before: floors(night, evening, morning), after: floors(night, evening), want: lost, words: "MinCapacity to 5"},
		"the evening goes":               {before: scaled.With(schedules(night, evening, morning)), after: scheduled, want: quiet},
		"the morning's maximum is cut":   {before: scheduled, after: scheduled.Renamed("20, MaxCapacity: 100", "20, MaxCapacity: 30"), want: lost},
		"to above the count":             {before: scheduled, live: 25, after: scheduled.Renamed("20, MaxCapacity: 100", "20, MaxCapacity: 30"), want: "Web none 25>25"},
		"the maximum is the count":       {before: scaled, live: 20, after: scaled.With("Scaling.MaxCapacity = 20"), want: "Web none 20>20 scaling-lost", words: "cannot scale out"},
		"or leaves room":                 {before: scaled, live: 19, after: scaled.With("Scaling.MaxCapacity = 20"), want: "Web none 19>19"},
		"only a step for low load stays": {before: exact, after: exact.With("Cpu ="), want: lost, unmodelled: true},
		"the morning is adjusted":        {before: scheduled, after: scheduled.Renamed("MinCapacity: 20", "MinCapacity: 15"), want: quiet},
	})
}

func TestScaleOutThatMayBeLost(t *testing.T) {
	const quiet = "Web none 100>100"
	scaled := leftOut.With(policy, "/Parameters.Key = {Type: String, NoEcho: true, Default: a}", "/Conditions.On = !Equals [!Ref Key, a]")
	for words, hidden := range map[string]testkit.Template{
		"target Scaling may be removed": scaled.With("Scaling/Condition = On", "Cpu/Condition = On"),
		"the last policy":               scaled.With("Cpu/Condition = On"),
		"may no longer raise":           scaled.With("Scaling.ScheduledActions = [" + night + ", !If [On, " + morning + ", !Ref AWS::NoValue]]"),
	} {
		runAll(t, map[string]scenario{
			words:             {before: hidden, after: hidden.With("/Conditions.On = !Equals [!Ref Key, b]"), want: quiet + " scaling-lost", words: words},
			"unless it stays": {before: hidden, after: hidden, want: quiet},
		})
	}
	given := map[string]string{"Key": "b"}
	scheduled := scaled.With("Scaling.ScheduledActions = [" + night + ", !If [On, " + morning + ", !Ref AWS::NoValue]]")
	suspending := scaled.With("Scaling.SuspendedState.DynamicScalingOutSuspended = !If [On, false, true]")
	runAll(t, map[string]scenario{
		"a change set hides a schedule": {before: scheduled, after: scheduled, parameters: given, changeSet: true, want: quiet + " scaling-lost"},
		"or a suspension":               {before: suspending, after: suspending, parameters: given, changeSet: true, want: quiet + " scaling-lost"},
		"of a service that is gone":     {before: suspending, then: deletedByHand, after: suspending, parameters: given, changeSet: true, want: "Web none ?>? will-fail?"},
	})
}

func TestAlarms(t *testing.T) {
	const (
		quiet = "Web none 100>100"
		lost  = quiet + " scaling-lost"
	)
	stepping := recommended.WithStep("Up", stepUp).WithStep("Down", stepDown)
	twice := stepping.With("Spike = " + string(stepping.Get("UpAlarm").JSON()))
	hidden := stepping.With("/Parameters.Key = {Type: String, NoEcho: true, Default: a}", "/Conditions.On = !Equals [!Ref Key, a]")
	chosen := hidden.With("UpAlarm.AlarmActions = !If [On, [!Ref Up], []]")
	switched := hidden.With("UpAlarm.ActionsEnabled = !If [On, true, false]")
	other := map[string]string{"Key": "b"}
	const ofWeb = "[{Name: ClusterName, Value: prod}, {Name: ServiceName, Value: web}]"
	watching := stepping.With("Web.ServiceName = web", "UpAlarm.Dimensions = "+ofWeb)
	following := watching.Renamed("Value: web", "Value: !GetAtt Web.Name")
	tracking := recommended.With("Web.ServiceName = web", policy, "Cpu.TargetTrackingScalingPolicyConfiguration = {TargetValue: 50, CustomizedMetricSpecification: {Dimensions: "+ofWeb+"}}")
	runAll(t, map[string]scenario{
		"the alarm goes":             {before: stepping, after: stepping.With("UpAlarm ="), want: lost, words: "no alarm will trigger the policy Up"},
		"its actions are off":        {before: stepping, after: stepping.With("UpAlarm.ActionsEnabled = false"), want: lost},
		"it names the other policy":  {before: stepping, after: stepping.With("UpAlarm.AlarmActions = [!Ref Down]"), want: lost},
		"a new policy has none":      {before: recommended.With(policy), after: stepping.With("UpAlarm ="), want: lost},
		"it has a new logical id":    {before: stepping, after: stepping.Renamed("UpAlarm:", "High:"), want: quiet},
		"its policy has a new name":  {before: stepping, after: stepping.With("Up.PolicyName = more"), want: quiet},
		"it names the policy's Arn":  {before: stepping, after: stepping.With("UpAlarm.AlarmActions = [!GetAtt Up.Arn]"), want: quiet},
		"another alarm stays":        {before: twice, after: stepping, want: quiet},
		"another policy stays":       {before: stepping.With(policy), after: stepping.With(policy, "UpAlarm ="), want: quiet},
		"the one for low load goes":  {before: stepping, after: stepping.With("DownAlarm ="), want: quiet},
		"there never was one":        {before: stepping.With("UpAlarm ="), after: stepping.With("UpAlarm =", "Up ="), want: quiet},
		"the service is replaced":    {before: stepping, after: stepping.With(newName), want: "Web replace 100>100"},
		"and it watches the old one": {before: watching, after: watching.With(newName), want: "Web replace 100>100 scaling-lost", words: "UpAlarm still watches", remedied: following.With(newName)},
		"as a custom metric does":    {before: tracking, after: tracking.With(newName), want: "Web replace 100>100 scaling-lost", words: "Cpu still watches"},
		"it acts only without data":  {before: stepping, after: stepping.With("UpAlarm.AlarmActions =", "UpAlarm.InsufficientDataActions = [!Ref Up]"), want: lost},
		"its step adds 0.0":          {before: stepping, after: stepping.With("Up.StepScalingPolicyConfiguration.StepAdjustments = [{ScalingAdjustment: '0.0'}]"), want: lost},
		"its actions are hidden":     {before: chosen, after: chosen, parameters: other, changeSet: true, want: lost, words: "may be lost"},
		"and unchanged":              {before: chosen, after: chosen.With("Down.PolicyName = less"), want: quiet},
		"whether they are on":        {before: switched, after: switched, parameters: other, changeSet: true, want: lost, words: "may be lost"},
		"only a way down is added":   {before: recommended, after: recommended.WithStep("Down", stepDown), want: lost, words: "takes tasks away", remedied: stepping},
		"beside a morning":           {before: recommended, after: recommended.WithStep("Down", stepDown).With(nightAndDay), want: quiet},
	})
}

func TestDates(t *testing.T) {
	const (
		quiet = "Web none 100>100"
		lost  = quiet + " scaling-lost"
	)
	scaled := recommended.With(policy)
	daily := scaled.With(nightAndDay)
	with := func(actions ...string) testkit.Template { return scaled.With(schedules(actions...)) }
	once := func(action, day string) string { return having(action, "Schedule: 'at("+day+"T07:00:00)'") }
	sale := once("{ScheduledActionName: sale, ScalableTargetAction: {MaxCapacity: 500}}", "2098-11-27")
	runAll(t, map[string]scenario{
		"the morning has ended":     {before: daily, after: with(night, having(morning, ended)), want: lost, words: "morning will not run any more"},
		"it will end":               {before: daily, after: with(night, having(morning, endsLater)), want: lost},
		"it has yet to start":       {before: daily, after: with(night, having(morning, startsLate)), want: lost},
		"it ran once":               {before: daily, after: with(night, once(morning, "2020-01-01")), want: lost},
		"it runs once more":         {before: daily, after: with(night, once(morning, "2098-01-01")), want: lost},
		"its years are over":        {before: daily, after: with(night, having(morning, "Schedule: 'cron(0 7 * * ? 2019-2020)'")), want: lost},
		"they are not":              {before: daily, after: with(night, having(morning, "Schedule: 'cron(0 7 * * ? 2020/1)'")), want: quiet},
		"the night has ended":       {before: daily, after: with(having(night, ended), morning), want: quiet},
		"both have":                 {before: daily, after: with(having(night, ended), having(morning, ended)), want: quiet},
		"both start later":          {before: scaled, after: with(having(night, startsLate), having(morning, "StartTime: '2099-01-02T07:00:00Z'")), want: quiet},
		"one that has ended goes":   {before: with(night, having(morning, ended)), after: with(night), want: quiet},
		"a pause, and its end":      {before: scaled, after: with(once(night, "2098-01-01"), once(morning, "2098-01-03")), want: quiet},
		"in the wrong order":        {before: scaled, after: with(once(night, "2098-01-03"), once(morning, "2098-01-01")), want: lost},
		"by their time zones":       {before: scaled, after: with(having(once(night, "2098-01-01"), "Timezone: America/New_York"), once(morning, "2098-01-01")), want: lost},
		"which put them right":      {before: scaled, after: with(once(night, "2098-01-02"), having(having(morning, "Schedule: 'at(2098-01-01T23:30:00)'"), "Timezone: America/Los_Angeles")), want: quiet},
		"a sale is called off":      {before: with(night, morning, sale), after: daily, want: quiet},
		"no policy and no schedule": {before: recommended.With(nightAndDay), after: recommended, want: lost, words: "no schedule is left"},
	})
}

func TestStepsThatCannotAddTasks(t *testing.T) {
	const (
		quiet = "Web none 100>100"
		lost  = quiet + " scaling-lost"
		steps = "Up.StepScalingPolicyConfiguration.StepAdjustments = "
	)
	stepping := recommended.WithStep("Up", stepUp).WithStep("Down", stepDown)
	exactly := func(tasks int) testkit.Template {
		return stepping.WithStep("Up", testkit.Step{Type: "ExactCapacity", Above: 70, Adjustment: tasks})
	}
	inverted := stepping.With("UpAlarm.ComparisonOperator = LessThanOrEqualToThreshold")
	runAll(t, map[string]scenario{
		"the actions are swapped": {before: stepping, after: stepping.With("UpAlarm.AlarmActions = [!Ref Down]", "DownAlarm.AlarmActions = [!Ref Up]"), want: lost, words: "ComparisonOperator"},
		"the comparison turns":    {before: stepping, after: inverted, want: lost},
		"and so does the step":    {before: stepping, after: inverted.With(steps + "[{MetricIntervalUpperBound: 0, ScalingAdjustment: 1}]"), want: quiet},
		"or it acts when OK":      {before: stepping, after: inverted.With("UpAlarm.AlarmActions =", "UpAlarm.OKActions = [!Ref Up]"), want: quiet},
		"an exact count":          {before: stepping, live: 20, after: exactly(20), want: "Web none 20>20 scaling-lost", words: "sets the count to 20"},
		"above the live one":      {before: stepping, live: 20, after: exactly(21), want: "Web none 20>20"},
		"that it already set":     {before: exactly(100), after: exactly(100).With("Up.PolicyName = more"), want: quiet},
		"and that goes":           {before: exactly(100), after: exactly(100).With("Up =", "UpAlarm ="), want: lost},
	})
}

func TestARangeOfOneCount(t *testing.T) {
	scaled := recommended.With(policy)
	runAll(t, map[string]scenario{
		"below the old maximum": {before: scaled, live: 20, after: scaled.With("Scaling.MinCapacity = 30", "Scaling.MaxCapacity = 30"), want: "Web none 20>30 scaling-lost", words: "cannot scale out"},
		"at the old maximum":    {before: scaled, live: 20, after: scaled.With("Scaling.MinCapacity = 100"), want: "Web none 20>100"},
	})
}

func TestANightThatNoMorningEnds(t *testing.T) {
	const (
		quiet = "Web none 100>100"
		lost  = quiet + " scaling-lost"
		opens = "{ScheduledActionName: morning, ScalableTargetAction: {MaxCapacity: 100}}"
	)
	scaled := recommended.With(policy)
	daily := scaled.With(nightAndDay)
	onQueue := recommended.WithStep("Up", stepUp).With("UpAlarm.Namespace = AWS/SQS")
	onCPU := onQueue.With("UpAlarm.Namespace = AWS/ECS")
	namesake := strings.Replace(night, "night", "morning", 1)
	until := func(days, end string) testkit.Template {
		at := func(hour string) string {
			return "Schedule: 'cron(0 " + hour + " " + days + " *)', EndTime: '" + end + "'"
		}
		return scaled.With(schedules(having(night, at("20")), having(morning, at("7"))))
	}
	runAll(t, map[string]scenario{
		"it has the morning's name":       {before: daily, after: scaled.With(schedules(morning, namesake)), want: lost, words: "another of that name"},
		"and is written over":             {before: daily, after: scaled.With(schedules(namesake, morning)), want: quiet},
		"as a resource":                   {before: scaled.With(schedules(morning)), after: scaled.With(schedules(morning), ownResource("Night", namesake)), want: lost},
		"a resource comes after the list": {before: scaled, after: daily.With(ownResource("Late", namesake)), want: lost},
		"only the maximum rises":          {before: scaled, after: scaled.With(schedules(night, opens)), want: lost, words: "night takes tasks away"},
		"with an alarm on the CPU":        {before: onCPU, after: onCPU.With(schedules(night, opens)), want: lost},
		"or on a queue":                   {before: onQueue, after: onQueue.With(schedules(night, opens)), want: quiet},
		"or from one task":                {before: scaled, after: scaled.With(schedules(strings.ReplaceAll(night, "0", "1"), opens)), want: quiet},
		"both end at midnight":            {before: daily, after: until("* * ?", "2099-01-01T00:00:00Z"), want: lost},
		"or at noon":                      {before: daily, after: until("* * ?", "2099-01-01T12:00:00Z"), want: quiet},
		"of a Sunday":                     {before: daily, after: until("? * MON-FRI", "2099-01-04T12:00:00Z"), want: lost},
	})
}

func TestAScheduleThatWasAlreadySuspended(t *testing.T) {
	const quiet = "Web none 100>100"
	paused := recommended.With(policy, nightAndDay, pause)
	runAll(t, map[string]scenario{
		"loses its morning":  {before: paused, after: paused.With(nightOnly), want: quiet},
		"gains a night":      {before: recommended.With(pause), after: recommended.With(pause, nightOnly), want: quiet},
		"is resumed":         {before: paused, after: paused.With("Scaling.SuspendedState ="), want: quiet},
		"with only a night":  {before: paused.With(nightOnly), after: recommended.With(policy, nightOnly), want: quiet + " scaling-lost"},
		"a night is stopped": {before: recommended.With(nightOnly), after: recommended.With(nightOnly, pause), want: quiet},
	})
}

func TestANightThatIsBroughtForward(t *testing.T) {
	later := recommended.With(policy, schedules(having(night, startsLate)))
	scenario{before: later, after: later.With(nightOnly), want: "Web none 100>100 scaling-lost"}.run(t)
}

func TestAHiddenMorningThatGetsAnEnd(t *testing.T) {
	hidden := recommended.With(policy, "/Parameters.Key = {Type: String, NoEcho: true, Default: a}", "/Conditions.On = !Equals [!Ref Key, a]",
		schedules(night, "!If [On, "+morning+", !Ref AWS::NoValue]"))
	scenario{before: hidden, after: hidden.With(schedules(night, having(morning, endsLater))), want: "Web none 100>100 scaling-lost"}.run(t)
}

func TestSchedulesThatAreResources(t *testing.T) {
	const (
		quiet = "Web none 100>100"
		lost  = quiet + " scaling-lost"
	)
	scaled := recommended.With(policy)
	daily := scaled.With(ownResource("Night", night), ownResource("Morning", morning))
	named := daily.With("Web.ServiceName = web", "Morning.ResourceId = service/prod/web")
	atNight := func(a *testkit.Account) { check(a.SetRange(a.Get("Web"), 0, 0)) }
	runAll(t, map[string]scenario{
		"the morning goes":         {before: daily, after: daily.With("Morning ="), want: lost},
		"the night goes":           {before: daily, after: daily.With("Night ="), want: quiet},
		"both go by day":           {before: daily, after: scaled, want: quiet},
		"both go at night":         {before: daily, then: atNight, after: scaled, want: "Web none 0>0 scaling-lost", unmodelled: true},
		"one is in the target":     {before: daily.With("Night =", nightOnly), after: scaled.With(nightOnly), want: lost},
		"a new logical id":         {before: daily, after: daily.Renamed("Morning:", "Dawn:"), want: lost, words: "cleanup"},
		"they follow the service":  {before: daily, after: daily.With(newName), want: "Web replace 100>100"},
		"the morning stays behind": {before: named, after: named.With(newName), want: "Web replace 100>100 scaling-lost", words: "morning still names web"},
	})
}

// elsewhere deploys, in a stack of its own, the policies, alarms and schedules of a shop whose service is named web.
func elsewhere(whole testkit.Template) func(*testkit.Account) {
	outside := whole.With("Cluster =", "Task =", "Web =", "Scaling =").
		Renamed("!Ref Scaling", "service/prod/web").Renamed("${Cluster}/${Web.Name}", "prod/web").Renamed("DependsOn", "Metadata")
	return func(a *testkit.Account) { a.Try(sandbox.Deployment{Stack: "scaling", Template: outside}) }
}

func TestWhatIsSetUpOutsideTheStack(t *testing.T) {
	const (
		quiet = "Web none 100>100"
		lost  = quiet + " scaling-lost"
	)
	named := recommended.With("Web.ServiceName = web")
	tracking := elsewhere(shop.With(policy))
	stepping := named.WithStep("Up", stepUp)
	alarming := func(a *testkit.Account) {
		up, _ := a.Resource(testkit.Stack, "Up")
		elsewhere(shop.WithStep("Up", stepUp).With("Up =", "UpAlarm.AlarmActions = ["+up.PhysicalID+"]"))(a)
	}
	unreadable := func(a *testkit.Account) {
		a.Inject(func(call sandbox.Call) sandbox.Fault {
			if strings.HasSuffix(call.Action, "DescribeScalingPolicies") {
				return sandbox.Deny
			}
			return sandbox.NoFault
		})
	}
	runAll(t, map[string]scenario{
		"a policy stays":           {before: stepping, then: tracking, after: named, want: quiet},
		"it is suspended":          {before: named, then: tracking, after: named.With(suspend), want: lost},
		"there is none to suspend": {before: named, after: named.With(suspend), want: quiet},
		"it is left behind":        {before: named, then: tracking, after: named.With(newName), want: "Web replace 100>100 scaling-lost", words: "made outside", remedied: named.With(newName, policy)},
		"it has the metric":        {before: named, then: tracking, after: named.WithTracking(60), want: quiet + " will-fail"},
		"an alarm stays":           {before: stepping, then: alarming, after: stepping.With("UpAlarm ="), want: quiet},
		"its policy goes":          {before: stepping.With("UpAlarm ="), then: alarming, after: named, want: lost},
		"or gets a new ARN":        {before: stepping.With("UpAlarm ="), then: alarming, after: stepping.With("UpAlarm =", "Up.PolicyName = more"), want: lost},
		"a morning stays":          {before: named.With(nightAndDay), then: elsewhere(shop.With(ownResource("Dawn", morning)).Renamed("morning", "dawn")), after: named.With(nightOnly), want: quiet},
		"one that has ended":       {before: named, then: elsewhere(shop.With(ownResource("Morning", having(morning, ended)))), after: named.With(nightOnly), want: lost},
		"which a new service does without": {
			before: named.With(nightAndDay), then: elsewhere(shop.With(ownResource("Sale", having(morning, ended))).Renamed("morning", "sale")),
			after: named.With(nightAndDay, newName), want: "Web replace 100>100",
		},
		"it cannot be read": {before: stepping, then: unreadable, after: stepping.With(policy), want: quiet + " not-examined", words: "DescribeScalingPolicies"},
		"and need not be":   {before: stepping, then: unreadable, after: stepping.With(newImage, "Scaling.MaxCapacity = 200"), want: "Web update 100>100"},
	})
}

func TestAStackThatOnlyScalesAService(t *testing.T) {
	ownsService := func(a *testkit.Account) {
		_, err := a.CreateService("prod", "web", 80)
		check(err)
	}
	scaling := testkit.Template(otherStack).Renamed("Range:", "Scaling:").With(policy)
	runAll(t, map[string]scenario{
		"its last policy goes": {first: ownsService, before: scaling, after: scaling.With("Cpu ="), want: "scaling-lost"},
		"it gets a new name":   {first: ownsService, before: scaling, after: scaling.With("Cpu.PolicyName = load"), want: "will-fail"},
		"or another goal":      {first: ownsService, before: scaling, after: scaling.Renamed("TargetValue: 50", "TargetValue: 60")},
	})
}

func TestAStackThatOnlyHasTheAlarm(t *testing.T) {
	const owner = "owner"
	a := testkit.NewAccount(t, sandbox.Options{})
	a.Try(sandbox.Deployment{Stack: owner, Template: leftOut.WithStep("Up", stepUp).With("UpAlarm =")})
	up, _ := a.Resource(owner, "Up")
	alarming := testkit.Template("Resources: {High: {Type: AWS::CloudWatch::Alarm, Properties: {AlarmActions: ['" + up.PhysicalID + "']}}}").With(queue)
	a.Succeeds(alarming)
	for edit, want := range map[string]string{
		"High =": "scaling-lost", "High.ActionsEnabled = false": "scaling-lost", "High.Threshold = 80": "",
		"High.ComparisonOperator = LessThanThreshold": "scaling-lost", "High.ComparisonOperator = GreaterThanThreshold": "",
	} {
		if p := forecast(t, a, plan.Deploy{Template: alarming.With(edit)}); summary(p) != want {
			t.Errorf("%s: want %q, got %s", edit, want, messages(p))
		}
	}
}

func TestASecondPolicyForAMetric(t *testing.T) {
	const (
		quiet   = "Web none 100>100"
		refused = quiet + " will-fail"
	)
	scaled := recommended.With(policy)
	renamed := scaled.Renamed("Cpu:", "Load:").With("Load.PolicyName = load")
	both := scaled.Renamed("CPU", "Memory").WithTracking(60)
	runAll(t, map[string]scenario{
		"a new name":                {before: scaled, after: scaled.With("Cpu.PolicyName = load"), want: refused},
		"and a new logical id":      {before: scaled, after: renamed, want: refused, words: "keep Cpu under its logical id"},
		"beside the old one":        {before: scaled, after: scaled.WithTracking(60), want: refused},
		"by an edit of the metric":  {before: both, after: both.Renamed("Memory", "CPU"), want: refused},
		"for another metric":        {before: scaled, after: renamed.Renamed("CPU", "Memory"), want: quiet},
		"with a new service":        {before: scaled, after: renamed.With(newName), want: "Web replace 100>100"},
		"that may be new":           {before: scaled, after: renamed.With("Web.LaunchType ="), want: "Web maybe-replace 100>100 will-fail?"},
		"the old one changes first": {before: scaled, after: both, want: refused + "?"},
	})
	t.Run("in two deploys", func(t *testing.T) {
		without := recommended.With("/Metadata.HeadcountAccept.Web = [scaling-lost]")
		scenario{before: scaled, then: func(a *testkit.Account) { a.Succeeds(without) }, after: renamed, want: quiet}.run(t)
	})
}

func TestATargetThatWasDeregistered(t *testing.T) {
	deregistered := func(a *testkit.Account) { a.Deregister(a.Get("Web")) }
	registered := func(a *testkit.Account) {
		deregistered(a)
		check(a.SetRange(a.Get("Web"), 2, 100))
	}
	wider := leftOut.With("Scaling.MaxCapacity = 200")
	runAll(t, map[string]scenario{
		"cannot be updated":    {before: leftOut, then: deregistered, after: wider, want: "Web none 100>100 will-fail", words: "register-scalable-target"},
		"until it is put back": {before: leftOut, then: registered, after: wider, want: "Web none 100>100"},
	})
}

func TestPoliciesAreReadOnlyWhereScalingChanges(t *testing.T) {
	deployed := recommended.With(policy, nightAndDay).WithStep("Up", stepUp)
	a := testkit.NewAccount(t, sandbox.Options{}).Running(deployed, 100)
	for edit, want := range map[string]bool{newImage: false, "Scaling.MinCapacity = 3": false, "UpAlarm.Threshold = 60": false, "UpAlarm =": true, newName: true} {
		a.TakeCalls()
		forecast(t, a, plan.Deploy{Template: deployed.With(edit)})
		if got := slices.Contains(a.Actions(), "application-autoscaling:DescribeScalingPolicies"); got != want {
			t.Errorf("%s: read them: %v", edit, got)
		}
	}
}
