package cdkout

// Output is an output that a deploy of the app adds or changes, before the stacks that read it are deployed.
type Output struct {
	Stack, Region string
	Name          string
	Export        string // or ""
	Value         string
	IsKnown       bool
}

// Outputs is what passes between the plans of an app's stacks.
type Outputs struct {
	Given   []Output // by the stacks that this one depends on
	Changed []Output // this one's own, which its plan fills in
}
