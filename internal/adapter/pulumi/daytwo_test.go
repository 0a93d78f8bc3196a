package pulumi

import (
	"testing"
)

func TestGrantsOutliveAReplacement(t *testing.T) {
	const member = `{"bucket": "steady-data", "member": "allUsers", "role": "roles/storage.objectViewer"}`
	for _, grantComesFirst := range []bool{true, false} {
		f, g := newFixture(t, "steady:storage/bucket:Bucket"), newFixture(t, "steady:storage/bucketIAMMember:BucketIAMMember")
		f.up("create", bucket(""))
		g.server = f.server
		g.up("create", member)

		f.must(f.configure(`{}`))
		if g.server = f.server; grantComesFirst {
			g.plans("same", member)
		}
		replacement := f.plans("replace", `{"name": "steady-data", "location": "EU"}`)
		if f.must(f.apply(replacement)); !grantComesFirst {
			f.says(f.warned(), "drops the grants that this configuration does not hold")
			g.up("update", member)
		}
		f.says(f.live(bucketURL+"/iam").String(), "allUsers")
	}
}

func TestPreviewsWarnAndRefuse(t *testing.T) {
	f := newFixture(t, "steady:cloudrunv2/service:Service")
	const program = `{"name": "app", "location": "us-central1", `
	f.up("create", program+`"template": {"revision": "app-blue", "containers": [{"image": "example/app:1"}]}}`)
	f.plans("update", program+`"traffics": [{"revision": "app-blue", "percent": 100}], "template": {"containers": [{"image": "example/app:2"}]}}`)
	f.says(f.warned(), "traffics: the new revision will serve no traffic")

	_, err := f.preview(object(program + `"template": {"containers": [{"image": "example/app:1", "resources": {"limits": {"gpu": "1"}}}]}}`))
	f.fails(err, "only limits are")
	_, err = f.preview(object(`{"name": "renamed", "location": "us-central1", "template": {"containers": [{"image": "example/app:1"}]}}`))
	f.fails(err, "deletionProtection: it forbids deleting")
}
