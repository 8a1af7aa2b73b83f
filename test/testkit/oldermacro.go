package testkit

import (
	"context"

	"github.com/headcount/headcount/pkg/wire"
)

// OlderMacro wires by the attribute where nothing is stated, as the macro once did.
type OlderMacro struct{}

// Invoke implements lambda.Handler.
func (OlderMacro) Invoke(ctx context.Context, request []byte) ([]byte, error) {
	stated := Value(string(request)).WithAt([]string{"fragment", "Metadata", "Headcount", "Wiring"}, Value("Attribute"))
	return wire.Macro{}.Invoke(ctx, stated.JSON())
}
