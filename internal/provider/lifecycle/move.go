package lifecycle

import (
	"errors"
	"fmt"

	"steady.local/steady/internal/core/plan"
	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/provider/catalog"
)

var errUnread = errors.New("the resource has moved from another type, and its state is incomplete until it is read; plan without -refresh=false")

// Move turns a resource into one of another type that describes the same thing in the cloud. Engines ask
// for that before they configure the provider, so the state holds little until the next refresh.
func Move(from, to *catalog.Type, source Instance) (Instance, Diagnostics) {
	if to.Predecessor == nil || to.Predecessor.Name != from.Name {
		return Instance{}, failure("Cannot move the resource", fmt.Errorf("a %s cannot become a %s; remove it from state and import it instead", from.Name, to.Name))
	}
	moved := source
	state := to.Predecessor.State(source.State).Set(value.Null, "id")
	moved.State, moved.Private.Unread = locate(to, state).complete(state), to.Grant == ""
	if record, translate := source.Private.Record, to.Predecessor.Record; record != nil && translate != nil {
		moved.Private.Record = &plan.Record{Owned: translate(record.Owned), Filled: translate(record.Filled), Unattributed: translate(record.Unattributed)}
	}
	return moved, nil
}
