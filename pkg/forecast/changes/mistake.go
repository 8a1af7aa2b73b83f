package changes

// Mistake is an error in what a template says to Headcount. CloudFormation would deploy it all the same, so the gate must not let it pass.
type Mistake struct{ Err error }

func (m Mistake) Error() string { return m.Err.Error() }

func (m Mistake) Unwrap() error { return m.Err }
