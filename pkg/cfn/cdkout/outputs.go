package cdkout

// Output is an output that a deploy of the app adds or changes, before the stacks that read it are deployed.
type Output struct {
	Stack, Region string
	Name          string
	Export        string // or ""
	Value         string
	IsKnown       bool
}

// Import is one stack's use of an export.
type Import struct{ Stack, Region, Export string }

// Outputs is what passes between the plans of an app's stacks.
type Outputs struct {
	Given   []Output // by the stacks that this one depends on
	Changed []Output // this one's own, which its plan fills in

	DroppedEarlier []Import // by the stacks that this one depends on
	Dropped        []Import // by this one, which its plan fills in
}
