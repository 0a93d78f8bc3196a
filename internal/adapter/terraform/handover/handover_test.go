package handover

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/vmihailenco/msgpack/v5"
)

func stateOf(id, version string) *tfprotov5.DynamicValue {
	encoded, _ := msgpack.Marshal(struct {
		ID      string `msgpack:"id"`
		Version string `msgpack:"version"`
	}{id, version})
	return &tfprotov5.DynamicValue{MsgPack: encoded}
}

func TestOnlyAnApprovedOfferOnAnUnchangedStateIsStored(t *testing.T) {
	const private = `{"old":1,"theirs":{"a":2}}`
	offer := Offer{Private: map[string]json.RawMessage{"ours": []byte("3"), "old": []byte("null")}}
	for name, c := range map[string]struct {
		approved, gone     bool
		storedAt, wantedAt string
		want               string
	}{
		"approved":                 {true, false, "stored", "refreshed", `{"ours":3,"theirs":{"a":2}}`},
		"not approved":             {false, false, "stored", "stored", private},
		"gone from the cloud":      {true, true, "stored", "stored", private},
		"changed between the runs": {true, false, "newer", "newer", private},
	} {
		session, key := Session{Folder: t.TempDir(), Task: "test"}, Key{"type", "it"}
		read := func(version string) *tfprotov5.ReadResourceResponse {
			request := &tfprotov5.ReadResourceRequest{TypeName: key.Type, CurrentState: stateOf(key.ID, version), Private: []byte(private)}
			response, err := session.ReadResource(t.Context(), request, func(context.Context, *tfprotov5.ReadResourceRequest) (*tfprotov5.ReadResourceResponse, error) {
				if session.Storing {
					t.Errorf("%s: the storing run asked the provider", name)
				}
				if c.gone {
					return &tfprotov5.ReadResourceResponse{NewState: &tfprotov5.DynamicValue{MsgPack: []byte{0xc0}}}, nil
				}
				return &tfprotov5.ReadResourceResponse{NewState: stateOf(key.ID, "refreshed"), Private: request.Private}, nil
			})
			if err != nil {
				t.Fatal(err)
			}
			return response
		}
		read("stored")
		leave := session.Offer
		if c.approved {
			leave = session.Approve
		}
		if err := leave(key, offer); err != nil {
			t.Fatal(err)
		}
		session.Storing = true
		got := read(c.storedAt)
		if string(got.Private) != c.want || string(got.NewState.MsgPack) != string(stateOf(key.ID, c.wantedAt).MsgPack) || session.WasStored(key) != (c.want != private) {
			t.Errorf("%s: %s with %q", name, got.Private, got.NewState.MsgPack)
		}
	}
}
