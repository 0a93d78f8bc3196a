package settle

import (
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"slices"
	"strconv"

	"steady.local/steady/internal/core/value"
)

// difference is one place where a plan asks for something other than what the cloud has.
type difference struct {
	path Path
	node *Node
	// In want, whatever the configuration leaves to the provider is unknown.
	config, want, have value.Value
	// secret is set if the place is sensitive, or holds something that is.
	secret bool
}

// differences compares a plan with a state. It goes down to single attributes and keys, but takes a set
// whole, and a list too unless its items pair by their places.
func differences(root *Node, config, planned, state value.Value) (found []difference) {
	var walk func(at difference)
	walk = func(at difference) {
		n, bothExist := at.node, at.want.Exists() && at.have.Exists()
		at.secret = at.secret || n.Sensitive && (!at.want.IsZero() || !at.have.IsZero() || !at.config.IsZero())
		var steps []string
		switch {
		case at.want.Equal(at.have):
			return
		case n.Kind == Object && bothExist, n.Kind == Map && !at.want.IsUnknown() && at.want.Len()+at.have.Len() > 0:
			steps = slices.Compact(slices.Sorted(slices.Values(append(at.want.Names(), at.have.Names()...))))
		case n.Kind == List && n.Item.Kind == Object && bothExist && at.want.Len() == at.have.Len() && !at.isReordered():
			for i := range at.want.Len() {
				steps = append(steps, strconv.Itoa(i))
			}
		default:
			at.secret = at.secret || slices.ContainsFunc([]value.Value{at.config, at.want, at.have}, n.holdsSecret)
			at.want = asked(n, at.config, at.want)
			found = append(found, at)
		}
		for _, step := range steps {
			down := Path{step}
			walk(difference{at.path.to(step), n.below(step), down.in(at.config), down.in(at.want), down.in(at.have), at.secret})
		}
	}
	walk(difference{node: root, config: config, want: planned, have: state})
	return found
}

// isReordered reports whether a list has the wanted items, but in other places.
func (d difference) isReordered() bool {
	want := asked(d.node, d.config, d.want)
	return want.Len() > 1 && !(leeway{}).allows(d.node, want, d.have) && leeway{order: true}.allows(d.node, want, d.have)
}

// asked makes unknown what a list's items leave to the provider. A plan fills that in from the item that
// was in the same place, which may be another item.
func asked(n *Node, config, planned value.Value) value.Value {
	switch {
	case n.Kind == List && planned.Exists():
		items := make([]value.Value, planned.Len())
		for i := range items {
			items[i] = asked(n.Item, config.At(i), planned.At(i))
		}
		return value.List(items...)
	case n.Kind == Object && planned.Exists():
		members := value.Members{}
		for name, member := range n.Members {
			if members.Put(name, asked(member, config.Get(name), planned.Get(name))); member.Computed && config.Get(name).IsNull() {
				members[name] = value.Unknown
			}
		}
		return value.Object(members)
	}
	return planned
}

// isSideEffect is true of a value that is not configured, and that the plan leaves to the apply.
func (d difference) isSideEffect() bool {
	return d.want.IsUnknown() && (d.config.IsNull() || d.node.Block && d.config.IsZero())
}

// askedDigest is equal for two plans that ask the same here. The plans of a create, an update and a
// replacement differ in their zeros and in computed values, so those count only as they are configured.
func (d difference) askedDigest() string {
	planned := canonical(d.node, d.want, func(n *Node, v value.Value) bool { return n.Computed || v.IsZero() || v.IsUnknown() })
	if planned.IsZero() {
		planned = value.Null
	}
	return digest(value.List(canonical(d.node, d.config, isOutput), planned))
}

// heldDigest is equal for two states that hold the same at a place, outputs inside it aside.
func heldDigest(n *Node, held value.Value) string { return digest(canonical(n, held, isOutput)) }

func isOutput(n *Node, _ value.Value) bool { return n.Output }

// canonical returns a value with its sets sorted, and without the members that drop is true of.
func canonical(n *Node, v value.Value, drop func(*Node, value.Value) bool) value.Value {
	switch v.Kind() {
	case value.ListKind:
		items := v.Map(func(item value.Value) value.Value { return canonical(n.below(""), item, drop) }).Items()
		if n.Kind == Set {
			items = value.Strings(slices.Sorted(slices.Values(spellings(items)))).Items()
		}
		return value.List(items...)
	case value.ObjectKind:
		members := v.Copy()
		for name, member := range members {
			members[name] = canonical(n.below(name), member, drop)
		}
		maps.DeleteFunc(members, func(name string, member value.Value) bool { return n.Kind == Object && drop(n.below(name), member) })
		return value.Object(members)
	default:
		return v
	}
}

func spellings(items []value.Value) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return texts
}

func digest(v value.Value) string {
	sum := sha256.Sum256([]byte(v.String()))
	return base64.StdEncoding.EncodeToString(sum[:12])
}
