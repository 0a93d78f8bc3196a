package overlay

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"

	"steady.local/steady/internal/adapter/terraform"
	"steady.local/steady/internal/provider/catalog/release"
	"steady.local/steady/internal/provider/lifecycle"
)

// router decides, call by call, whether Steady or the incumbent serves a resource of one of
// Steady's types. Each part of what it knows is worked out when a call first needs it.
type router struct {
	*terraform.Server
	incumbent     Incumbent
	getenv        func(string) string
	say           func(note string)
	configuration atomic.Pointer[tfprotov5.ConfigureProviderRequest]
	schema        func() (installedSchema, error)
	configured    func() error
	standIns      func() map[string]func() (standIn, error)
}

func newRouter(home string, incumbent Incumbent, getenv func(string) string, say func(string)) *router {
	r := &router{Server: terraform.NewServer(lifecycle.Host{Getenv: getenv}), incumbent: incumbent, getenv: getenv, say: say}
	r.schema = sync.OnceValues(func() (installedSchema, error) { return load[installedSchema](home, schemaFile) })
	r.configured = sync.OnceValue(r.configureSteady)
	r.standIns = sync.OnceValue(func() map[string]func() (standIn, error) {
		known, _ := load[identities](home, identitiesFile) // An engine that did not ask for them expects none.
		standIns := map[string]func() (standIn, error){}
		for _, t := range release.Types() {
			standIns[t.Name] = sync.OnceValues(func() (standIn, error) {
				installed, err := r.schema()
				if err != nil {
					return standIn{}, err
				}
				return newStandIn(t, incumbent, installed.Types[t.Name], known[t.Name])
			})
		}
		return standIns
	})
	return r
}

// serving reports whether Steady serves a resource with that configuration and state, either of
// which may be nil. If not, it has said why.
func (r *router) serving(typeName string, config, state *tfprotov5.DynamicValue) (standIn, bool) {
	if err := r.configured(); err != nil {
		r.say(r.incumbent.serves("every resource of this provider block", err.Error()))
		return standIn{}, false
	}
	s, err := r.standIns()[typeName]()
	if err != nil {
		r.say(r.incumbent.serves("every "+typeName, err.Error()))
		return s, false
	}
	if name := s.objection(config, state); name != "" {
		r.say(r.incumbent.serves(fmt.Sprintf("each %s that has %s", typeName, name), "Steady does not implement that as this release does"))
		return s, false
	}
	return s, true
}

func handOver[Response any](ctx context.Context) *Response {
	askIncumbent(ctx)
	return new(Response)
}

// ConfigureProvider only keeps the request for Steady, since signing in may take a request.
func (r *router) ConfigureProvider(ctx context.Context, request *tfprotov5.ConfigureProviderRequest) (*tfprotov5.ConfigureProviderResponse, error) {
	r.configuration.Store(request)
	return handOver[tfprotov5.ConfigureProviderResponse](ctx), nil
}

// StopProvider stops the incumbent. The protocol library cancels Steady's calls.
func (*router) StopProvider(ctx context.Context, _ *tfprotov5.StopProviderRequest) (*tfprotov5.StopProviderResponse, error) {
	return handOver[tfprotov5.StopProviderResponse](ctx), nil
}

// ValidateResourceTypeConfig asks both, so that whatever is applied also plans without the overlay.
func (r *router) ValidateResourceTypeConfig(ctx context.Context, request *tfprotov5.ValidateResourceTypeConfigRequest) (*tfprotov5.ValidateResourceTypeConfigResponse, error) {
	if !r.understands(request.TypeName, request.Config) {
		return handOver[tfprotov5.ValidateResourceTypeConfigResponse](ctx), nil
	}
	response, err := r.Server.ValidateResourceTypeConfig(ctx, request)
	switch {
	case err != nil:
	case firstError(response.Diagnostics) == nil:
		askIncumbent(ctx)
	case r.incumbent.isAhead():
		return handOver[tfprotov5.ValidateResourceTypeConfigResponse](ctx), nil
	}
	return response, err
}

func (r *router) understands(typeName string, config *tfprotov5.DynamicValue) bool {
	s, unfit := r.standIns()[typeName]()
	return unfit == nil && s.objection(config, nil) == ""
}

// accepts is false for a value that only an incumbent that is ahead of Steady takes.
func (r *router) accepts(ctx context.Context, typeName string, config *tfprotov5.DynamicValue) bool {
	if !r.incumbent.isAhead() || isUnset(rawOf(config)) {
		return true
	}
	response, _ := r.Server.ValidateResourceTypeConfig(ctx, &tfprotov5.ValidateResourceTypeConfigRequest{TypeName: typeName, Config: config})
	refusal := firstError(response.Diagnostics)
	if refusal != nil {
		r.say(r.incumbent.serves("each "+typeName+" that Steady would refuse", refusal.Summary))
	}
	return refusal == nil
}

// UpgradeResourceState leaves to the incumbent any state that may hold members which Steady lacks.
func (r *router) UpgradeResourceState(ctx context.Context, request *tfprotov5.UpgradeResourceStateRequest) (*tfprotov5.UpgradeResourceStateResponse, error) {
	s, unfit := r.standIns()[request.TypeName]()
	if unfit == nil && !s.hasExtras() && (r.configuration.Load() == nil || r.configured() == nil) {
		if response, err := r.Server.UpgradeResourceState(ctx, request); err == nil && firstError(response.Diagnostics) == nil {
			response.UpgradedState = s.fit(response.UpgradedState, nil)
			return response, nil
		}
	}
	return handOver[tfprotov5.UpgradeResourceStateResponse](ctx), nil
}

// ReadResource implements tfprotov5.ProviderServer.
func (r *router) ReadResource(ctx context.Context, request *tfprotov5.ReadResourceRequest) (*tfprotov5.ReadResourceResponse, error) {
	s, ours := r.serving(request.TypeName, nil, request.CurrentState)
	if !ours {
		return handOver[tfprotov5.ReadResourceResponse](ctx), nil
	}
	request.CurrentState = s.inward(request.CurrentState)
	response, err := r.Server.ReadResource(ctx, request)
	if err == nil {
		response.NewState, response.NewIdentity = s.fit(response.NewState, request.CurrentState), s.identity(response.NewIdentity, request.CurrentIdentity)
	}
	return response, err
}

// PlanResourceChange implements tfprotov5.ProviderServer.
func (r *router) PlanResourceChange(ctx context.Context, request *tfprotov5.PlanResourceChangeRequest) (*tfprotov5.PlanResourceChangeResponse, error) {
	s, ours := r.serving(request.TypeName, request.Config, request.PriorState)
	if !ours || !r.accepts(ctx, request.TypeName, request.Config) {
		return handOver[tfprotov5.PlanResourceChangeResponse](ctx), nil
	}
	request.PriorState, request.Config = s.inward(request.PriorState), s.inward(request.Config)
	response, err := r.Server.PlanResourceChange(ctx, request)
	if err != nil {
		return nil, err
	}
	if !isUnset(rawOf(response.PlannedState)) {
		response.PlannedPrivate = signed(response.PlannedPrivate)
	}
	response.PlannedState = s.fit(response.PlannedState, request.PriorState)
	return response, nil
}

// ApplyResourceChange goes to the side that planned. The configuration cannot tell which that was:
// the plan saw it with ignore_changes in effect. A delete may have had no plan, so its state decides.
func (r *router) ApplyResourceChange(ctx context.Context, request *tfprotov5.ApplyResourceChangeRequest) (*tfprotov5.ApplyResourceChangeResponse, error) {
	private, plannedBySteady := unsigned(request.PlannedPrivate)
	if !plannedBySteady && !isUnset(rawOf(request.PlannedState)) {
		return handOver[tfprotov5.ApplyResourceChangeResponse](ctx), nil
	}
	s, ours := r.serving(request.TypeName, nil, request.PriorState)
	if !ours {
		return handOver[tfprotov5.ApplyResourceChangeResponse](ctx), nil
	}
	request.PriorState, request.PlannedState, request.Config = s.inward(request.PriorState), s.inward(request.PlannedState), s.inward(request.Config)
	request.PlannedPrivate = private
	response, err := r.Server.ApplyResourceChange(ctx, request)
	if err == nil {
		response.NewState, response.NewIdentity = s.fit(response.NewState, request.PlannedState), s.identity(response.NewIdentity, request.PlannedIdentity)
	}
	return response, err
}

// ImportResourceState implements tfprotov5.ProviderServer.
func (r *router) ImportResourceState(ctx context.Context, request *tfprotov5.ImportResourceStateRequest) (*tfprotov5.ImportResourceStateResponse, error) {
	s, ours := r.serving(request.TypeName, nil, nil)
	if !ours || request.ID == "" && !s.sharesIdentity {
		return handOver[tfprotov5.ImportResourceStateResponse](ctx), nil
	}
	response, err := r.Server.ImportResourceState(ctx, request)
	if err != nil {
		return nil, err
	}
	for _, imported := range response.ImportedResources {
		imported.State, imported.Identity = s.fit(imported.State, nil), s.identity(imported.Identity, nil)
	}
	return response, nil
}

// signature marks the private state of a plan as Steady's. It is white space, so the whole is
// still the JSON that both providers read, and the incumbent drops it when it writes its own.
const signature = "\t\r\n\t"

func signed(private []byte) []byte {
	if private, _ = unsigned(private); !json.Valid(private) {
		private = []byte("{}")
	}
	return append([]byte(signature), private...)
}

func unsigned(private []byte) ([]byte, bool) { return bytes.CutPrefix(private, []byte(signature)) }
