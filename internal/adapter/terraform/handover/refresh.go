package handover

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/vmihailenco/msgpack/v5"
)

// Reader is a provider's ReadResource.
type Reader func(context.Context, *tfprotov5.ReadResourceRequest) (*tfprotov5.ReadResourceResponse, error)

// KeyOf returns the key of a resource in that state. Its ID is empty if the state has none.
func KeyOf(typeName string, state *tfprotov5.DynamicValue) Key {
	var object struct {
		ID string `msgpack:"id"`
	}
	if state != nil {
		_ = msgpack.Unmarshal(state.MsgPack, &object) // A state that does not decode has no id.
	}
	return Key{typeName, object.ID}
}

// refresh is what the plan's own refresh made of a resource.
type refresh struct {
	State    *tfprotov5.DynamicValue
	Identity *tfprotov5.ResourceIdentityData
	Private  []byte
}

// ReadResource stands in front of a process's outermost provider, and outside a session only calls it.
//
// The storing run asks the cloud nothing. A resource with an approved offer gets the very state
// that the offer was made for. Any other stays as it is stored, even if it is gone from the cloud.
func (s Session) ReadResource(ctx context.Context, r *tfprotov5.ReadResourceRequest, read Reader) (*tfprotov5.ReadResourceResponse, error) {
	if s.Folder == "" || r.CurrentState == nil {
		return read(ctx, r)
	}
	// The refresh is filed under what it started from, so a state that changes between the runs finds none.
	from := Key{r.TypeName, fmt.Sprintf("%x", sha256.Sum256(slices.Concat(r.CurrentState.MsgPack, r.Private)))}
	if s.Storing {
		return s.store(from, r)
	}
	response, err := read(ctx, r)
	if err != nil {
		return response, err
	}
	return response, put(s, refreshed, from, refresh{response.NewState, response.NewIdentity, response.Private})
}

func (s Session) store(from Key, r *tfprotov5.ReadResourceRequest) (*tfprotov5.ReadResourceResponse, error) {
	unchanged := &tfprotov5.ReadResourceResponse{NewState: r.CurrentState, Private: r.Private, NewIdentity: r.CurrentIdentity}
	planned, err := get[refresh](s, refreshed, from)
	if planned == nil || err != nil {
		return unchanged, err
	}
	key := KeyOf(r.TypeName, planned.State)
	offer, err := get[Offer](s, approved, key)
	if offer == nil || key.ID == "" || err != nil {
		return unchanged, err
	}
	private, err := withMembers(planned.Private, offer.Private)
	if err != nil {
		return nil, fmt.Errorf("the resource's private state is no JSON object: %w", err)
	}
	return &tfprotov5.ReadResourceResponse{NewState: planned.State, Private: private, NewIdentity: planned.Identity}, put(s, stored, key, true)
}

func withMembers(private []byte, changes map[string]json.RawMessage) ([]byte, error) {
	members := map[string]json.RawMessage{}
	if len(private) > 0 && string(private) != "null" {
		if err := json.Unmarshal(private, &members); err != nil {
			return nil, err
		}
	}
	for name, member := range changes {
		if members[name] = member; string(member) == "null" {
			delete(members, name)
		}
	}
	return json.Marshal(members)
}
