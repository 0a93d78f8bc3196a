package lifecycle

import (
	"context"
	"fmt"

	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/provider/catalog"
)

// Delete deletes a resource, as far as its protections allow.
func (p *Provider) Delete(ctx context.Context, t *catalog.Type, state value.Value) Diagnostics {
	s := p.target(t, state)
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
