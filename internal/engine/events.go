package engine

import (
	"bytes"
	"encoding/json"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"
)

// Events is what a plan or an apply printed under -json.
type Events struct {
	// Actions has create, update, replace or delete under the address of each resource that changes.
	Actions          map[string]string
	Warnings, Errors []tfjson.Diagnostic
}

// ReadEvents passes over any line that is no event, such as a wrapper script's.
func ReadEvents(output []byte) Events {
	events := Events{Actions: map[string]string{}}
	for line := range bytes.Lines(output) {
		var event struct {
			Type       string
			Diagnostic tfjson.Diagnostic
			Change     struct {
				Action   string
				Resource struct{ Addr string }
			}
		}
		switch {
		case json.Unmarshal(line, &event) != nil:
		case event.Type == "planned_change" && slices.Contains([]string{"create", "update", "replace", "delete"}, event.Change.Action):
			events.Actions[event.Change.Resource.Addr] = event.Change.Action
		case event.Diagnostic.Severity == tfjson.DiagnosticSeverityWarning:
			events.Warnings = append(events.Warnings, event.Diagnostic)
		case event.Diagnostic.Severity == tfjson.DiagnosticSeverityError:
			events.Errors = append(events.Errors, event.Diagnostic)
		}
	}
	return events
}
