package observe

import (
	"errors"
	"fmt"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/ecsconfig"
)

// These are the reasons, other than a bad property or a failed call, for which a request fails.

func daemonError(name string) error {
	return fmt.Errorf("%s is a DAEMON service, which runs one task on each instance and takes no count; remove this resource", name)
}

func notAServiceError(logicalID, kind string) error {
	if kind == "" {
		return fmt.Errorf("ServiceLogicalId is %s, but this stack's template has no such resource; "+
			"correct it, or put this resource in the service's own stack", logicalID)
	}
	return fmt.Errorf("ServiceLogicalId is %s, which is an %s; name an %s", logicalID, kind, template.ServiceType)
}

func noClusterError(name string) error {
	return fmt.Errorf("cannot find service %s: its ARN names no cluster, and it is not in the default one; "+
		"give the resource the service's Cluster", name)
}

func lostPredecessorError(name string) error {
	return fmt.Errorf("cannot find %s, the service to take over from: its ARN names no cluster, nor do the stack's events, "+
		"and it is not active in this one; change the cluster in a deploy of its own, or take it out of PreviousLogicalIds", name)
}

// ErrHiddenSign is the error of a search on a template with values that are not known. The Lambda never meets one.
var ErrHiddenSign = errors.New("which service it takes over from depends on a value that is not known")

func searchError(err error) error {
	return fmt.Errorf("the search for the service's predecessor, which PreviousLogicalIds: [] turns off, did not finish: %w", err)
}

func foreignServiceError(arn string) error {
	return fmt.Errorf("service %s is not a resource of this stack, and a handoff writes to no other; "+
		"set ServiceArn to a Ref of the service, and put this resource in the service's own stack", ecsconfig.Name(arn))
}

// DeletedError is the failure of a handoff whose new service is gone.
func DeletedError(address awsclient.Address) error {
	return fmt.Errorf("service %s was deleted during the deploy; find out by whom, and deploy again", address.Name)
}
