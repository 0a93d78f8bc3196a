package cloudrun

import (
	"fmt"
	"slices"

	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/provider/catalog"
	. "steady.local/steady/internal/provider/catalog/row"
)

// sameEtag reports whether state holds the listed version. Cloud Run keeps the etag when a rollout
// ends, so one that was read during a rollout proves nothing.
func sameEtag(state, document value.Value) bool {
	return !state.Get("reconciling").True() && SameVersion(state.Get("etag"), document.Get("etag"))
}

func finishV2(w catalog.Write) (value.Value, *catalog.Finding) {
	// Replies give the stage in use, which may not allow what this write adds.
	if stage := w.Config.Get("launch_stage"); !stage.IsZero() {
		w.Desired = w.Desired.Set(stage, "launchStage")
	}
	path := []string{"template"}
	if w.Desired.Get("template", "template").Exists() {
		path = append(path, "template")
	}
	if template := w.Desired.Get(path...); !template.Equal(w.Live.Get(path...)) {
		w.Desired = w.Desired.Set(tidyContainers(template, outdatedMounts(template, w.Live.Get(path...), w.Planned.Get(path...))), path...)
	}
	return dropUsedRevisionName(w, w.Config.Get("template", "revision"), "template.revision", []string{"template"}, "revision")
}

var onlyRequestBilling = value.MustParse(`{"cpuIdle": true}`)

// tidyContainers removes the mounts of those volumes, and resources that say no more than their absence does.
func tidyContainers(template value.Value, unmounted []string) value.Value {
	return template.Set(template.Get("containers").Map(func(container value.Value) value.Value {
		if container.Get("resources").Equal(onlyRequestBilling) {
			container = container.Set(value.Null, "resources")
		}
		mounts := slices.DeleteFunc(slices.Clone(container.Get("volumeMounts").Items()), func(mount value.Value) bool {
			return slices.Contains(unmounted, mount.Get("name").Text())
		})
		if len(mounts) == 0 {
			return container.Set(value.Null, "volumeMounts")
		}
		return container.Set(value.List(mounts...), "volumeMounts")
	}), "containers")
}

// dropUsedRevisionName keeps a changed template from going out under the live revision's name,
// which Google refuses for good. The name lies at the inner path within the template.
func dropUsedRevisionName(w catalog.Write, configured value.Value, field string, template []string, inner ...string) (value.Value, *catalog.Finding) {
	name := slices.Concat(template, inner)
	used := w.Live.Get(name...)
	if used.IsZero() || !w.Desired.Get(name...).Equal(used) || !w.NewRevision && w.Desired.Get(template...).Equal(w.Live.Get(template...)) {
		return w.Desired, nil
	}
	if configured.Equal(used) {
		return value.Null, &catalog.Finding{Field: field, Summary: "the revision name is already used", Detail: fmt.Sprintf(
			"The template changes, which makes a revision, but %s exists. Give a new name, or none. Nothing was written.", used)}
	}
	return w.Desired.Set(value.Null, name...), nil
}
