package engine

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
)

// Events is what a plan or an apply printed under -json.
type Events struct {
	// Actions has create, update, replace or delete under the address of each resource that changes.
	Actions map[string]string
	// Outputs has create, update or delete under the name of each output that changes.
	Outputs map[string]string
	// Refreshed has the resources that were read, by address.
	Refreshed map[string]Object
	// Arrivals are the addresses that the plan moves or imports a resource to, and Gone those that the refresh did not find.
	Arrivals, Gone   []string
	Warnings, Errors []tfjson.Diagnostic
}

// Object is a resource's type and its id, which is empty if it has none.
type Object struct{ Type, ID string }

type event struct {
	Type       string
	Diagnostic tfjson.Diagnostic
	Outputs    map[string]struct{ Action string }
	Change     struct {
		Action    string
		Resource  eventResource
		Previous  *eventResource `json:"previous_resource"`
		Importing *struct{}
	}
	Hook struct {
		Resource eventResource
		ID       string `json:"id_value"`
	}
}

type eventResource struct {
	Addr string
	Type string `json:"resource_type"`
}

// ReadEvents passes over any line that is no event, such as a wrapper script's.
func ReadEvents(output []byte) Events {
	events := Events{Actions: map[string]string{}, Outputs: map[string]string{}, Refreshed: map[string]Object{}}
	for line := range bytes.Lines(output) {
		var e event
		if json.Unmarshal(line, &e) == nil {
			events.add(e)
		}
	}
	return events
}

func (events *Events) add(e event) {
	changes := []string{"create", "update", "replace", "delete"}
	switch address := e.Change.Resource.Addr; {
	case e.Type == "planned_change":
		if slices.Contains(changes, e.Change.Action) {
			events.Actions[address] = e.Change.Action
		}
		if e.Change.Previous != nil || e.Change.Importing != nil {
			events.Arrivals = append(events.Arrivals, address)
		}
	case e.Type == "resource_drift" && e.Change.Action == "delete":
		events.Gone = append(events.Gone, address)
	case e.Type == "refresh_complete":
		events.Refreshed[e.Hook.Resource.Addr] = Object{e.Hook.Resource.Type, e.Hook.ID}
	case e.Diagnostic.Severity == tfjson.DiagnosticSeverityWarning:
		events.Warnings = append(events.Warnings, e.Diagnostic)
	case e.Diagnostic.Severity == tfjson.DiagnosticSeverityError:
		events.Errors = append(events.Errors, e.Diagnostic)
	}
	for name, output := range e.Outputs {
		if slices.Contains(changes, output.Action) {
			events.Outputs[name] = output.Action
		}
	}
}

// Cause names the first error of a command that failed. Its detail is left out, since that may quote a sensitive value.
func (events Events) Cause(failure Failure) string {
	if len(events.Errors) == 0 {
		return strings.Join(strings.Fields(failure.Error()), " ")
	}
	first := events.Errors[0]
	where := first.Address
	if at := first.Range; where == "" && at != nil {
		where = fmt.Sprintf("%s:%d", at.Filename, at.Start.Line)
	}
	return strings.TrimPrefix(where+": "+first.Summary, ": ")
}
