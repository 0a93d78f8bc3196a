package catalog

import (
	"slices"

	"steady.local/steady/internal/plan"
	"steady.local/steady/internal/value"
)

// Cloud Run mounts a Cloud SQL volume in the main container if no container asks for it.

// isCloudSQLMount recognises the mount that Cloud Run adds for a Cloud SQL volume.
func isCloudSQLMount(mount value.Value, scope plan.Scope) bool {
	return mount.Get("mount_path").Text() == "/cloudsql" && slices.ContainsFunc(scope.Find("volumes").Items(), func(volume value.Value) bool {
		return volume.Get("name").Equal(mount.Get("name")) && volume.Get("cloud_sql_instance").Exists()
	})
}

// outdatedMounts names the Cloud SQL volumes whose implied mount must not be sent back: the volume
// is gone, or another container becomes the main one. The first two templates are documents.
func outdatedMounts(desired, live, planned value.Value) (volumes []string) {
	for _, volume := range live.Get("volumes").Items() {
		if !volume.Get("cloudSqlInstance").Exists() {
			continue
		}
		name := volume.Get("name")
		implied := slices.Equal(mounters(live, "volumeMounts", name), []int{mainContainer(live)}) && mounters(planned, "volume_mounts", name) == nil
		if !hasItemNamed(desired.Get("volumes"), name) || implied && !slices.Contains(mounters(desired, "volumeMounts", name), mainContainer(desired)) {
			volumes = append(volumes, name.Text())
		}
	}
	return volumes
}

// mounters returns the containers that have a volume among their mounts.
func mounters(template value.Value, mounts string, volume value.Value) (indexes []int) {
	for i, container := range template.Get("containers").Items() {
		if hasItemNamed(container.Get(mounts), volume) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func hasItemNamed(list, name value.Value) bool {
	return slices.ContainsFunc(list.Items(), func(item value.Value) bool { return item.Get("name").Equal(name) })
}

// mainContainer is the one with a port, or else the first.
func mainContainer(template value.Value) int {
	return max(0, slices.IndexFunc(template.Get("containers").Items(), func(container value.Value) bool { return hasPorts(container.Get("ports")) }))
}
