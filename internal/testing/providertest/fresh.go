package providertest

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"steady.local/steady/internal/core/value"
)

// sameAs requires promise 3: this cloud holds what the other does, which has no history.
func (w *world) sameAs(fresh *world, config value.Value) {
	w.t.Helper()
	if found := differences("", w.essence(w.live(config), ""), w.essence(fresh.live(config), "")); len(found) > 0 {
		w.t.Fatalf("history shows: %s\nafter %s", strings.Join(found, "; "), config)
	}
}

func differences(at string, ours, fresh value.Value) (found []string) {
	switch {
	case ours.Equal(fresh):
	case ours.Kind() == value.ObjectKind && fresh.Kind() == value.ObjectKind:
		for _, name := range slices.Compact(slices.Sorted(slices.Values(append(ours.Names(), fresh.Names()...)))) {
			found = append(found, differences(at+"."+name, ours.Get(name), fresh.Get(name))...)
		}
	case ours.Kind() == value.ListKind && ours.Len() == fresh.Len():
		for i := range ours.Items() {
			found = append(found, differences(fmt.Sprintf("%s[%d]", at, i), ours.At(i), fresh.At(i))...)
		}
	default:
		found = []string{fmt.Sprintf("%s is %s, and %s in a fresh cloud", at, ours, fresh)}
	}
	return found
}

// incidental members, by the last part of their name, differ between any two clouds or are stamps.
// A mapping's forceOverride is one too: it says how the create was asked for.
var incidental = strings.Fields(`uid etag generation metageneration observedGeneration resourceVersion creationTimestamp timeCreated
	updated uri urls status conditions terminalCondition trafficStatuses instanceSplitStatuses latestCreatedRevision latestReadyRevision
	latestCreatedExecution operation-id overrideAt nonce creator lastModifier multiRegionId client clientVersion launch-stage
	forceOverride gpu-zonal-redundancy-disabled goog-terraform-provisioned goog-pulumi-provisioned`)

// sameAsAbsent has the values that Google documents as what a member's absence means.
var sameAsAbsent = map[string]string{"medium": "Memory", "protocol": "TCP", "scalingMode": "AUTOMATIC"}

// essence is a document without what is incidental, what means the same as nothing, and any order
// that means nothing.
func (w *world) essence(v value.Value, name string) value.Value {
	if v.Kind() != value.ObjectKind || name == "condition" {
		v = v.Map(func(item value.Value) value.Value { return w.essence(item, "") })
		if slices.Contains([]string{"instances", "dataLocations"}, name) {
			slices.SortFunc(v.Items(), func(a, b value.Value) int { return strings.Compare(a.String(), b.String()) })
		}
		if name == "volumes" { // Google chooses the place of this one.
			slices.SortStableFunc(v.Items(), func(a, b value.Value) int { return a.Get("cloudSqlInstance").Len() - b.Get("cloudSqlInstance").Len() })
		}
		return v
	}
	members := value.Members{}
	for key, member := range v.Members() {
		if slices.Contains(incidental, path.Base(key)) || strings.HasSuffix(key, "Time") || w.excepted(key) {
			continue
		}
		member = w.essence(member, key)
		zeroCounts := name == "labels" || name == "annotations" || key == "maxRetries" || key == "emptyDir"
		if zeroCounts || !member.IsZero() && (sameAsAbsent[key] == "" || sameAsAbsent[key] != member.Text()) {
			members[key] = member
		}
	}
	// Spelling out the default CPU is no change, though only then is memory not filled in.
	if memory := v.Get("memory").Text(); w.behavior.NoMemoryFill && v.Get("cpu").Text() == "1000m" && (memory == "512Mi" || memory == "256Mi") {
		delete(members, "memory")
	}
	if name == "autoclass" && !v.Get("enabled").True() || name == "ipFilter" && v.Get("mode").Text() == "Disabled" {
		return value.Null
	}
	return value.Object(members)
}

// excepted names what is unowned, and a maximum that Google will not reset: it depends on quota, so
// there is none to send.
func (w *world) excepted(key string) bool {
	return slices.Contains(w.unowned, key) || w.behavior.KeepOmittedMaximum && (key == "maxInstanceCount" || path.Base(key) == "maxScale")
}
