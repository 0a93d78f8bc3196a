package storage

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/provider/catalog"
	. "steady.local/steady/internal/provider/catalog/row"
)

func checkSoftDeletes(seconds value.Value) error {
	if n := seconds.Int(); n != 0 && (n < 7*day || n > 90*day) {
		return fmt.Errorf("%d is neither 0 nor between %d (7 days) and %d (90 days)", n, 7*day, 90*day)
	}
	return nil
}

func checkBucket(c catalog.Change) []catalog.Finding {
	findings := warnOfWiderDeletes(c)
	if !c.IsEarly && c.ChangedAt("hierarchical_namespace.enabled").True() && c.Config.Get("uniform_bucket_level_access").IsZero() {
		findings = append(findings, catalog.Refuse("uniform_bucket_level_access", "a hierarchical namespace needs uniform access", "Set it to true.")...)
	}
	if c.ChangedAt("rpo").Text() == "ASYNC_TURBO" && isNoDualRegion(c.PlannedAt("location").Text()) && c.PlannedAt("custom_placement_config").IsNull() {
		findings = append(findings, catalog.Refuse("rpo", "turbo replication needs a dual-region bucket", "Remove it, or give the bucket two regions.")...)
	}
	if n := c.ChangedAt("terraform_labels").Len(); n > maxLabels {
		findings = append(findings, catalog.Refuse("labels", "too many", fmt.Sprintf("With the provider's there are %d, and a bucket takes %d.", n, maxLabels))...)
	}
	for i, rule := range c.PlannedAt("lifecycle_rule").Items() { // cloud.google.com/storage/docs/autoclass, under "Restrictions"
		if c.PlannedAt("autoclass.enabled").True() && (rule.Get("action", "type").Text() == "SetStorageClass" || rule.Get("condition", "matches_storage_class").Len() > 0) {
			findings = append(findings, catalog.Refuse("lifecycle_rule", "Autoclass chooses the storage class",
				"Switch Autoclass off, or use neither SetStorageClass nor matches_storage_class in a rule.", i)...)
		}
	}
	was, next := c.Prior.Get("retention_policy"), c.PlannedAt("retention_policy")
	locked, period := next.Get("is_locked"), next.Get("retention_period")
	switch {
	case !was.Get("is_locked").True() && locked.True():
		findings = append(findings, catalog.Finding{Warning: true, Field: "retention_policy.is_locked", Summary: "the retention policy will be locked",
			Detail: "It locks at " + describePeriod(period) + ". That is for good: the period can then only grow, and the bucket cannot be deleted while it holds a retained object."})
	case !was.Get("is_locked").True():
	case !locked.IsUnknown() && !locked.True(), period.Exists() && period.Int() < was.Get("retention_period").Int():
		findings = append(findings, catalog.Refuse("retention_policy", "the retention policy is locked", fmt.Sprintf(
			"It cannot be removed, unlocked or shortened. Keep is_locked = true and a retention_period of at least %s.", was.Get("retention_period").Text()))...)
	}
	return findings
}

// isNoDualRegion is true of a multi-region and of a single region. The predefined dual-regions have codes such as NAM4.
func isNoDualRegion(location string) bool {
	return slices.Contains([]string{"US", "EU", "ASIA"}, strings.ToUpper(location)) || strings.Contains(location, "-") && !strings.Contains(location, "+")
}

func describePeriod(seconds value.Value) string {
	if !seconds.Exists() {
		return "a period that is not known yet"
	}
	return fmt.Sprintf("%d seconds (%.4g days)", seconds.Int(), float64(seconds.Int())/day)
}

func sameUpdateTime(state, bucket value.Value) bool {
	return SameVersion(state.Get("updated"), bucket.Get("updated"))
}

// beforeWrite switches Autoclass off with nothing else said, as gcloud does. The cloud then holds no
// class, so switching it on sends the planned one, whether or not that changed.
func beforeWrite(w catalog.Write) value.Value {
	w.Desired = disableRemovedFilter(w)
	was, is := w.Live.Get("autoclass", "enabled").True(), w.Desired.Get("autoclass", "enabled").True()
	if was && !is {
		return w.Desired.Set(value.MustParse(`{"enabled": false}`), "autoclass")
	}
	if class := w.Planned.Get("autoclass", "terminal_storage_class"); is && !was && class.Text() != "" {
		return w.Desired.Set(class, "autoclass", "terminalStorageClass")
	}
	return w.Desired
}

// disableRemovedFilter switches an IP filter off as gcloud does, since one cannot be taken off a bucket.
func disableRemovedFilter(w catalog.Write) value.Value {
	if w.Live.Get("ipFilter").IsNull() || w.Desired.Get("ipFilter").Exists() {
		return w.Desired
	}
	return w.Desired.Set(value.MustParse(`{"mode": "Disabled"}`), "ipFilter")
}

func checkWebsite(website value.Value) error {
	if website.Get("main_page_suffix").IsNull() && website.Get("not_found_page").IsNull() {
		return errors.New("it needs main_page_suffix or not_found_page")
	}
	return nil
}

// refuseAnotherLock stops a write that would lock in a period which the plan did not show as locked.
func refuseAnotherLock(w catalog.Write, _ value.Value) []catalog.Finding {
	desired, planned := w.Desired.Get("retentionPolicy"), w.Planned.Get("retention_policy")
	asPlanned := planned.Get("is_locked").True() && desired.Get("retentionPeriod").Int() == planned.Get("retention_period").Int()
	if !desired.Get("isLocked").True() || asPlanned || desired.Equal(w.Live.Get("retentionPolicy")) {
		return nil
	}
	return catalog.Refuse("retention_policy", "someone changed the retention policy after the plan",
		"The write would lock in a period that the plan did not show, and a lock cannot be undone. Nothing was written. Plan again.")
}
