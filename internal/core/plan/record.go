package plan

import (
	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/core/value"
)

// Record is what the last write learned about who owns what. Both trees have the shape of state.
type Record struct {
	// Owned marks the Defaulted fields and the keys that the configuration held, with true. It
	// holds no configured value but the names of items.
	Owned value.Value `json:"owned"`
	// Filled holds the values that the server chose.
	Filled value.Value `json:"filled"`
}

func (r *Record) attach(root *cursor) {
	if r != nil {
		root.values[owned], root.values[filled] = r.Owned, r.Filled
	}
}

// NextRecord returns the record that holds after the write.
func (a Applied) NextRecord() *Record {
	root := a.root()
	root.values[filled] = root.rewrite(a.Fields, result, a.noteFilled)
	return &Record{Owned: root.rewrite(a.Fields, config, a.claim), Filled: root.values[filled]}
}

func (a Applied) noteFilled(f *schema.Field, at *cursor, descend func() value.Value) value.Value {
	switch {
	case at.itemName(result).Exists():
		return at.values[result]
	case f.Kind == schema.Defaulted && at.values[planned].IsUnknown():
		return at.values[result]
	case f.Quota && f.Presence == schema.Optional && a.Record == nil && f.Unset(at.values[config]) && at.outer.values[config].Exists():
		return at.values[result] // It was left alone, and the first record must not change that.
	case f.Kind == schema.Defaulted && (f.ServerDecides || !f.HasMembers()):
		if f.HasMembers() && !f.Unset(at.values[config]) {
			return descend()
		}
		if f.Source != nil && sourceMoved(f, at) {
			return value.Null // It was the default for something else.
		}
		return at.values[filled]
	case f.Kind == schema.Defaulted && f.Unset(at.values[config]) && at.values[planned].Equal(at.values[prior]):
		return at.values[filled]
	case f.Kind != schema.Output && f.HasMembers() && holdsOwnership(f):
		return descend()
	}
	return value.Null
}

func (a Applied) claim(f *schema.Field, at *cursor, descend func() value.Value) value.Value {
	want := at.values[config]
	switch {
	case f.Unset(want):
		return value.Null
	case at.itemName(config).Exists():
		return want
	case f.Kind == schema.Keyed:
		keys := value.Members{}
		for key, wanted := range want.Members() {
			if wanted.Exists() {
				keys[key] = value.Bool(true)
			}
		}
		return value.Object(keys)
	case f.Kind == schema.Defaulted && a.isDefault(f, at):
		// Taking it out would plan nothing, so the claim would outlive the configuration.
		return value.Null
	case f.HasMembers() && holdsOwnership(f):
		return descend()
	case f.Kind == schema.Defaulted:
		return value.Bool(true)
	}
	return value.Null
}

func (a Applied) isDefault(f *schema.Field, at *cursor) bool {
	if f.ServerDecides {
		return !f.HasMembers() && at.values[filled].Exists() && f.Same(at.values[filled], at.values[config], a.Facts)
	}
	return f.Same(f.DefaultIn(at.scope(config)), at.values[config], a.Facts)
}

// holdsOwnership reports whether the record has anything to say at or below the field.
func holdsOwnership(f *schema.Field) bool {
	for _, member := range f.Fields {
		if holdsOwnership(member) {
			return true
		}
	}
	return f.Kind == schema.Defaulted || f.Kind == schema.Keyed || f.Implied != nil
}

// itemName returns the value here if it names the item that it is in, which matching needs.
func (at *cursor) itemName(t tree) value.Value {
	if around := at.outer.step.Field; around != nil && around.Key == at.step.Field.Name {
		return at.values[t]
	}
	return value.Null
}

// OwnKeysOnly returns the state without the keys that the record does not claim.
func (r *Record) OwnKeysOnly(fields schema.Fields, state value.Value) value.Value {
	if r == nil {
		return state
	}
	root := &cursor{}
	root.values[prior] = state
	r.attach(root)
	return root.rewrite(fields, prior, func(f *schema.Field, at *cursor, descend func() value.Value) value.Value {
		held := at.values[prior]
		if f.Kind == schema.Output {
			return withoutUnclaimed(held, mergedInto(at.fields, f), at)
		}
		if f.Kind == schema.Keyed {
			return withoutUnclaimed(held, f, at)
		}
		if holdsOwnership(f) {
			return descend()
		}
		return held
	})
}

func mergedInto(fields schema.Fields, output *schema.Field) *schema.Field {
	for _, f := range fields {
		if f.Merged == output.Name {
			return f
		}
	}
	return nil
}

func withoutUnclaimed(keys value.Value, keyed *schema.Field, at *cursor) value.Value {
	if keyed == nil {
		return keys
	}
	for key := range at.outer.values[prior].Get(keyed.Name).Members() {
		if at.outer.values[owned].Get(keyed.Name, key).IsNull() {
			keys = keys.Set(value.Null, key)
		}
	}
	return keys
}
