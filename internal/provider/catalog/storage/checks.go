package storage

import (
	"fmt"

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
	var findings []catalog.Finding
	if c.ChangedAt("hierarchical_namespace.enabled").True() && c.Config.Get("uniform_bucket_level_access").IsZero() {
		findings = catalog.Refuse("uniform_bucket_level_access", "a hierarchical namespace needs uniform access", "Set it to true.")
	}
	if n := c.ChangedAt("terraform_labels").Len(); n > maxLabels {
		findings = append(findings, catalog.Refuse("labels", "too many", fmt.Sprintf("With the provider's there are %d, and a bucket takes %d.", n, maxLabels))...)
	}
	was, next := c.Prior.Get("retention_policy"), c.PlannedAt("retention_policy")
	locked, period := next.Get("is_locked"), next.Get("retention_period")
	switch {
	case !was.Get("is_locked").True() && locked.True():
		findings = append(findings, catalog.Finding{Warning: true, Field: "retention_policy.is_locked", Summary: "the retention policy will be locked",
			Detail: "That is for good: the period can then only grow, and the bucket cannot be deleted while it holds a retained object."})
	case !was.Get("is_locked").True():
	case !locked.IsUnknown() && !locked.True(), period.Exists() && period.Int() < was.Get("retention_period").Int():
		findings = append(findings, catalog.Refuse("retention_policy", "the retention policy is locked", fmt.Sprintf(
			"It cannot be removed, unlocked or shortened. Keep is_locked = true and a retention_period of at least %s.", was.Get("retention_period").Text()))...)
	}
	return findings
}

func sameUpdateTime(state, bucket value.Value) bool {
	return SameVersion(state.Get("updated"), bucket.Get("updated"))
}

// finishBucket switches Autoclass off with nothing else said, as gcloud does. So it is switched on
// with the configured class, whether or not that changed.
func finishBucket(w catalog.Write) (value.Value, *catalog.Finding) {
	was, is := w.Live.Get("autoclass", "enabled").True(), w.Desired.Get("autoclass", "enabled").True()
	if was && !is {
		return w.Desired.Set(value.MustParse(`{"enabled": false}`), "autoclass"), nil
	}
	if class := w.Config.Get("autoclass", "terminal_storage_class"); is && !was && !class.IsZero() {
		return w.Desired.Set(class, "autoclass", "terminalStorageClass"), nil
	}
	return w.Desired, nil
}
