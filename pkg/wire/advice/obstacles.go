package advice

import (
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// Obstacle is why wire and the macro leave a service alone.
type Obstacle string

// The obstacles.
const (
	OptedOut      Obstacle = "its Wiring is None"
	BlueGreenHook Obstacle = "the template has the CodeDeploy blue/green hook, which allows no other change beside a deployment"
	Generated     Obstacle = "its Properties are not written out as a mapping, so they cannot be copied"
	Daemon        Obstacle = "it is, or may be, a DAEMON service, which takes no count"
	Controlled    Obstacle = "CODE_DEPLOY or EXTERNAL controls it, or may, and a count update can fail there"
	NoTarget      Obstacle = "no scalable target in the template points at it"
)

// Yields reports whether the service is wired all the same once its author picks it out.
func (o Obstacle) Yields() bool { return o == Controlled || o == NoTarget }

// WithRemedy adds the way past the obstacle, if there is one.
func (o Obstacle) WithRemedy() string {
	if o.Yields() {
		return string(o) + "; to wire it anyway, give it Metadata.Headcount"
	}
	return string(o)
}

// LeftAlone returns why the service is not wired with the settings that it has, or "".
func (s Service) LeftAlone() Obstacle {
	chosen := s.settings().Get("Wiring")
	if chosen == nil && !s.IsPicked {
		chosen = s.Written.Root.Get("Metadata", "Headcount", "Wiring")
	}
	if chosen.Text() == "None" {
		return OptedOut
	}
	return s.Obstacle()
}

// Obstacle is LeftAlone for a service that has not opted out.
func (s Service) Obstacle() Obstacle {
	isAskedFor := s.IsPicked || s.settings() != nil || s.Properties.Get("InitialDesiredCount") != nil
	function, _ := s.Properties.Call()
	isPlain := s.Properties.Kind() == tree.Map || s.Properties.Kind() == tree.Null
	switch {
	case HasBlueGreenHook(s.Written):
		return BlueGreenHook
	case !isPlain || function != "" || s.Properties.Get("Fn::Transform") != nil:
		return Generated
	case s.Written.MayBe("DAEMON", s.Properties, "SchedulingStrategy"):
		return Daemon
	case s.controllerMayObject() && !isAskedFor:
		return Controlled
	case !s.HasTarget && !isAskedFor:
		return NoTarget
	}
	return ""
}

// controllerMayObject reports whether wiring could fail a deploy. CloudFormation's update of a count can
// fail under CodeDeploy, but a handoff for a service with no count takes no such update.
func (s Service) controllerMayObject() bool {
	mayBe := func(controller string) bool {
		return s.Written.MayBe(controller, s.Properties, "DeploymentController", "Type")
	}
	getsAttribute := s.MayStartAtZero() || s.Written.Root.Get("Metadata", "Headcount", "Wiring").Text() == "Attribute"
	editsCount := getsAttribute || s.Properties.Get("DesiredCount") != nil
	return mayBe("EXTERNAL") || (mayBe("CODE_DEPLOY") && editsCount)
}

// HasBlueGreenHook reports whether CloudFormation releases the template's services through CodeDeploy.
func HasBlueGreenHook(t *template.Template) bool {
	isHook := func(n *tree.Node) bool { return n.Text() == "AWS::CodeDeploy::BlueGreen" }
	return slices.Contains(t.Transforms(), "AWS::CodeDeployBlueGreen") || t.Root.Get("Hooks").Contains(isHook)
}

// Refusal is an error that keeps its remedy apart.
type Refusal struct {
	Cause  error
	Remedy string
}

func (r Refusal) Error() string { return r.Cause.Error() + "; " + r.Remedy }

func (r Refusal) Unwrap() error { return r.Cause }
