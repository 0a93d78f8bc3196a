package lifecycle

import (
	"os"
	"testing"
	"time"

	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/provider/catalog/release"
)

func TestANoticeIsOfOneParentInOneRun(t *testing.T) {
	p, _ := Configure(value.Null, Host{Getenv: func(string) string { return "" }})
	at := func(typeName, project, name string) target {
		return p.target(release.Named(typeName), value.MustParse(`{"location": "us-central1"}`).Set(value.String(project), "project").Set(value.String(name), "name"))
	}
	const service, grant = "google_cloud_run_v2_service", "google_cloud_run_v2_service_iam_member"
	notices := Notices{Dir: t.TempDir(), Run: 1}
	check := func(n Notices, s target, want bool) {
		t.Helper()
		if n.replacesParentOf(s) != want {
			t.Errorf("run %d, %v: want %v", n.Run, s.ref, want)
		}
	}
	post := func(s target) {
		t.Helper()
		if err := notices.post(s); err != nil {
			t.Fatal(err)
		}
	}
	post(at(service, "demo", "app"))
	check(notices, at(grant, "demo", "app"), true)
	check(notices, at(grant, "123456", "app"), true)
	check(notices, at(grant, "other", "app"), false)
	check(notices, at(grant, "demo", "web"), false)
	check(Notices{Dir: notices.Dir, Run: 2}, at(grant, "demo", "app"), false)

	folder, _ := notices.place(at(service, "demo", "app"))
	if err := os.Chtimes(folder, time.Time{}, time.Now().Add(-48*time.Hour)); err != nil {
		t.Fatal(err)
	}
	post(at(service, "demo", "web"))
	check(notices, at(grant, "demo", "app"), false)
	check(notices, at(grant, "demo", "web"), true)
	notices.withdraw(at(service, "demo", "web"))
	check(notices, at(grant, "demo", "web"), false)
}
