package guard

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/vmihailenco/msgpack/v5"

	"steady.local/steady/internal/overlay"
)

type object = map[string]any

func packed(o object) *tfprotov5.DynamicValue {
	raw, _ := msgpack.Marshal(o)
	return &tfprotov5.DynamicValue{MsgPack: raw}
}

// forgetful finds nothing.
type forgetful struct{ overlay.Provider }

func (forgetful) ConfigureProvider(context.Context, *tfprotov5.ConfigureProviderRequest) (*tfprotov5.ConfigureProviderResponse, error) {
	return &tfprotov5.ConfigureProviderResponse{}, nil
}

func (forgetful) ReadResource(context.Context, *tfprotov5.ReadResourceRequest) (*tfprotov5.ReadResourceResponse, error) {
	return &tfprotov5.ReadResourceResponse{NewState: packed(nil)}, nil
}

// network answers in process. Only the host "emulator" is one, and it has held only "app".
type network struct{ asked []string }

func (n *network) RoundTrip(r *http.Request) (*http.Response, error) {
	n.asked = append(n.asked, r.URL.Host)
	response := &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: http.NoBody}
	if r.URL.Host == "emulator" {
		response.Header.Set("Steady-Emulator", "1")
	}
	if slices.Contains(r.URL.Query()["identity"], "*/app") {
		response.Body = io.NopCloser(strings.NewReader(`{"held": true}`))
	}
	return response, nil
}

func TestOnlyAnEmulatorThatNeverHeldAResourceIsDoubted(t *testing.T) {
	t.Cleanup(func() { client.Transport = nil })
	const emulator = "http://emulator/v1/"
	for _, c := range []struct {
		argument, variable string
		state              object
		asked              []string
		kept               bool
	}{
		{"", emulator, object{"name": "real", "size": 1}, []string{"emulator"}, true},
		{emulator, "", object{"name": "real", "bucket": "app"}, []string{"emulator"}, true},
		{"", emulator, object{"name": "projects/p/services/app"}, []string{"emulator"}, false},
		{"", emulator, object{"id": "topics/app/roles/viewer/allUsers", "role": "roles/viewer"}, []string{"emulator"}, false},
		{"", "http://another-fake/", object{"name": "real"}, []string{"another-fake"}, false},
		{"https://private.example/", emulator, object{"name": "real"}, nil, false},
		{"http://storage.googleapis.com/", "", object{"name": "real"}, nil, false},
		{"", "", object{"name": "real"}, nil, false},
	} {
		n := &network{}
		client.Transport = n
		g := New(forgetful{}, []string{"GOOGLE_STORAGE_CUSTOM_ENDPOINT=" + c.variable})
		_, _ = g.ConfigureProvider(t.Context(), &tfprotov5.ConfigureProviderRequest{Config: packed(object{"storage_custom_endpoint": c.argument})})
		response, err := g.ReadResource(t.Context(), &tfprotov5.ReadResourceRequest{CurrentState: packed(c.state)})
		if err != nil || isNull(response.NewState) == c.kept || (len(response.Diagnostics) > 0) != c.kept || !slices.Equal(n.asked, c.asked) {
			t.Errorf("%+v: asked %v, and got %+v, %v", c, n.asked, response, err)
		}
	}
}
