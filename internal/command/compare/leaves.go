package compare

import (
	"strings"

	"steady.local/steady/internal/command/planjson"
	"steady.local/steady/internal/core/value"
)

// overlap reports whether one path is the other, or lies in it.
func overlap(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	rest, inside := strings.CutPrefix(b, a)
	return inside && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// agrees reports whether two plans do the same to an attribute.
func agrees(l, other planjson.Leaf) bool {
	if l.Path != other.Path {
		return overlap(l.Path, other.Path)
	}
	return l.After.Equal(other.After) || !l.InMap && l.After.IsZero() && other.After.IsZero() ||
		isIncidental(l) && l.Output || isIncidental(other) && other.Output
}

// isIncidental reports an output that any write makes unknown, or a change from one empty value to another.
func isIncidental(l planjson.Leaf) bool {
	return !l.InMap && (l.Output && l.After.IsUnknown() || l.Before.IsZero() && isBlank(l.After))
}

// isBlank reports an empty value other than 0 and false, which somebody may have set on purpose.
func isBlank(v value.Value) bool { return v.Text() == "" && v.IsZero() }

// changesOf words leaves for people.
func changesOf(s planjson.Secrets, leaves []planjson.Leaf) []Change {
	changes := make([]Change, len(leaves))
	for i, l := range leaves {
		changes[i] = Change{s.Path(l), s.Show(l, l.Before), s.Show(l, l.After)}
	}
	return changes
}
