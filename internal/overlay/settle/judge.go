// Package settle ends endless diffs in the resource types that the incumbent serves. It knows no type,
// so it acts only on what applies have shown: a difference "does not settle" if an update left it just
// as it was, or if the resource was created with it.
//
// The core is pure: Change.Judge reads a plan, and Change.Learn an apply. New wraps a provider with it.
// When in doubt, a plan is passed on untouched.
package settle

import (
	"errors"
	"fmt"
	"slices"

	"steady.local/steady/internal/core/value"
)

// Verdict is what the record says about a plan.
type Verdict struct {
	// Quiet is true if the plan is to be empty, because every change in it is harmless or accepted.
	Quiet    bool
	Findings []Finding
	// Undecided has the differences that would go quiet if the plan's unknowns turned out to change nothing.
	Undecided []Path
}

// Finding is one place that does not settle, or one removed setting that stays in force.
type Finding struct {
	Path Path
	// Shape is empty for a setting that stays in force.
	Shape    Shape
	Accepted bool
	// Want is the planned value, and Have the cloud's.
	Want, Have value.Value
}

// Judge decides whether the plan of a resource that exists can be empty.
func (c Change) Judge() Verdict {
	verdict, seen := Verdict{Findings: c.inForce()}, c.seen()
	var quiet []Path
	isOpen, isVague := false, c.Config.HasUnknown()
	for _, d := range c.changes() {
		entry := seen(d)
		isKnown, shape := !d.secret && !d.config.HasUnknown() && (entry.Tried || entry.Accepted), d.shape(entry.Added)
		switch {
		case d.isSideEffect() || d.config.HasUnknown():
			isVague = isVague || !isKnown
			continue
		case isKnown && (entry.Accepted || shape != Other):
			quiet = append(quiet, d.path)
		default:
			isOpen = true
		}
		if isKnown {
			verdict.Findings = append(verdict.Findings, Finding{d.path, shape, entry.Accepted, d.want, d.have})
		}
	}
	if isOpen || !c.explainsReplacement(quiet) {
		return verdict
	}
	if verdict.Quiet = !isVague && len(quiet) > 0; isVague {
		verdict.Undecided = quiet
	}
	return verdict
}

// changes returns the plan's differences. The plan of a replacement forgets all that was computed, which is no change of its own.
func (c Change) changes() []difference {
	return slices.DeleteFunc(differences(c.Schema, c.Config, c.Planned, c.Prior), func(d difference) bool { return len(c.Replace) > 0 && d.isSideEffect() })
}

// explainsReplacement reports whether each path that forces a replacement is at one of those differences.
// The incumbent's library adds the id to every such list.
func (c Change) explainsReplacement(paths []Path) bool {
	return !slices.ContainsFunc(c.Replace, func(cause Path) bool {
		return cause.key() != "id" && !slices.ContainsFunc(paths, func(path Path) bool {
			shared := min(len(cause), len(path))
			return slices.Equal(cause[:shared], path[:shared])
		})
	})
}

// inForce finds the outermost settings that have left the configuration and that the plan keeps.
func (c Change) inForce() (found []Finding) {
	removed := map[string]bool{}
	for _, entry := range slices.SortedFunc(slices.Values(c.Record.Settings), func(a, b Seen) int { return slices.Compare(a.Path, b.Path) }) {
		n, held := entry.Path.node(c.Schema), entry.Path.in(c.Prior)
		if isConfigured(n, entry.Path.in(c.Config)) || heldDigest(n, held) != entry.Held {
			continue
		}
		isInner := false
		for length := range entry.Path {
			isInner = isInner || removed[entry.Path[:length].key()]
		}
		if removed[entry.Path.key()] = true; !isInner && entry.Path.in(c.Planned).Equal(held) {
			found = append(found, Finding{Path: entry.Path, Have: held})
		}
	}
	return found
}

// Accept returns the record with all of the plan's differences accepted.
func (c Change) Accept() (Record, error) {
	var accepted []Seen
	var paths []Path
	seen := c.seen()
	for _, d := range c.changes() {
		if d.secret {
			attribute, _ := d.path.attribute(c.Schema)
			return Record{}, fmt.Errorf("%s is sensitive, and a change to a sensitive value always shows", attribute.format(c.Schema))
		}
		entry := seen(d)
		entry.Accepted = true
		if accepted = append(accepted, entry); !d.isSideEffect() {
			paths = append(paths, d.path)
		}
	}
	switch {
	case c.Config.HasUnknown():
		return Record{}, errors.New("its configuration has values that are not known yet: apply what they come from first")
	case len(paths) == 0 || !c.explainsReplacement(paths):
		return Record{}, errors.New("the provider plans it for a reason that no value shows")
	}
	next := c.Record
	if next.Release != c.Release {
		next.Release, next.Differences = c.Release, nil
	}
	next.Differences = merge(next.Differences, accepted)
	return next, nil
}

// WithoutAccepted returns the record as it would be had nothing been accepted, and whether anything was.
func (r Record) WithoutAccepted() (_ Record, found bool) {
	var kept []Seen
	for _, entry := range r.Differences {
		found = found || entry.Accepted
		if entry.Accepted = false; entry.Tried {
			kept = append(kept, entry)
		}
	}
	r.Differences = kept
	return r, found
}
