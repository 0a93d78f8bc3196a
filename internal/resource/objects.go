package resource

import (
	"context"

	"steady.local/steady/internal/catalog"
	"steady.local/steady/internal/gcp"
	"steady.local/steady/internal/plan"
	"steady.local/steady/internal/value"
)

// objects is the store of the types that are one API object each.
type objects struct{ subject }

func (o objects) read(ctx context.Context, state value.Value) (value.Value, error) {
	// Each API has one output that changes with every write.
	version := func(state value.Value) value.Value {
		return state.Get("etag").Or(state.Get("updated")).Or(state.Get("metadata", "resource_version"))
	}
	found, err := o.collection.Refresh(ctx, o.ref, func(listed value.Value) bool {
		held := listed.Get("etag")
		if o.API == catalog.Buckets {
			held = listed.Get("updated")
		}
		return !state.Get("reconciling").True() && version(state).Exists() && version(state).Equal(held.Or(listed.Get("metadata", "resourceVersion")))
	})
	if gcp.IsNotFound(err) {
		return value.Null, nil
	}
	return found, err
}

func (o objects) write(ctx context.Context, c change) (value.Value, error) {
	switch {
	case c.prior.IsNull():
		desired, err := o.finish(catalog.Write{Config: c.config, Desired: o.codec.Write(value.Null, c.planned, value.Null)})
		if err != nil {
			return value.Null, err
		}
		return o.collection.Create(ctx, o.ref, desired, func(found value.Value) bool { return o.holds(found, c.planned) })
	case o.API == catalog.DomainMappings:
		return o.collection.Get(ctx, o.ref) // What the planner lets through without a replacement is state's alone.
	}
	return o.collection.Update(ctx, o.ref, gcp.Update{Retry: c.retry, Edit: func(live value.Value, mayHaveLanded bool) (value.Value, error) {
		if mayHaveLanded && o.holds(live, c.planned) {
			return value.Null, nil
		}
		live = o.codec.Resend(c.prior, live)
		desired := o.codec.Write(c.prior, c.planned, live)
		status := o.collection.Status(o.ref, live)
		again := c.retry && !mayHaveLanded && status.Failure != nil
		if desired.Equal(live) && !again {
			return value.Null, nil
		}
		return o.finish(catalog.Write{Config: c.config, Live: live, Desired: desired, NewRevision: again && status.Stalled})
	}})
}

func (o objects) finish(w catalog.Write) (value.Value, error) {
	desired, refusal := o.Finish(w)
	if refusal != nil {
		return value.Null, findingError{*refusal}
	}
	return desired, nil
}

// holds reports whether an object is as planned in all that the plan knew. A bucket's lock is a
// later step, and so no part of it.
func (o objects) holds(found, planned value.Value) bool {
	planned = planned.Set(value.Null, "retention_policy", "is_locked")
	read := o.codec.Read(found.Set(value.Null, "retentionPolicy", "isLocked"), planned)
	return o.Fields.Same(plan.Resolve(planned, read), read, o.codec.Facts)
}

func (o objects) remove(ctx context.Context, state value.Value) error {
	if state.Get("force_destroy").True() {
		return o.provider.client.DestroyBucket(ctx, o.ref)
	}
	return o.collection.Delete(ctx, o.ref)
}
