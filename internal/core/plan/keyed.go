package plan

import (
	"maps"

	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/core/value"
)

// keyed plans a map that is shared with other writers, and the outputs beside it, into members.
func (p *planner) keyed(f *schema.Field, at *cursor, members value.Members) {
	around := at.outer.values[prior]
	before, cloud := at.values[prior], at.values[prior]
	if f.Merged != "" {
		before = value.Object(union(before, around.Get(f.Merged)))
	}
	if f.All != "" {
		cloud = around.Get(f.All)
	}
	own := p.ownKeys(f, at, cloud)
	members.Put(f.Name, keepIfEmpty(own, at.values[prior]))
	sent := own
	if f.Merged != "" {
		sent = p.withInherited(f, at, own, before)
		members.Put(f.Merged, keepIfEmpty(sent, around.Get(f.Merged)))
	}
	if p.keysChange(f, at, sent, before, cloud) {
		p.changes(f, at, own)
		if f.All != "" {
			members[f.All] = value.Unknown
		}
	}
}

// ownKeys returns the configured keys, and those in state that are not ours to remove.
func (p *planner) ownKeys(f *schema.Field, at *cursor, cloud value.Value) value.Value {
	want, have := at.values[config], at.values[prior]
	if want.IsUnknown() {
		return want
	}
	keys := value.Members{}
	for key, wanted := range want.Members() {
		entry, held := f.Entry(key), have.Get(key)
		switch {
		case wanted.IsNull():
		case held.Exists() && entry.Same(wanted, held, p.Facts):
			keys[key] = held
		case held.IsNull() && !p.keepBooks && p.looksForeign(f, key, wanted) && cloud.Get(key).Equal(wanted):
			p.behindOnBooks = true // An upgrade took it out of state, and that alone is worth no update.
		default:
			keys[key] = wanted
		}
	}
	for _, key := range have.Names() {
		if want.Get(key).IsNull() && !p.ownsKey(f, at, key) {
			keys[key] = have.Get(key)
		}
	}
	for _, entry := range f.Fields {
		held, stays := cloud.Get(entry.Name), have.Get(entry.Name).Equal(keys[entry.Name])
		if p.Record == nil && want.Get(entry.Name).IsNull() && stays && held.Exists() && entry.Default.Exists() && !entry.Same(entry.Default, held, p.Facts) {
			p.Notes = append(p.Notes, Note{Event: Protected, Path: at.path().To(entry), From: held, To: entry.Default})
		}
	}
	if len(keys) == 0 && want.IsNull() {
		return want
	}
	return value.Object(keys)
}

func (p *planner) ownsKey(f *schema.Field, at *cursor, key string) bool {
	if p.Record != nil {
		return at.values[owned].Get(key).Exists()
	}
	// Beside an output of all keys, state holds only keys that were once configured.
	return f.All != "" || !p.looksForeign(f, key, at.values[prior].Get(key))
}

func (p *planner) looksForeign(f *schema.Field, key string, held value.Value) bool {
	return p.Record == nil && f.Foreign != nil && f.Foreign(key, held.Text())
}

func (p *planner) withInherited(f *schema.Field, at *cursor, own, before value.Value) value.Value {
	inherited := p.Inherited
	if f.Immutable && p.Prior.Exists() {
		// Inherited keys are not worth a replacement, so they stay as they were at creation.
		frozen := before.Copy()
		for key, held := range at.values[prior].Members() {
			if !inherited.Get(key).Equal(held) {
				delete(frozen, key)
			}
		}
		inherited = value.Object(frozen)
	}
	if own.IsUnknown() || inherited.IsUnknown() {
		return value.Unknown
	}
	return value.Object(union(inherited, own))
}

// keysChange reports whether going from the keys before to those sent alters the cloud's.
func (p *planner) keysChange(f *schema.Field, at *cursor, sent, before, cloud value.Value) bool {
	changed := sent.IsUnknown()
	for _, key := range value.Object(union(before, sent)).Names() {
		entry, next := f.Entry(key), sent.Get(key)
		if next.Equal(before.Get(key)) || entry.Same(next, cloud.Get(key), p.Facts) {
			continue
		}
		changed = true
		switch {
		case next.IsNull() && entry.Cost != "":
			p.note(Reset, at.member(nil, entry), entry.Default)
		case next.IsNull() && p.Record == nil && f.IsComputed() && at.values[config].IsNull():
			p.note(Presumed, at.member(nil, entry), next)
		}
	}
	return changed
}

func union(under, over value.Value) value.Members {
	keys := under.Copy()
	maps.Copy(keys, over.Members())
	return keys
}

// keepIfEmpty keeps the prior choice between null and an empty map.
func keepIfEmpty(next, have value.Value) value.Value {
	if next.IsZero() && have.IsZero() {
		return have
	}
	return next
}
