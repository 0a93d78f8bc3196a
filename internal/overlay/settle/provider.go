package settle

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-log/tflog"

	"steady.local/steady/internal/adapter/terraform"
	"steady.local/steady/internal/adapter/terraform/handover"
	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/overlay"
)

// Variable switches the layer off, with the value "off".
const Variable = "STEADY_SETTLE"

// IsOn reads Variable.
func IsOn(getenv func(string) string) (bool, error) {
	if setting := getenv(Variable); setting != "" && setting != "on" && setting != "off" {
		return false, errors.New(Variable + " must be on or off")
	}
	return getenv(Variable) != "off", nil
}

// Options are what the layer knows of the provider that it wraps.
type Options struct {
	// Release names it, with its version.
	Release string
	// Schema returns that of a resource type, or nil. It is called concurrently, and often.
	Schema func(typeName string) *Node
	// Session is that of `steady accept`, or zero.
	Session handover.Session
	// OnWarnings, if set, is told of each plan that has any. It is called concurrently.
	OnWarnings func(resource handover.Key, warnings []Warning)
}

type provider struct {
	overlay.Provider
	Options
	// hasUnknownSettings is set in a plan whose provider block is not wholly known yet.
	hasUnknownSettings, stopped atomic.Bool
}

// New wraps a provider. That never sees the record, and gets its own private state back byte for byte.
func New(inner overlay.Provider, options Options) overlay.Provider {
	return &provider{Provider: inner, Options: options}
}

// schemaOf is nil for a type that the layer leaves alone. A difference in access always shows.
func (p *provider) schemaOf(typeName string) *Node {
	if strings.Contains(typeName, "_iam_") {
		return nil
	}
	return p.Schema(typeName)
}

// decoded is unknown for a value that cannot be read, so that nothing is learnt from it or hidden.
func decoded(dynamic *tfprotov5.DynamicValue) value.Value {
	v, err := terraform.Decode(dynamic)
	if err != nil {
		return value.Unknown
	}
	return v
}

func failed(diagnostics []*tfprotov5.Diagnostic) bool {
	return slices.ContainsFunc(diagnostics, func(d *tfprotov5.Diagnostic) bool { return d.Severity == tfprotov5.DiagnosticSeverityError })
}

func (p *provider) ConfigureProvider(ctx context.Context, request *tfprotov5.ConfigureProviderRequest) (*tfprotov5.ConfigureProviderResponse, error) {
	p.hasUnknownSettings.Store(decoded(request.Config).HasUnknown())
	return p.Provider.ConfigureProvider(ctx, request)
}

func (p *provider) StopProvider(ctx context.Context, request *tfprotov5.StopProviderRequest) (*tfprotov5.StopProviderResponse, error) {
	p.stopped.Store(true)
	return p.Provider.StopProvider(ctx, request)
}

func (p *provider) ReadResource(ctx context.Context, request *tfprotov5.ReadResourceRequest) (*tfprotov5.ReadResourceResponse, error) {
	inner := *request
	var record Record
	record, inner.Private = detach(request.Private)
	response, err := p.Provider.ReadResource(ctx, &inner)
	if err != nil || record.isEmpty() {
		return response, err
	}
	if schema := p.schemaOf(request.TypeName); schema != nil && !failed(response.Diagnostics) {
		record = record.Forget(schema, decoded(response.NewState))
	}
	response.Private = record.attach(response.Private)
	return response, nil
}

func (p *provider) PlanResourceChange(ctx context.Context, request *tfprotov5.PlanResourceChangeRequest) (*tfprotov5.PlanResourceChangeResponse, error) {
	inner := *request
	var record Record
	record, inner.PriorPrivate = detach(request.PriorPrivate)
	response, err := p.Provider.PlanResourceChange(ctx, &inner)
	isAccepting := p.Session.Collects(AcceptTask) || p.Session.Collects(UndoTask)
	if err != nil || record.isEmpty() && !isAccepting || failed(response.Diagnostics) || response.Deferred != nil {
		return response, err
	}
	c := Change{Schema: p.schemaOf(request.TypeName), Release: p.Release, Record: record,
		Config: decoded(request.Config), Prior: decoded(request.PriorState), Planned: decoded(response.PlannedState)}
	if c.Schema == nil || !c.Prior.Exists() || !c.Planned.Exists() {
		return response, nil
	}
	for _, path := range response.RequiresReplace {
		c.Replace = append(c.Replace, pathOf(path))
	}
	key := handover.KeyOf(request.TypeName, request.PriorState)
	if isAccepting {
		return response, p.Session.Offer(key, c.offer(p.Session.Task, inner.PriorPrivate))
	}
	verdict := c.Judge()
	warnings := c.warnings(verdict)
	for _, warning := range warnings {
		response.Diagnostics = append(response.Diagnostics, warning.diagnostic())
		tflog.Debug(ctx, "Overlay: "+warning.Attribute+" "+warning.Summary, map[string]any{"plan_is_emptied": verdict.Quiet})
	}
	if p.OnWarnings != nil && len(warnings) > 0 {
		p.OnWarnings(key, warnings)
	}
	response.PlannedPrivate = record.attach(response.PlannedPrivate)
	switch {
	case verdict.Quiet:
		response.PlannedState, response.PlannedPrivate, response.PlannedIdentity = request.PriorState, request.PriorPrivate, request.PriorIdentity
		response.RequiresReplace = nil
		allowDeparture(response)
	case len(c.Replace) == 0 && (c.Config.HasUnknown() || p.hasUnknownSettings.Load()):
		// The engine plans again in the apply, and that plan may go quiet. It must not contradict this one.
		for _, path := range verdict.Undecided {
			attribute, _ := path.attribute(c.Schema)
			response.PlannedState = &tfprotov5.DynamicValue{MsgPack: withUnknownAt(response.PlannedState.MsgPack, attribute)}
			allowDeparture(response)
		}
	}
	return response, nil
}

// allowDeparture lets a plan differ from the configuration, which engines take only from the legacy type system.
func allowDeparture(response *tfprotov5.PlanResourceChangeResponse) {
	response.UnsafeToUseLegacyTypeSystem = true //nolint:staticcheck // The protocol has no other way.
}

func (p *provider) ApplyResourceChange(ctx context.Context, request *tfprotov5.ApplyResourceChangeRequest) (*tfprotov5.ApplyResourceChangeResponse, error) {
	inner := *request
	var record Record
	record, inner.PlannedPrivate = detach(request.PlannedPrivate)
	response, err := p.Provider.ApplyResourceChange(ctx, &inner)
	if err != nil {
		return response, err
	}
	result, schema := decoded(response.NewState), p.schemaOf(request.TypeName)
	if schema == nil || result.IsNull() {
		return response, nil
	}
	// Without a read-back there is no telling what the write changed, so nothing that was seen before holds.
	next := Record{Settings: record.Settings}
	if readBack := p.readBack(ctx, request, response); readBack.Exists() && !result.HasUnknown() {
		next = Change{Schema: schema, Release: p.Release, Record: record,
			Config: decoded(request.Config), Prior: decoded(request.PriorState), Planned: decoded(request.PlannedState)}.Learn(readBack)
	} else if record.Release == p.Release {
		next.Release, next.Differences = p.Release, slices.DeleteFunc(record.Differences, func(entry Seen) bool { return !entry.Accepted })
	}
	response.Private = next.attach(response.Private)
	return response, nil
}

// readBack returns what the next refresh will find. It is null unless the apply and the read both went well.
func (p *provider) readBack(ctx context.Context, request *tfprotov5.ApplyResourceChangeRequest, applied *tfprotov5.ApplyResourceChangeResponse) value.Value {
	if failed(applied.Diagnostics) || p.stopped.Load() {
		return value.Null
	}
	response, err := p.Provider.ReadResource(ctx, &tfprotov5.ReadResourceRequest{
		TypeName: request.TypeName, CurrentState: applied.NewState, Private: applied.Private, ProviderMeta: request.ProviderMeta, CurrentIdentity: applied.NewIdentity,
	})
	if err != nil || failed(response.Diagnostics) || p.stopped.Load() {
		return value.Null
	}
	return decoded(response.NewState)
}
