package settle

import (
	"slices"
	"strconv"

	"steady.local/steady/internal/core/value"
)

// Change is one resource's plan, as the incumbent made it. Prior is null for a create.
type Change struct {
	Schema                 *Node
	Release                string
	Config, Prior, Planned value.Value
	// Replace has the paths that force a replacement.
	Replace []Path
	Record  Record
}

// seen returns the record's entry for a difference, if it is of the same values and the same release.
func (c Change) seen() func(difference) Seen {
	byPath := map[string]Seen{}
	for _, entry := range c.Record.Differences {
		byPath[entry.Path.key()] = entry
	}
	return func(d difference) Seen {
		now := Seen{Path: d.path, Asked: d.askedDigest(), Held: heldDigest(d.node, d.have)}
		if entry := byPath[d.path.key()]; c.Record.Release == c.Release && entry.Asked == now.Asked && entry.Held == now.Held {
			return entry
		}
		return now
	}
}

// Learn returns the record after an apply of the change that succeeded. The read-back is what a refresh
// gave just afterwards. The apply's own result will not do, since it repeats the plan's sets and zeros.
func (c Change) Learn(readBack value.Value) Record {
	if c.Config.HasUnknown() || readBack.HasUnknown() {
		return c.Record
	}
	next, seen := Record{Release: c.Release, Settings: c.settingsAfter(readBack)}, c.seen()
	for _, d := range differences(c.Schema, c.Config, c.Planned, c.Prior.Or(readBack)) {
		entry := seen(d)
		switch {
		case d.secret, c.Prior.IsNull() && d.want.IsUnknown():
			continue
		case c.Prior.IsNull():
			entry.Added = leeway{order: true, additions: true}.allows(d.node, d.want, d.have)
		case heldDigest(d.node, d.path.in(readBack)) != entry.Held:
			continue // The update changed it, so whatever differs later is drift.
		}
		entry.Tried = true
		next.Differences = append(next.Differences, entry)
	}
	if c.Record.Release == c.Release {
		next.Differences = merge(c.Record.Forget(c.Schema, readBack).Differences, next.Differences)
	}
	return next
}

// merge returns the entries of both lists, and the later one's where they are for one place.
func merge(earlier, later []Seen) []Seen {
	taken := map[string]bool{}
	for _, entry := range later {
		taken[entry.Path.key()] = true
	}
	return append(slices.DeleteFunc(slices.Clone(earlier), func(entry Seen) bool { return taken[entry.Path.key()] }), later...)
}

// Forget returns the record without the places at which the cloud now holds something else.
func (r Record) Forget(schema *Node, state value.Value) Record {
	hasMoved := func(entry Seen) bool { return heldDigest(entry.Path.node(schema), entry.Path.in(state)) != entry.Held }
	r.Differences, r.Settings = slices.DeleteFunc(slices.Clone(r.Differences), hasMoved), slices.DeleteFunc(slices.Clone(r.Settings), hasMoved)
	return r
}

// notSettings say where a resource is, or live in state alone. Nothing stays in force when they are removed.
var notSettings = []string{"id", "name", "project", "region", "zone", "location", "deletion_policy", "timeouts"}

// settingsAfter returns the configured values that the provider would keep if they were removed, along
// with those that it is keeping already. A schema does not say which blocks are computed, so any may be.
func (c Change) settingsAfter(state value.Value) []Seen {
	var configured []Seen
	var walk func(path Path, n *Node, config, held value.Value)
	walk = func(path Path, n *Node, config, held value.Value) {
		if !isConfigured(n, config) || n.Sensitive || len(path) == 1 && slices.Contains(notSettings, path[0]) {
			return
		}
		saysSomething := n.Computed && isConfigured(n, held) || n.Block && !(leeway{}).allows(n, value.Null, held)
		if saysSomething && !n.holdsSecret(held) {
			configured = append(configured, Seen{Path: path, Held: heldDigest(n, held)})
		}
		switch {
		case n.Kind == Object:
			for _, name := range config.Names() {
				walk(path.to(name), n.below(name), config.Get(name), held.Get(name))
			}
		case n.Kind == List && n.Block:
			for i, item := range config.Items() {
				walk(path.to(strconv.Itoa(i)), n.Item, item, held.At(i))
			}
		}
	}
	walk(nil, c.Schema, c.Config, state)
	return merge(c.Record.Forget(c.Schema, state).Settings, configured)
}

// isConfigured counts false and 0 as values, but not an empty text or collection.
func isConfigured(n *Node, v value.Value) bool {
	return !v.IsNull() && (!v.IsZero() || n.Kind == Flag || n.Kind == Number)
}
