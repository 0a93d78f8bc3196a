package compare

import (
	"fmt"
	"slices"
	"strings"

	"steady.local/steady/internal/command/planjson"
	"steady.local/steady/internal/core/value"
)

// protection is a setting that protects access or data, in whichever resource type has it.
type protection struct {
	kind Kind
	// path leads through single blocks. Its last step may be a key.
	path []string
	// strength is greater the more a value protects. One that is not known yet counts as the worst that it could be.
	strength func(value.Value) int64
	note     string
}

const (
	moreSources   = "requests may come from more places"
	noIAMCheck    = "anyone may call it, with no IAM check"
	sharedAccount = "it may run as the project's default account"
	week          = 7 * 24 * 60 * 60
)

func annotation(name string) []string {
	return []string{"metadata", "annotations", "run.googleapis.com/" + name}
}

var protections = []protection{
	{opensAccess, []string{"ingress"}, ranked("INGRESS_TRAFFIC_INTERNAL_LOAD_BALANCER", "INGRESS_TRAFFIC_INTERNAL_ONLY"), moreSources},
	{opensAccess, annotation("ingress"), ranked("internal-and-cloud-load-balancing", "internal"), moreSources},
	{opensAccess, []string{"invoker_iam_disabled"}, whenOff, noIAMCheck},
	{opensAccess, annotation("invoker-iam-disabled"), func(v value.Value) int64 { return -whenOn(v) }, noIAMCheck},
	{opensAccess, []string{"iap_enabled"}, whenOn, "Identity-Aware Proxy is switched off"},
	{opensAccess, annotation("iap-enabled"), whenOn, "Identity-Aware Proxy is switched off"},
	{opensAccess, []string{"default_uri_disabled"}, whenOn, "its run.app addresses are switched on"},
	{opensAccess, annotation("default-url-disabled"), whenOn, "its run.app addresses are switched on"},
	{opensAccess, []string{"binary_authorization"}, imagePolicy, "any image may be deployed"},
	{opensAccess, annotation("binary-authorization"), func(v value.Value) int64 { return count(v.Text() != "") }, "any image may be deployed"},
	{opensAccess, []string{"template", "service_account"}, ownAccount, sharedAccount},
	{opensAccess, []string{"template", "template", "service_account"}, ownAccount, sharedAccount},
	{opensAccess, []string{"template", "spec", "service_account_name"}, ownAccount, sharedAccount},
	{opensAccess, []string{"public_access_prevention"}, ranked("enforced"), "objects can be made public"},
	{opensAccess, []string{"uniform_bucket_level_access"}, whenOn, "object ACLs grant access again"},
	{opensAccess, []string{"ip_filter", "mode"}, ranked("Enabled"), moreSources},
	{deletesData, []string{"versioning", "enabled"}, whenOn, "old versions are no longer kept"},
	{deletesData, []string{"soft_delete_policy", "retention_duration_seconds"}, softDeletes, "deleted objects can be restored for less time"},
	{deletesData, []string{"retention_policy", "retention_period"}, value.Value.Int, "objects can be deleted sooner"},
	{deletesData, []string{"default_event_based_hold"}, whenOn, "new objects are no longer held"},
	{deletesData, []string{"lifecycle_rule"}, fewerDeletes, "there is a new Delete rule"},
	{deletesData, []string{"force_destroy"}, whenOff, "a destroy would delete all that it holds"},
	{deletesData, []string{"deletion_protection"}, whenOn, "it can be destroyed"},
	{deletesData, []string{"deletion_policy"}, func(v value.Value) int64 { return min(ranked("PREVENT", "ABANDON")(v), 1) }, "it can be destroyed"},
}

func count(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}

func whenOn(v value.Value) int64  { return count(v.Text() == "true") }
func whenOff(v value.Value) int64 { return count(!v.True() && !v.IsUnknown()) }

// ranked takes the values that protect, the weakest first.
func ranked(values ...string) func(value.Value) int64 {
	return func(v value.Value) int64 { return int64(slices.Index(values, v.Text()) + 1) }
}

func ownAccount(v value.Value) int64 {
	return count(v.Text() != "" && !strings.HasSuffix(v.Text(), "-compute@developer.gserviceaccount.com"))
}

func imagePolicy(block value.Value) int64 {
	v := block.At(0)
	return count((v.Get("use_default").True() || v.Get("policy").Text() != "") && v.Get("breakglass_justification").Text() == "")
}

func softDeletes(seconds value.Value) int64 {
	if seconds.Exists() {
		return seconds.Int()
	}
	return week
}

func fewerDeletes(rules value.Value) (strength int64) {
	for _, rule := range rules.Items() {
		strength -= count(valueAt(rule, "action", "type").Text() == "Delete")
	}
	return strength
}

// valueAt follows a path through the engine's shape, in which a single block is a list of one.
func valueAt(v value.Value, path ...string) value.Value {
	for _, name := range path {
		if v.Kind() == value.ListKind {
			v = v.At(0)
		}
		v = v.Get(name)
	}
	return v
}

// weakenedProtections compares each protection before and after. A new resource has no data yet, so only its access counts.
func weakenedProtections(before, after value.Value, leaves []planjson.Leaf, hidden planjson.Secrets) (found []Finding) {
	for _, p := range protections {
		l := planjson.Leaf{Path: strings.Join(p.path, "."), Before: valueAt(before, p.path...), After: valueAt(after, p.path...)}
		if before.IsNull() && p.kind != opensAccess || p.strength(l.After) >= p.strength(l.Before) {
			continue
		}
		if p.path[0] == "metadata" {
			l.Path = fmt.Sprintf("metadata.annotations[%q]", p.path[2])
		}
		l.Sensitive = slices.ContainsFunc(leaves, func(part planjson.Leaf) bool { return part.Sensitive && overlap(part.Path, l.Path) })
		shown := Change{l.Path, hidden.Show(l, l.Before), hidden.Show(l, l.After)}
		if l.Before.Kind() == value.ListKind || l.After.Kind() == value.ListKind {
			shown = Change{Path: l.Path} // The rows of its members say the rest.
		}
		found = append(found, Finding{p.kind, shown, p.note, true})
	}
	return found
}
