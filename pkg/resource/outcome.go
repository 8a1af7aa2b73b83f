package resource

import (
	"log/slog"

	"github.com/aws/aws-lambda-go/cfn"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/count"
)

// outcome is a decision or a failure, with what was learned on the way.
type outcome struct {
	count.Decision
	hasNoCount bool // a handoff could not read its service, and Count stands for nothing
	seen       evidence
	err        error
	guard      *guard // to run once the answer is in
	wait       *wait  // to end before the answer is given
}

// evidence is what the log says beside a decision. It holds none of the service's properties,
// which may be NoEcho values.
type evidence struct {
	StackStatus   string
	RootStack     string
	ServiceStatus string
	ServiceARN    string
	Service       awsclient.Address

	LiveCount        *int
	TemplateCount    *int
	Predecessor      string
	PredecessorCount *int
	PassedOver       string // a larger service, which the search found less alike
	PassedOverCount  int
}

func newOutcome(stack awsclient.Stack, own awsclient.Resource) outcome {
	return outcome{seen: evidence{
		StackStatus:   stack.Status,
		RootStack:     stack.RootID,
		ServiceStatus: own.Status,
		ServiceARN:    own.PhysicalID,
		Service:       awsclient.AddressOf(own.PhysicalID),
	}}
}

// noteCounts records the counts that a decision rests on. outgoing is the service that the facts take over from, if any.
func (e *evidence) noteCounts(settings count.Settings, facts count.Facts, outgoing *awsclient.Service) {
	e.LiveCount = facts.Live
	e.TemplateCount = new(settings.TemplateCount())
	e.PredecessorCount = facts.Outgoing()
	if e.PredecessorCount != nil {
		e.Predecessor = outgoing.Name
	}
}

func (e *evidence) notePassedOver(larger *awsclient.Service) {
	if larger != nil {
		e.PassedOver = larger.Name
		e.PassedOverCount = larger.Desired
	}
}

func (o outcome) failed(err error) outcome {
	o.err = err
	return o
}

func (o outcome) decided(d count.Decision) outcome {
	o.Decision = d
	return o
}

// logDecision leaves out the response URL, which is a credential.
func logDecision(r *request, result outcome, answer response) {
	log := r.log.With("type", r.ResourceType, "request", r.RequestType, "status", answer.Status)
	if r.RequestType == cfn.RequestDelete {
		log.Info("decision")
		return
	}
	log = result.seen.addTo(log)
	if result.err != nil {
		log.Error("decision", "reason", answer.Reason)
		return
	}
	log = log.With("action", result.Action, "reason", result.Reason)
	if !result.hasNoCount {
		log = log.With("desiredCount", result.Count)
	}
	startsBelowPredecessor := result.seen.PredecessorCount != nil && result.Count < *result.seen.PredecessorCount
	if startsBelowPredecessor || result.Count < result.seen.PassedOverCount {
		log.Warn("decision")
		return
	}
	log.Info("decision")
}

func (e evidence) addTo(log *slog.Logger) *slog.Logger {
	log = log.With("stackStatus", e.StackStatus, "serviceStatus", e.ServiceStatus, "serviceArn", e.ServiceARN)
	log = aboutService(log, e.Service)
	if e.LiveCount != nil {
		log = log.With("liveCount", *e.LiveCount)
	}
	if e.TemplateCount != nil {
		log = log.With("templateCount", *e.TemplateCount)
	}
	if e.PredecessorCount != nil {
		log = log.With("predecessor", e.Predecessor, "predecessorCount", *e.PredecessorCount)
	}
	if e.PassedOver != "" {
		log = log.With("passedOver", e.PassedOver, "passedOverCount", e.PassedOverCount)
	}
	return log
}

func aboutService(log *slog.Logger, address awsclient.Address) *slog.Logger {
	return log.With("cluster", address.Cluster, "service", address.Name)
}
