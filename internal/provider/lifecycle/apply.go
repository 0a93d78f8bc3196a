package lifecycle

import (
	"context"
	"errors"

	"steady.local/steady/internal/core/plan"
	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/provider/catalog"
)

// Apply creates or updates a resource. What to write comes from the planned state, and ownership
// from the configuration as the user wrote it. Even after an error, the result is what to store.
func (p *Provider) Apply(ctx context.Context, t *catalog.Type, prior Instance, planned, config value.Value) (Instance, Diagnostics) {
	s, verb := p.target(t, planned), "update"
	if prior.State.IsNull() {
		verb = "create"
	}
	applied := plan.Applied{
		Fields: t.Fields, Config: p.withoutProviderLocation(config), Prior: prior.State, Planned: planned, Result: planned,
		Record: prior.Private.Record, Facts: s.codec.Facts,
	}
	retrying := prior.Private.Unfinished != 0
	if prior.State.Exists() && !retrying && !planned.HasUnknown() && t.Fields.Same(planned, prior.State, s.codec.Facts) {
		return Instance{State: planned, Private: Private{Record: applied.NextRecord()}}, nil
	}
	ctx, cancel := s.within(ctx, planned, verb)
	defer cancel()
	found, err := s.writeResets(ctx, applied, change{config: config, prior: prior.State, planned: planned, retry: retrying})
	if found.IsNull() {
		return prior, s.callFailure(verb, err)
	}
	applied.Result = s.observe(found, planned)
	var diagnostics Diagnostics
	if older, ok := errors.AsType[olderFailure](err); ok {
		diagnostics, err = s.notReady(older), nil
	} else if err == nil {
		found, diagnostics, err = s.resendDefaults(ctx, applied, found)
		applied.Result = s.observe(found, planned)
	}
	next := Instance{State: applied.Result, Private: Private{Record: applied.NextRecord()}}
	if err != nil {
		if mended, _ := applied.UnrevertedResets(); !mended.Equal(applied.Result) {
			next.Private.Record = prior.Private.Record // A reset is still owed, so the claim must stay.
		}
		next = s.markUnfinished(next, found, prior.State.IsNull() || prior.Private.NeverReady)
		diagnostics = append(diagnostics, s.callFailure(verb, err)...)
		diagnostics[len(diagnostics)-1].Interrupted = errors.Is(err, context.Canceled)
	}
	return next, diagnostics
}

// markUnfinished remembers a write that is stored but not in force, which a read cannot tell from
// one that is done.
func (s target) markUnfinished(instance Instance, found value.Value, neverReady bool) Instance {
	status := s.collection.Status(s.ref, found)
	if !s.NoUpdate && (!status.Settled || status.Failure != nil || !status.Served) {
		instance.Private.Unfinished = max(status.Generation, 1)
	}
	instance.Private.NeverReady = neverReady && !status.Served
	return s.withProtectionWaived(instance)
}

// withProtectionWaived stores the protection of a create that never became ready as null. The
// mark has to be in the state itself: Terraform keeps a tainted resource's private state from its delete.
func (s target) withProtectionWaived(instance Instance) Instance {
	if instance.Private.NeverReady && instance.State.Get("deletion_protection").True() {
		instance.State = instance.State.Set(value.Null, "deletion_protection")
	}
	return instance
}
