package compare

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"steady.local/steady/internal/adapter/terraform"
	"steady.local/steady/internal/command/planjson"
	"steady.local/steady/internal/core/iam"
	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/provider/catalog/release"
	"steady.local/steady/internal/provider/lifecycle"
)

// This file finds what opens access or deletes data. It needs only a plan's values, so it works on a saved plan too.

// findings returns a resource's risks, and the warnings about it.
func findings(p planjson.Resource, leaves []planjson.Leaf, observed observation, hidden planjson.Secrets) []Finding {
	found, action := []Finding{}, p.Action()
	before, after := p.Change.Before, planjson.WithUnknowns(p.Change.After, p.Change.AfterUnknown)
	if (action == planjson.Delete || action == planjson.Replace) && !isGrant(p) && strings.HasPrefix(p.Type, "google_") {
		found = append(found, Finding{Kind: deletesData, Note: "it is destroyed" + map[Action]string{planjson.Replace: ", and made anew"}[action]})
	}
	if action == planjson.Create || action == planjson.Update || action == planjson.Replace {
		found = slices.Concat(found, weakenedProtections(before, after, leaves, hidden), widenedIPFilter(before, after))
		if isGrant(p) {
			found = append(found, publicGrants(before, after, hidden)...)
		}
	}
	said := observed.Findings
	if t := release.Named(p.Type); t != nil && observed.ID == "" && (action == planjson.Update || action == planjson.Create) {
		said = findingsOf(terraform.WarningsOf(t, before, after))
	}
	for _, f := range said {
		f.Path = hidden.Path(planjson.Leaf{Path: f.Path})
		found = append(found, f)
	}
	return found
}

// findingsOf turns a plan's warnings into rows.
func findingsOf(warnings lifecycle.Diagnostics) (found []Finding) {
	for _, d := range warnings {
		f := Finding{Kind: warning, Change: Change{Path: d.Path.String()}, Note: d.Summary}
		// A plan warns of a lifecycle rule's whole condition only if the rule deletes more than before.
		if len(d.Path) == 2 && d.Path[0].Field.Name == "lifecycle_rule" && d.Path[1].Field.Name == "condition" {
			f.Kind, f.Loosens = deletesData, true
		}
		found = append(found, f)
	}
	return found
}

func isGrant(p planjson.Resource) bool {
	return slices.ContainsFunc([]string{"_iam_member", "_iam_binding", "_iam_policy"}, func(end string) bool { return strings.HasSuffix(p.Type, end) })
}

// publicGrants finds the roles that a grant of any type newly gives to everyone.
func publicGrants(before, after value.Value, hidden planjson.Secrets) (found []Finding) {
	if after.Get("policy_data").IsUnknown() {
		return []Finding{{Kind: warning, Change: Change{Path: "policy_data"}, Note: "it is not known yet, so it may let anyone in"}}
	}
	had, has := publicRoles(before), publicRoles(after)
	for _, g := range slices.SortedFunc(maps.Keys(has), func(a, b publicRole) int {
		return cmp.Compare(a.role+a.member+a.condition, b.role+b.member+b.condition)
	}) {
		if !had[g] && !had[publicRole{g.role, g.member, ""}] {
			role := value.String(g.role)
			if g.role == "" {
				role = value.Unknown
			}
			shown := hidden.Show(planjson.Leaf{After: role}, role)
			found = append(found, Finding{opensAccess, Change{Path: "role", To: shown}, "it is granted to " + g.member, true})
		}
	}
	return found
}

type publicRole struct{ role, member, condition string }

func publicRoles(grant value.Value) map[publicRole]bool {
	bindings := []value.Value{grant}
	if policy, err := iam.Parse(grant.Get("policy_data").Text()); err == nil {
		bindings = policy.Document.Get("bindings").Items()
	}
	roles := map[publicRole]bool{}
	for _, binding := range bindings {
		for _, member := range append(binding.Get("members").Texts(), binding.Get("member").Text()) {
			if member == "allUsers" || member == "allAuthenticatedUsers" {
				roles[publicRole{binding.Get("role").Text(), member, valueAt(binding, "condition", "expression").Text()}] = true
			}
		}
	}
	return roles
}

// widenedIPFilter finds a filter that stays on and lets more through.
func widenedIPFilter(before, after value.Value) []Finding {
	was, is := valueAt(before, "ip_filter").At(0), valueAt(after, "ip_filter").At(0)
	if was.Get("mode").Text() != "Enabled" || is.Get("mode").Text() != "Enabled" {
		return nil
	}
	const ranges = "allowed_ip_cidr_ranges"
	widens := gainsRange(valueAt(was, "public_network_source", ranges), valueAt(is, "public_network_source", ranges))
	for _, flag := range []string{"allow_cross_org_vpcs", "allow_all_service_agent_access"} {
		widens = widens || is.Get(flag).True() && !was.Get(flag).True()
	}
	for _, source := range is.Get("vpc_network_sources").Items() {
		widens = widens || !slices.ContainsFunc(was.Get("vpc_network_sources").Items(), func(old value.Value) bool {
			return old.Get("network").Equal(source.Get("network")) && !gainsRange(old.Get(ranges), source.Get(ranges))
		})
	}
	if !widens {
		return nil
	}
	return []Finding{{opensAccess, Change{Path: "ip_filter"}, "more networks pass it", true}}
}

func gainsRange(before, after value.Value) bool {
	return after.HasUnknown() || slices.ContainsFunc(after.Texts(), func(text string) bool {
		next, _ := netip.ParsePrefix(text) // What does not parse lies in no range.
		return !slices.ContainsFunc(before.Texts(), func(oldText string) bool {
			old, _ := netip.ParsePrefix(oldText)
			return oldText == text || old.Bits() <= next.Bits() && old.Contains(next.Addr())
		})
	})
}
