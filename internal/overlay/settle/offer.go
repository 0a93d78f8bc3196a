package settle

import (
	"encoding/json"

	"steady.local/steady/internal/adapter/terraform/handover"
)

// This file is the provider's side of `steady accept`. During that command's plan, the layer leaves
// every plan as it is, and offers each resource the record that accepts it.

// The hand-over's tasks, without --undo and with it.
const (
	AcceptTask = "accept"
	UndoTask   = "accept --undo"
)

// offer has a JSON string as its report, which says why if there is nothing to store.
func (c Change) offer(task string, own []byte) handover.Offer {
	refuse := func(reason string) handover.Offer {
		report, _ := json.Marshal(reason) // Every string has a JSON form.
		return handover.Offer{Report: report}
	}
	next, found := c.Record.WithoutAccepted()
	var err error
	switch {
	case task == UndoTask && !found:
		return refuse("nothing has been accepted for it")
	case task == UndoTask:
	case len(c.changes()) == 0:
		return refuse("the plan has no change for it")
	default:
		if next, err = c.Accept(); err != nil {
			return refuse(err.Error())
		}
	}
	return handover.Offer{Private: map[string]json.RawMessage{memberName: next.encoded(own)}}
}
