package judge

import (
	"cmp"
	"strings"

	"steady.local/steady/internal/command/rehearse/report"
	"steady.local/steady/internal/core/value"
)

// Protection is an attribute by which a provider refuses to delete a resource.
type Protection struct {
	Attribute string
	On, Off   value.Value
}

// IsOn reports whether a resource with those attributes has the protection.
func (p Protection) IsOn(attributes value.Value) bool { return attributes.Get(p.Attribute).Equal(p.On) }

// Protections are those of hashicorp/google and of Steady.
var Protections = []Protection{
	{"deletion_protection", value.Bool(true), value.Bool(false)},
	{"deletion_protection", value.String("PROTECTED"), value.String("UNPROTECTED")},
	{"deletion_protection_enabled", value.Bool(true), value.Bool(false)},
	{"deletion_policy", value.String("PREVENT"), value.String("DELETE")},
	{"delete_protection_state", value.String("DELETE_PROTECTION_ENABLED"), value.String("DELETE_PROTECTION_DISABLED")},
}

// findUndestroyable finds what cannot be deleted. A protection is deliberate, and so no finding.
func findUndestroyable(e Evidence) Verdict {
	var v Verdict
	for _, f := range e.DestroyFailures {
		if f.IsProtected {
			v.skip(f.subject(), "it is protected, so neither it nor what it depends on was destroyed")
			continue
		}
		if e.lostARace(f.Address) || (f.IsInUse && e.isUnawaited(f.Address)) {
			continue
		}

		if f.Gap != "" || f.Address == "" {
			v.skip(f.subject(), "the destroy failed: "+f.Said)
			continue
		}
		// Not every failed delete has a refusal from Google. The provider itself refuses some, such as that of a bucket which is not empty.
		reason := cmp.Or(f.Refusal, strings.TrimPrefix(f.Said, f.Address+": "))
		v.find(report.Finding{Kind: report.Undestroyable, Resource: f.Address, Reason: reason})
	}
	return v
}
