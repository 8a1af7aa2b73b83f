package advice

import "strings"

// WireNested is Wire for a service in the nested stack at a path, which its parent's Transform does not reach.
func (s Service) WireNested(stack string, more Edit) string {
	if s.NeedsProtect() || s.Written.UsesMacro() || s.isMadeByLoop() {
		return s.Wire(more)
	}
	addMacro := "add Transform: Headcount to the template of nested stack " + stack + ", or run headcount wire -w on that file"
	entries := s.EntriesToWire(more)
	if entries == nil {
		return addMacro
	}
	return "set " + strings.Join(entries, ", ") + " in the service's Metadata.Headcount, and " + addMacro
}
