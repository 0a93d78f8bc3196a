package plan

import (
	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/core/value"
)

// Applied is what one write started from, asked for, and got.
type Applied struct {
	Fields schema.Fields
	// Config is the configuration as written, with no ignored change put in.
	Config, Prior, Planned, Result value.Value
	Record                         *Record
	Facts                          schema.Facts
}

func (a Applied) root() *cursor {
	root := &cursor{}
	root.values[config], root.values[prior] = a.Config, a.Prior
	root.values[planned], root.values[result] = a.Planned, a.Result
	a.Record.attach(root)
	return root
}

// UnrevertedResets finds the resets that did not happen: fields that were left out, and kept their old value.
// It returns Result with their documented defaults in, and a note for each that has none to send.
func (a Applied) UnrevertedResets() (value.Value, []Note) {
	var left []Note
	mended := a.root().rewrite(a.Fields, result, func(f *schema.Field, at *cursor, descend func() value.Value) value.Value {
		if !f.ServerDecides || !at.values[planned].IsUnknown() {
			return descend()
		}
		old, now := at.values[prior], at.values[result]
		documented := f.DefaultIn(at.scope(result))
		wasDefault := f.Same(at.values[filled], old, a.Facts) && documented.Equal(f.DefaultIn(at.scope(prior)))
		switch {
		case old.IsZero() || wasDefault || !f.Same(old, now, a.Facts) || f.Same(documented, now, a.Facts):
			return now
		case f.Quota:
			left = append(left, Note{Event: LeftAlone, Path: at.path(), From: now, To: value.Unknown})
			return now
		}
		return documented.Or(now)
	})
	return mended, left
}

// WithDocumentedDefaults returns Planned with the documented default in place of each old value that it leaves
// to the server.
func (a Applied) WithDocumentedDefaults() value.Value {
	return a.root().rewrite(a.Fields, planned, func(f *schema.Field, at *cursor, descend func() value.Value) value.Value {
		if !f.ServerDecides || f.Quota || !at.values[planned].IsUnknown() || at.values[prior].IsZero() {
			return descend()
		}
		documented := f.DefaultIn(at.scope(planned))
		if documented.IsNull() || documented.HasUnknown() || f.Same(documented, at.values[prior], a.Facts) {
			return value.Unknown
		}
		return documented
	})
}
