package overlay

import (
	"os"
	"path/filepath"
	"testing"

	"google.golang.org/protobuf/types/known/emptypb"

	"steady.local/steady/internal/engine/tfmodule"
	"steady.local/steady/internal/provider/catalog/release"
	"steady.local/steady/internal/testing/enginetest"
)

func TestTheModelledReleaseIsServedInFull(t *testing.T) {
	incumbent := Incumbent{Locked: tfmodule.Locked{Address: "h/hashicorp/google", Version: modelled}, Folder: filepath.Dir(enginetest.Google(t).Binary)}
	t.Setenv("TF_LOG_SDK", "off")
	client, err := newClient(incumbent, os.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer client.Kill()
	connection, err := start(client)
	if err != nil {
		t.Fatal(err)
	}
	reply := func(method string) message {
		response := &emptypb.Empty{}
		if err := connection.Invoke(t.Context(), service+method, &emptypb.Empty{}, response); err != nil {
			t.Fatal(err)
		}
		return message(response.ProtoReflect().GetUnknown())
	}
	installed, known := readSchema(reply("GetSchema")), readIdentities(reply("GetResourceIdentitySchemas"))
	for _, each := range release.Types() {
		s, err := newStandIn(each, incumbent, installed.Types[each.Name], known[each.Name])
		if err != nil || s.hasExtras() || s.sharesIdentity != each.Identity || installed.Types[each.Name].Version != each.Version {
			t.Errorf("%s: %v, %+v, %+v", each.Name, err, s, s.bridge)
		}
	}
}
