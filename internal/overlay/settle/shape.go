package settle

import (
	"slices"

	"steady.local/steady/internal/core/value"
)

// A harmless rewrite and an update that was dropped in silence look alike: the value comes back as it
// was. So only the shape of a difference can say whether it is safe to stop planning it.

// Shape is the way in which the cloud's value differs from the planned one.
type Shape string

// All shapes but Other are harmless.
const (
	Unset     Shape = "one side is unset where the other is zero, false or empty"
	Reordered Shape = "the cloud has the same items in another order"
	Added     Shape = "Google added something when the resource was made"
	Other     Shape = "the cloud has another value"
)

// shape classifies a difference. Only the plan of a create can show that it is Added, so that comes from the record.
func (d difference) shape(addedAtCreation bool) Shape {
	switch {
	case leeway{}.allows(d.node, d.want, d.have):
		return Unset
	case leeway{order: true}.allows(d.node, d.want, d.have):
		return Reordered
	case addedAtCreation:
		return Added
	}
	return Other
}

// leeway says how the cloud may differ from a plan and still satisfy it. Unset and zero never differ.
type leeway struct {
	// order lets lists be in any order. additions lets the cloud have what the plan does not mention.
	order, additions bool
}

func (l leeway) allows(n *Node, want, have value.Value) bool {
	switch {
	case want.IsUnknown() || want.Equal(have) || want.IsZero() && have.IsZero() && n.Kind != Object || want.IsNull() && l.additions:
		return true
	case want.IsZero() && isSwitchedOff(n, have), have.IsZero() && isSwitchedOff(n, want):
		return true
	case n.Kind == List || n.Kind == Set:
		return l.allowsItems(n, want.Items(), have.Items())
	case n.Kind == Map:
		return (l.additions || want.Len() == have.Len()) && !slices.ContainsFunc(want.Names(), func(key string) bool {
			return !have.Get(key).Exists() || !l.allows(n.Item, want.Get(key), have.Get(key))
		})
	case n.Kind == Object && want.Exists() && have.Exists():
		for name, member := range n.Members {
			if !l.allows(member, want.Get(name), have.Get(name)) {
				return false
			}
		}
		return true
	}
	return false
}

func (l leeway) allowsItems(n *Node, wanted, held []value.Value) bool {
	if len(held) < len(wanted) || len(held) > len(wanted) && !l.additions {
		return false
	}
	allows := func(want, have value.Value) bool { return l.allows(n.Item, want, have) }
	if n.Kind == List && !l.order {
		return slices.EqualFunc(wanted, held, allows)
	}
	// Equal items pair off first, so that a long list of names costs no more than its length.
	spare := map[string]int{}
	for _, text := range spellings(held) {
		spare[text]++
	}
	wanted = slices.DeleteFunc(slices.Clone(wanted), func(item value.Value) bool { return take(spare, item) })
	held = slices.DeleteFunc(slices.Clone(held), func(item value.Value) bool { return !take(spare, item) })
	for _, want := range wanted {
		partner := slices.IndexFunc(held, func(have value.Value) bool { return allows(want, have) })
		if partner < 0 {
			return false
		}
		held = slices.Delete(held, partner, partner+1)
	}
	return true
}

func take(counts map[string]int, item value.Value) bool {
	text := item.String()
	if counts[text] == 0 {
		return false
	}
	counts[text]--
	return true
}

// isSwitchedOff is true of a sole block that says false or 0 and nothing else. A block that says
// nothing at all is not: such a block switches something on by being there.
func isSwitchedOff(n *Node, v value.Value) bool {
	if (n.Kind == List || n.Kind == Set) && v.Len() == 1 {
		n, v = n.Item, v.At(0)
	}
	saysOff := false
	for name, member := range v.Members() {
		switch inner := n.below(name); {
		case inner.Output || member.IsUnknown():
		case member.IsZero() && inner.Kind != Object:
			saysOff = saysOff || inner.Kind == Flag || inner.Kind == Number
		case isSwitchedOff(inner, member):
			saysOff = true
		default:
			return false
		}
	}
	return saysOff && n.Kind == Object
}
