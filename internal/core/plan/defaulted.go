package plan

import (
	"slices"

	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/core/value"
)

// defaulted plans a field that the server fills in and that the configuration does not hold.
func (p *planner) defaulted(f *schema.Field, at *cursor) value.Value {
	have := at.values[prior]
	switch {
	case at.fresh:
		return value.Unknown
	case at.values[owned].Exists(), p.ResetUnconfigured && !protects(f, have):
		return p.reset(f, at)
	case f.Presence == schema.Optional && at.outer.values[config].Exists() && (p.Record != nil || !f.Quota):
		// Its schema promises that it follows the configuration, so only the server may fill it in.
		// With no record, though, any value of a Quota may be the server's.
		return p.reset(f, at)
	case p.Record == nil:
		for _, note := range p.wouldReset(f, at) {
			note.Event = LeftAlone
			if protects(f, have) {
				note.Event = Protected
			}
			if hasDocumentedDefault(note.Path.Field()) {
				p.Notes = append(p.Notes, note)
			}
		}
	}
	return have
}

// hasDocumentedDefault is false where any value may be the server's own choice.
func hasDocumentedDefault(f *schema.Field) bool {
	return (!f.Quota || f.Presence == schema.Optional) && (!f.ServerDecides || f.Default.Exists() || f.Derive != nil)
}

func protects(f *schema.Field, v value.Value) bool { return f.Protects != nil && f.Protects(v) }

// wouldReset returns what resetting a field would change; nothing if it is at its default.
func (p *planner) wouldReset(f *schema.Field, at *cursor) []Note {
	trial, place := &planner{Request: p.Request}, *at
	trial.ResetUnconfigured = true
	trial.reset(f, &place)
	return slices.DeleteFunc(trial.Notes, func(n Note) bool { return n.Event != Reset })
}

func (p *planner) reset(f *schema.Field, at *cursor) value.Value {
	have, wasOurs := at.values[prior], at.values[owned].Exists()
	documented := f.DefaultIn(at.scope(prior))
	if f.Same(value.Null, have, p.Facts) && (f.ServerDecides || f.HasMembers() || !wasOurs) {
		return have
	}
	if !wasOurs && at.values[filled].Exists() && f.Same(at.values[filled], have, p.Facts) {
		return have
	}
	if f.Type == schema.Block && !f.ServerDecides {
		return p.resetMembers(f, at)
	}
	// Where we set a moving default's usual value, this project's may still be another.
	if f.Same(documented, have, p.Facts) && (!f.ServerDecides || !wasOurs) {
		return have
	}
	next := documented
	if f.ServerDecides {
		next = value.Unknown
	}
	p.note(Reset, at, next)
	return next
}

// resetMembers plans a block as if its default were configured, so that a member that somebody
// else set survives.
func (p *planner) resetMembers(f *schema.Field, at *cursor) value.Value {
	at.values[config] = f.Default
	said := len(p.Notes)
	next := p.object(f.Fields, at)
	if f.Same(next, at.values[prior], p.Facts) {
		return at.values[prior]
	}
	if f.Default.IsNull() && !slices.ContainsFunc(f.Fields, holdsOwnership) && f.Same(next, value.Null, p.Facts) {
		next = value.Null
	}
	if len(p.Notes) == said {
		p.note(Reset, at, next)
	}
	return next
}

// followSources leaves to the server again whatever follows from a field that changes.
func (p *planner) followSources(root *cursor) {
	// One default may follow from another. Each round only turns known into unknown, so it ends.
	for !p.Planned.Equal(root.values[planned]) {
		root.values[planned] = p.Planned
		p.Planned = root.rewrite(p.Fields, planned, p.follow)
	}
}

func (p *planner) follow(f *schema.Field, at *cursor, descend func() value.Value) value.Value {
	if f.Volatile {
		return value.Unknown
	}
	if !f.Unset(at.values[config]) || f.Kind == schema.Group || f.Kind == schema.Plain {
		return descend()
	}
	moved := f.Source != nil && at.outer.values[prior].Exists() && sourceMoved(f, at)
	switch {
	case f.Kind == schema.Output && (moved || p.Retry && f.Source != nil):
		return value.Unknown
	case f.Kind == schema.Output:
		return descend()
	case f.Kind == schema.Retained && (moved || p.Retry && f.Source != nil) && !at.values[planned].IsZero():
		return value.Unknown // Only the write can tell whether the cloud's source changes too.
	case f.Kind == schema.Defaulted && moved && (f.AlwaysFollows || len(p.wouldReset(f, at)) == 0):
		return value.Unknown
	case f.Kind == schema.Defaulted && p.Retry && at.values[planned].IsZero():
		return value.Unknown // The server may not have got as far as filling it in.
	case !at.values[planned].Equal(at.values[prior]):
		return descend()
	}
	return at.values[planned]
}

func sourceMoved(f *schema.Field, at *cursor) bool {
	source := f.Source(at.scope(planned))
	return source.HasUnknown() || !source.Equal(f.Source(at.scope(prior)))
}
