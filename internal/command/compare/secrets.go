package compare

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"steady.local/steady/internal/core/value"
)

// secrets are the texts that the engine marks as sensitive somewhere. A provider may copy one to
// where it is not marked, as it does from default_labels into a resource's labels.
type secrets []string

// shortSecret is the length under which a text is in too many others by chance.
const shortSecret = 4

func (s secrets) add(v value.Value) secrets {
	if v.Kind() == value.StringKind && v.Text() != "" {
		return append(s, v.Text())
	}
	for _, item := range v.Items() {
		s = s.add(item)
	}
	for _, member := range v.Members() {
		s = s.add(member)
	}
	return s
}

func (s secrets) with(leaves []leaf) secrets {
	s = slices.Clip(s)
	for _, l := range leaves {
		if l.sensitive {
			s = s.add(l.before).add(l.after)
		}
	}
	return s
}

func (s secrets) in(v value.Value) bool {
	return slices.ContainsFunc(secrets{}.add(v), func(text string) bool {
		return slices.ContainsFunc(s, func(secret string) bool {
			return text == secret || len(secret) >= shortSecret && strings.Contains(text, secret)
		})
	})
}

// show hides both of a leaf's values if it hides either: what a secret replaces was one too.
func (s secrets) show(l leaf, v value.Value) string {
	switch {
	case v.IsNull():
		return "(unset)"
	case v.IsUnknown():
		return "(known after apply)"
	case l.sensitive || s.in(l.before) || s.in(l.after):
		return "(sensitive)"
	}
	return v.String()
}

var quotedKey = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// path returns a leaf's path, with any key or item name hidden that holds a secret.
func (s secrets) path(l leaf) string {
	return quotedKey.ReplaceAllStringFunc(l.path, func(quoted string) string {
		if key, _ := strconv.Unquote(quoted); s.in(value.String(key)) {
			return "(sensitive)"
		}
		return quoted
	})
}

func (s secrets) changes(leaves []leaf) []Change {
	changes := make([]Change, len(leaves))
	for i, l := range leaves {
		changes[i] = Change{s.path(l), s.show(l, l.before), s.show(l, l.after)}
	}
	return changes
}
