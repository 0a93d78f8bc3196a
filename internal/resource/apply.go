package resource

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"steady.local/steady/internal/catalog"
	"steady.local/steady/internal/plan"
	"steady.local/steady/internal/value"
)

// Apply creates or updates a resource. What to write comes from the planned state, and ownership
// from the configuration as the user wrote it. Even after an error, the result is what to store.
func (p *Provider) Apply(ctx context.Context, t *catalog.Type, prior Instance, planned, config value.Value) (Instance, Diagnostics) {
	s, verb := p.subject(t, planned), "update"
	if prior.State.IsNull() {
		verb = "create"
	}
	applied := plan.Applied{
		Fields: t.Fields, Config: p.withoutUsualPlace(config), Prior: prior.State, Planned: planned, Result: planned,
		Record: prior.Private.Record, Facts: s.codec.Facts,
	}
	retrying := prior.Private.Unfinished != 0
	if prior.State.Exists() && !retrying && !planned.HasUnknown() && t.Fields.Same(planned, prior.State, s.codec.Facts) {
		return Instance{State: planned, Private: Private{Record: applied.NextRecord()}}, nil
	}
	ctx, cancel := s.within(ctx, planned, verb)
	defer cancel()
	found, err := s.store().write(ctx, change{config: config, prior: prior.State, planned: planned, retry: retrying})
	if found.IsNull() {
		return prior, s.callFailure(verb, err)
	}
	applied.Result = s.observe(found, planned)
	var diagnostics Diagnostics
	if err == nil {
		found, diagnostics, err = s.insistOnResets(ctx, applied, found)
		applied.Result = s.observe(found, planned)
	}
	next := Instance{State: applied.Result, Private: Private{Record: applied.NextRecord()}}
	if err != nil {
		if mended, _ := applied.Stuck(); !mended.Equal(applied.Result) {
			next.Private.Record = prior.Private.Record // A reset is still owed, so the claim must stay.
		}
		next = s.markUnfinished(next, found, prior.State.IsNull() || prior.Private.NeverReady)
		diagnostics = append(diagnostics, s.callFailure(verb, err)...)
		// An error would taint the new resource, and the next run would replace it instead of finishing it.
		diagnostics[len(diagnostics)-1].Warning = verb == "create" && errors.Is(err, context.Canceled)
	}
	return next, diagnostics
}

// insistOnResets sends the documented default for each field that was left out and did not revert.
func (s subject) insistOnResets(ctx context.Context, applied plan.Applied, found value.Value) (value.Value, Diagnostics, error) {
	mended, left := applied.Stuck()
	var diagnostics Diagnostics
	for _, note := range left {
		diagnostics = append(diagnostics, Diagnostic{Warning: true, Path: note.Path, Summary: "Google kept the old value",
			Detail: fmt.Sprintf("It was left out of the request and is still %s. Its default depends on quota, so configure the value that you want.", show(note.From))})
	}
	if mended.Equal(applied.Result) {
		return found, diagnostics, nil
	}
	if text := mended.String(); strings.Count(text, catalog.ProjectNumberMark) > strings.Count(applied.Result.String(), catalog.ProjectNumberMark) {
		project, err := s.provider.client.Project(ctx, s.ref.Project)
		if err != nil {
			return found, diagnostics, fmt.Errorf("the default service account's name needs the project's number: %w", err)
		}
		mended = withProjectNumber(mended, applied.Result, project.Number)
	}
	again, err := s.store().write(ctx, change{config: applied.Config, prior: applied.Result, planned: mended})
	return again.Or(found), diagnostics, err
}

// withProjectNumber completes the documented defaults, which are what differs from the result.
func withProjectNumber(mended, result value.Value, number string) value.Value {
	if mended.Kind() == value.StringKind && !mended.Equal(result) {
		return value.String(strings.Replace(mended.Text(), catalog.ProjectNumberMark, number, 1))
	}
	for name, member := range mended.Members() {
		mended = mended.Set(withProjectNumber(member, result.Get(name), number), name)
	}
	return mended
}

// markUnfinished remembers a write that is stored but not in force, which a read cannot tell from
// one that is done.
func (s subject) markUnfinished(instance Instance, found value.Value, neverReady bool) Instance {
	status := s.collection.Status(s.ref, found)
	if !slices.Contains([]catalog.API{catalog.Buckets, catalog.DomainMappings}, s.API) && (!status.Settled || status.Failure != nil || !status.Served) {
		instance.Private.Unfinished = max(status.Generation, 1)
	}
	instance.Private.NeverReady = neverReady && !status.Served
	return s.withYieldingProtection(instance)
}

// withYieldingProtection stores the protection of a create that never became ready as null. The
// mark has to be in the state itself: Terraform keeps a tainted resource's private state from its delete.
func (s subject) withYieldingProtection(instance Instance) Instance {
	if instance.Private.NeverReady && instance.State.Get("deletion_protection").True() {
		instance.State = instance.State.Set(value.Null, "deletion_protection")
	}
	return instance
}

// Delete deletes a resource, as far as its protections allow.
func (p *Provider) Delete(ctx context.Context, t *catalog.Type, state value.Value) Diagnostics {
	s := p.subject(t, state)
	ctx, cancel := s.within(ctx, state, "delete")
	defer cancel()
	refuse := func(field, instead string) Diagnostics {
		return Diagnostics{{Path: t.Fields.Path(field), Summary: fmt.Sprintf("it forbids deleting %s %q", t.Noun, s.ref.Name),
			Detail: fmt.Sprintf("Apply %s = %s first, in a run of its own, if you mean to delete or replace it.", field, instead)}}
	}
	switch p.withDeletionPolicy(t, state).Get("deletion_policy").Text() {
	case catalog.Abandon:
		return nil
	case catalog.Prevent:
		return refuse("deletion_policy", `"DELETE"`)
	}
	protected := state.Get("deletion_protection").True()
	if t.Fields.Named("deletion_protection") != nil && state.Get("deletion_protection").IsNull() {
		found, err := s.store().read(ctx, state)
		if found.IsNull() {
			return s.callFailure("delete", err)
		}
		protected = s.collection.Status(s.ref, found).Served
	}
	if protected {
		return refuse("deletion_protection", "false")
	}
	return s.callFailure("delete", s.store().remove(ctx, state))
}
