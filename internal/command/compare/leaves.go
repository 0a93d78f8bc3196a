package compare

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/provider/catalog/release"
)

// leaf is one attribute of a planned resource, or one key of a map. Its path is spelled as in
// Steady's warnings, so a single block has no index.
type leaf struct {
	path          string
	before, after value.Value
	// inMap is set for a key, where an empty string is a value like any other.
	output, sensitive, inMap bool
}

// node is a part of a resource before and after, with the engine's marks of what is sensitive.
type node struct{ before, after, beforeMarks, afterMarks value.Value }

func (n node) member(name string) node {
	return node{n.before.Get(name), n.after.Get(name), n.beforeMarks.Get(name), n.afterMarks.Get(name)}
}

func (n node) item(before, after int) node {
	return node{n.before.At(before), n.after.At(after), n.beforeMarks.At(before), n.afterMarks.At(after)}
}

func (n node) is(kind value.Kind) bool { return n.before.Kind() == kind || n.after.Kind() == kind }

// hasMark reports whether any part of a value is sensitive, such as one item of a list.
func hasMark(marks value.Value) bool {
	return marks.True() || slices.ContainsFunc(marks.Items(), hasMark) || slices.ContainsFunc(slices.Collect(maps.Values(marks.Members())), hasMark)
}

func (p planned) leaves() []leaf {
	c, root := p.Change, &schema.Field{}
	if t := release.Named(p.Type); t != nil {
		root.Fields = t.Fields
	}
	return flatten(leaf{}, root, node{c.Before, withUnknowns(c.After, c.AfterUnknown), c.BeforeSensitive, c.AfterSensitive})
}

// changes picks the leaves that differ. A create or a delete has none, since its action says it
// all. A replacement has those whose new value is known.
func (p planned) changes(leaves []leaf) []leaf {
	action := p.action()
	return slices.DeleteFunc(slices.Clone(leaves), func(l leaf) bool {
		return action != update && (action != replace || l.after.IsUnknown()) || l.before.Equal(l.after)
	})
}

func withUnknowns(known, marks value.Value) value.Value {
	if marks.True() {
		return value.Unknown
	}
	for name, mark := range marks.Members() {
		known = known.Set(withUnknowns(known.Get(name), mark), name)
	}
	if marks.Kind() != value.ListKind || marks.Len() != known.Len() {
		return known
	}
	items := make([]value.Value, marks.Len())
	for i := range items {
		items[i] = withUnknowns(known.At(i), marks.At(i))
	}
	return value.List(items...)
}

// flatten returns the leaves below a node. It goes by the field where Steady has one, and else by the value's shape.
func flatten(at leaf, f *schema.Field, n node) []leaf {
	at.output, at.sensitive = at.output || f.Kind == schema.Output, n.beforeMarks.True() || n.afterMarks.True()
	holdsObjects := n.before.At(0).Kind() == value.ObjectKind || n.after.At(0).Kind() == value.ObjectKind
	switch {
	case at.sensitive || n.after.IsUnknown() && (at.output || f.Type != schema.Block):
	case n.is(value.ObjectKind):
		return flattenObject(at, f, n)
	case f.Type == schema.Block && holdsObjects:
		return flatten(at, f, n.item(0, 0))
	case holdsObjects:
		return flattenItems(at, f, n)
	case n.before.Len() == 0 && n.after.Len() == 0 && n.is(value.ListKind) && !n.after.IsUnknown():
		return nil
	}
	at.before, at.after, at.sensitive = n.before, n.after, hasMark(n.beforeMarks) || hasMark(n.afterMarks)
	return []leaf{at}
}

func flattenObject(at leaf, f *schema.Field, n node) []leaf {
	names := n.before.Copy()
	maps.Copy(names, n.after.Members())
	var leaves []leaf
	for _, name := range value.Object(names).Names() {
		inner, member := at, n.member(name)
		inner.path, inner.inMap = strings.TrimPrefix(at.path+"."+name, "."), f.Type == schema.Map
		if inner.inMap {
			inner.path = fmt.Sprintf("%s[%q]", at.path, name)
		}
		row := &schema.Field{}
		for _, sibling := range f.Fields {
			if sibling.Name == name {
				row = sibling
			}
			// The engine does not know that these outputs repeat the map.
			if source := n.member(sibling.Name); sibling.Merged == name || sibling.All == name {
				member.beforeMarks, member.afterMarks = source.beforeMarks, source.afterMarks
			}
		}
		leaves = append(leaves, flatten(inner, row, member)...)
	}
	return leaves
}

// flattenItems pairs the items of a set by their names, since their places mean nothing.
func flattenItems(at leaf, f *schema.Field, n node) []leaf {
	before, after := itemKeys(f, n.before, n.beforeMarks), itemKeys(f, n.after, n.afterMarks)
	var leaves []leaf
	done := map[string]bool{}
	for _, key := range slices.Concat(before, after) {
		if !done[key] {
			done[key] = true
			inner := at
			inner.path += "[" + key + "]"
			leaves = append(leaves, flatten(inner, f, n.item(slices.Index(before, key), slices.Index(after, key)))...)
		}
	}
	return leaves
}

func itemKeys(f *schema.Field, items, marks value.Value) []string {
	keys := make([]string, items.Len())
	for i, item := range items.Items() {
		name, hidden := item.Get(f.Key), marks.At(i).True() || marks.At(i).Get(f.Key).True()
		keys[i] = strconv.Quote(name.Text())
		if !f.Set || name.Text() == "" || hidden || slices.Contains(keys[:i], keys[i]) {
			keys[i] = strconv.Itoa(i)
		}
	}
	return keys
}

// overlap reports whether one path is the other, or lies in it.
func overlap(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	rest, inside := strings.CutPrefix(b, a)
	return inside && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// agrees reports whether two plans do the same to an attribute.
func (l leaf) agrees(other leaf) bool {
	if l.path != other.path {
		return overlap(l.path, other.path)
	}
	return l.after.Equal(other.after) || !l.inMap && l.after.IsZero() && other.after.IsZero() ||
		l.isIncidental() && l.output || other.isIncidental() && other.output
}

// isIncidental reports an output that any write makes unknown, or a change from one empty value to another.
func (l leaf) isIncidental() bool {
	return !l.inMap && (l.output && l.after.IsUnknown() || l.before.IsZero() && isBlank(l.after))
}

// isBlank reports an empty value other than 0 and false, which somebody may have set on purpose.
func isBlank(v value.Value) bool { return v.Text() == "" && v.IsZero() }
