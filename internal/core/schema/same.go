package schema

import (
	"slices"

	"steady.local/steady/internal/core/value"
)

// Same reports whether the cloud, holding have, already is as want asks. It is not symmetric: a
// field's equality may be a threshold. Nothing is the same as an unknown.
func (f *Field) Same(want, have value.Value, facts Facts) bool {
	if want.IsUnknown() || have.IsUnknown() {
		return false
	}
	if want.IsNull() && have.IsNull() {
		return true
	}
	want, have = f.orDefault(want), f.orDefault(have)
	if f.Equal != nil && f.Type != Map && !want.HasUnknown() && f.Equal(want, have, facts) {
		return true
	}
	switch f.Type {
	case Block:
		return (f.Zero != ZeroIsValue || want.IsNull() == have.IsNull()) && f.Fields.Same(want, have, facts)
	case Blocks:
		return f.sameItems(want, have, facts)
	case Map:
		return f.sameEntries(want, have, facts)
	case Strings:
		return !want.HasUnknown() && slices.Equal(f.texts(want), f.texts(have))
	default:
		return want.Equal(have) || f.Zero != ZeroIsValue && want.IsZero() && have.IsZero()
	}
}

// Same compares two objects by every member that the cloud is told of.
func (fields Fields) Same(want, have value.Value, facts Facts) bool {
	for _, f := range fields {
		if f.Kind == Output || f.Kind == Local {
			continue
		}
		if !f.Same(want.Get(f.Name), have.Get(f.Name), facts) ||
			f.Merged != "" && !f.Same(want.Get(f.Merged), have.Get(f.Merged), facts) {
			return false
		}
	}
	return true
}

func (f *Field) orDefault(v value.Value) value.Value {
	if (f.Kind == Plain || f.Kind == Local) && f.Default.Exists() && f.Unset(v) {
		return f.Default
	}
	return v
}

func (f *Field) texts(list value.Value) []string {
	texts := list.Texts()
	if f.Unordered {
		slices.Sort(texts)
	}
	return texts
}

func (f *Field) sameEntries(want, have value.Value, facts Facts) bool {
	for key, wanted := range want.Members() {
		if !f.Entry(key).Same(wanted, have.Get(key), facts) {
			return false
		}
	}
	for key, held := range have.Members() {
		if want.Get(key).IsNull() && !f.Entry(key).Same(value.Null, held, facts) {
			return false
		}
	}
	return true
}

func (f *Field) sameItems(want, have value.Value, facts Facts) bool {
	if want.Len() != have.Len() {
		return false
	}
	partners := f.Match(want, have)
	if f.Floating != "" && !f.KeepsOrder(want.Items(), partners) {
		return false
	}
	for i, partner := range partners {
		if !f.Unordered && f.Floating == "" {
			partner = i
		}
		if partner == NoMatch || !f.Fields.Same(want.At(i), have.At(partner), facts) {
			return false
		}
	}
	return true
}

// KeepsOrder reports whether items stand as their partners do, as far as that means anything.
func (f *Field) KeepsOrder(items []value.Value, partners []int) bool {
	var places []int
	for i, partner := range partners {
		if f.Floating == "" || items[i].Get(f.Key).Text() != f.Floating {
			places = append(places, partner)
		}
	}
	return f.Unordered || slices.IsSorted(places)
}

// NoMatch is what Match gives an item that has no partner.
const NoMatch = -1

// Match finds, for each item of a Blocks value, its index in another value of that field.
// Items pair by name, and nameless ones in order. One that gained or lost its name pairs by position.
func (f *Field) Match(items, others value.Value) []int {
	if items.Len() == 0 {
		return nil
	}
	waiting := make(map[string][]int, others.Len())
	for i, other := range others.Items() {
		name := other.Get(f.Key).Text()
		waiting[name] = append(waiting[name], i)
	}
	partners, taken := make([]int, items.Len()), make([]bool, others.Len())
	for i, item := range items.Items() {
		partners[i] = NoMatch
		if name := item.Get(f.Key).Text(); len(waiting[name]) > 0 {
			partners[i], waiting[name] = waiting[name][0], waiting[name][1:]
			taken[partners[i]] = true
		}
	}
	for i, item := range items.Items() {
		if partners[i] == NoMatch && i < len(taken) && !taken[i] &&
			(item.Get(f.Key).Text() == "" || others.At(i).Get(f.Key).Text() == "") {
			partners[i] = i
		}
	}
	return partners
}

// InOrderOf returns the items, if replies do not keep their order and only it differs from the model's,
// in the model's order. The partners are those that Match gave for the items.
func (f *Field) InOrderOf(model value.Value, items []value.Value, partners []int) []value.Value {
	if !f.Unordered && f.Floating == "" || len(items) != model.Len() || slices.Contains(partners, NoMatch) {
		return items
	}
	ordered := make([]value.Value, len(items))
	for i, partner := range partners {
		ordered[partner] = items[i]
	}
	return ordered
}
