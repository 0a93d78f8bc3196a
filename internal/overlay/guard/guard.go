// Package guard keeps the incumbent from taking an emulator's word that a real resource is gone.
// With real state, an emulator answers "not found" for everything, and state would lose it all.
// Steady's own client sees that in each reply. The incumbent's replies are hidden from the overlay,
// so this package asks the emulator.
package guard

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"steady.local/steady/internal/overlay"
)

type guard struct {
	overlay.Provider
	environment []string
	// hosts may be emulators.
	hosts atomic.Pointer[[]string]
}

// New wraps the incumbent, which runs in that environment.
func New(incumbent overlay.Provider, environment []string) overlay.Provider {
	g := &guard{Provider: incumbent, environment: environment}
	g.hosts.Store(new([]string))
	return g
}

// ConfigureProvider notes the custom endpoints that use plain HTTP. The emulator serves nothing
// else, and Google never does, so Google is not asked.
func (g *guard) ConfigureProvider(ctx context.Context, request *tfprotov5.ConfigureProviderRequest) (*tfprotov5.ConfigureProviderResponse, error) {
	settings := textsOf(request.Config)
	for _, variable := range g.environment {
		name, text, _ := strings.Cut(variable, "=")
		if name, isGoogles := strings.CutPrefix(strings.ToLower(name), "google_"); isGoogles {
			settings[name] = cmp.Or(settings[name], text)
		}
	}
	var hosts []string
	for name, text := range settings {
		endpoint, err := url.Parse(text)
		if err == nil && strings.HasSuffix(name, "_custom_endpoint") && endpoint.Scheme == "http" &&
			!strings.Contains(strings.ToLower(endpoint.Host), "googleapis.com") && !slices.Contains(hosts, endpoint.Host) {
			hosts = append(hosts, endpoint.Host)
		}
	}
	g.hosts.Store(&hosts)
	return g.Provider.ConfigureProvider(ctx, request)
}

func (g *guard) ReadResource(ctx context.Context, request *tfprotov5.ReadResourceRequest) (*tfprotov5.ReadResourceResponse, error) {
	response, err := g.Provider.ReadResource(ctx, request)
	if err == nil && isNull(response.NewState) {
		if refusal := g.check(ctx, request.TypeName, request.CurrentState); refusal != nil {
			return &tfprotov5.ReadResourceResponse{
				NewState: request.CurrentState, Private: request.Private, NewIdentity: request.CurrentIdentity, Diagnostics: refusal,
			}, nil
		}
	}
	return response, err
}

// ApplyResourceChange checks before a delete, which takes "not found" for success.
func (g *guard) ApplyResourceChange(ctx context.Context, request *tfprotov5.ApplyResourceChangeRequest) (*tfprotov5.ApplyResourceChangeResponse, error) {
	if isNull(request.PlannedState) {
		if refusal := g.check(ctx, request.TypeName, request.PriorState); refusal != nil {
			return &tfprotov5.ApplyResourceChangeResponse{
				NewState: request.PriorState, Private: request.PlannedPrivate, NewIdentity: request.PlannedIdentity, Diagnostics: refusal,
			}, nil
		}
	}
	return g.Provider.ApplyResourceChange(ctx, request)
}

// check returns an error if there is an emulator among the endpoints, and none has held the resource.
func (g *guard) check(ctx context.Context, resourceType string, state *tfprotov5.DynamicValue) []*tfprotov5.Diagnostic {
	var refusal []*tfprotov5.Diagnostic
	for _, host := range *g.hosts.Load() {
		switch isEmulator, held := ask(ctx, host, Identities(resourceType, textsOf(state))); {
		case held:
			return nil
		case isEmulator:
			refusal = []*tfprotov5.Diagnostic{{
				Severity: tfprotov5.DiagnosticSeverityError, Summary: "The emulator never held this resource",
				Detail: fmt.Sprintf("The provider is pointed at Steady's emulator on %s, but this state was made elsewhere, perhaps on Google Cloud. "+
					"The resource stays in state. Unset the emulator's variables, or work in a copy with no state and no backend.", host),
			}}
		}
	}
	return refusal
}

var client = &http.Client{Timeout: time.Minute, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// ask sends no credentials. It outlives an interrupt, since no answer would let the resource go.
func ask(ctx context.Context, host string, identities []string) (isEmulator, held bool) {
	request, err := http.NewRequestWithContext(context.WithoutCancel(ctx), http.MethodGet, "http://"+host+"/steady/v1/held?"+url.Values{"identity": identities}.Encode(), nil)
	if err != nil {
		return false, false
	}
	response, err := client.Do(request)
	if err != nil {
		return false, false
	}
	defer func() { _ = response.Body.Close() }()
	var answer struct{ Held bool }
	isEmulator = response.Header.Get("Steady-Emulator") != ""
	return isEmulator, isEmulator && json.NewDecoder(response.Body).Decode(&answer) == nil && answer.Held
}

func isNull(v *tfprotov5.DynamicValue) bool {
	return v == nil || bytes.Equal(v.MsgPack, []byte{msgpcode.Nil})
}

// textsOf returns those of an object's members that are text.
func textsOf(object *tfprotov5.DynamicValue) map[string]string {
	var members map[string]msgpack.RawMessage
	if object != nil {
		_ = msgpack.Unmarshal(object.MsgPack, &members) // Null has none.
	}
	texts := map[string]string{}
	for name, raw := range members {
		var text string
		_ = msgpack.Unmarshal(raw, &text) // Any other kind leaves it empty.
		texts[name] = text
	}
	return texts
}
