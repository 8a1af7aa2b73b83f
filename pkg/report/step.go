package report

// Step is an edit of the templates that a finding's remedy asks for.
type Step struct {
	Action   Action
	Resource string // its path from the root stack
	Property string // as DeploymentConfiguration.MaximumPercent; "" for the whole resource
	Value    string // YAML
}

// Action is what a Step does.
type Action int

// The actions.
const (
	Set       Action = iota // give the property the value, or with none, remove it
	Change                  // give the property any other value
	Restore                 // put it back as it is deployed, or with no resource, all that the deploy removes
	Configure               // add the value to the service's Metadata.Headcount
	Wire                    // have wire, the macro or Headcount.protect act on the service
	Attach                  // give the service a scalable target that refers to it
	Alone                   // deploy the steps so far before the rest of the change
	Accept                  // accept the finding whose code is the value; it is the alternative to the other steps
)
