package snapshot

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/headcount/headcount/pkg/schema"
)

// Provider is Headcount's own stack in a region.
type Provider struct {
	Installed bool
	Token     string // the ServiceToken that it exports
	Stack     string
	Version   string   // "" unless it was deployed from a release that has the output
	Clusters  []string // the patterns of the clusters that it may read; nil for all
	ReadOnly  bool
	Revision  int // 0 for one from before it had that output
}

// ProviderRevision is the Revision output of template.yaml. Raise both when the provider or its macro comes to decide otherwise.
const ProviderRevision = 1

// CheckRevision returns an error if the provider is older than the code that forecasts it.
func (p Provider) CheckRevision() error {
	if p.Stack == "" || p.Revision >= ProviderRevision {
		return nil
	}
	return fmt.Errorf("the provider is from an older release; upgrade its stack, %s", p.Stack)
}

// Allows reports whether the provider may read the services of a cluster.
func (p Provider) Allows(cluster string) bool {
	return p.Clusters == nil || slices.ContainsFunc(p.Clusters, func(pattern string) bool {
		matches, _ := path.Match(pattern, cluster)
		return matches
	})
}

// Provider reads the region's provider. With an error, it holds what could be read.
func (r *Reader) Provider(ctx context.Context) (Provider, error) {
	return r.provider.get(ctx, r.readProvider)
}

func (r *Reader) readProvider(ctx context.Context) (Provider, error) {
	exports, err := r.exports.get(ctx, r.aws.Exports)
	if err != nil {
		return Provider{}, err
	}
	export, found := exports[schema.ServiceTokenExport]
	provider := Provider{Installed: found, Token: export.Value}
	if export.StackID == "" {
		return provider, nil
	}
	stack, err := r.aws.Stack(ctx, export.StackID)
	if err != nil {
		return provider, err
	}
	provider.Stack = stack.Name
	provider.Version = stack.Outputs["Version"]
	provider.Revision, _ = strconv.Atoi(stack.Outputs["Revision"]) // an older one has none
	provider.ReadOnly = stack.Parameters["ReadOnly"] == "true"
	if clusters, isSet := stack.Parameters["Clusters"]; isSet {
		provider.Clusters = strings.Split(strings.ReplaceAll(clusters, " ", ""), ",")
	}
	return provider, nil
}

// GateMode returns the Mode of the region's gate, or "" if it has none.
func (r *Reader) GateMode(ctx context.Context) (string, error) {
	exports, err := r.exports.get(ctx, r.aws.Exports)
	return exports["headcount-GateMode"].Value, err
}
