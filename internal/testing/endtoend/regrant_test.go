package endtoend

import (
	"maps"
	"testing"

	"steady.local/steady/emulator/emulatortest"
	"steady.local/steady/internal/testing/enginetest"
)

const grantUnderAnotherBlock = `
provider "google" {
  alias = "other"
}
resource "google_storage_bucket" "it" {
  name     = "data"
  location = "US"
}
resource "google_storage_bucket_iam_member" "it" {
  provider = google.other
  bucket   = google_storage_bucket.it.name
  role     = "roles/storage.objectViewer"
  member   = "allUsers"
}
`

func TestAGrantUnderAnotherProviderBlockOutlivesAReplacement(t *testing.T) {
	t.Parallel()
	const bucket, grant = "google_storage_bucket.it", "google_storage_bucket_iam_member.it"
	w := enginetest.New(t, append(emulatortest.Start(t).Environment(), "XDG_CACHE_HOME="+t.TempDir()), enginetest.Steady(t))
	w.Apply(grantUnderAnotherBlock, all("create", bucket, grant))

	if outcome := w.Report("apply", "-auto-approve", "-replace="+bucket); !maps.Equal(outcome.Actions, map[string]string{bucket: "replace", grant: "update"}) {
		t.Errorf("the grant should be made again: %+v", outcome)
	}
	w.Settled()

	w.MustRun("taint", bucket)
	w.MustRun("plan", "-out=saved")
	w.MustRun("apply", "saved")
	w.Settled()
}
