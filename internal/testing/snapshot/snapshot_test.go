package snapshot

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"steady.local/steady/internal/provider/catalog/release"
)

func TestTheCatalogOfEachReleaseIsItsSnapshot(t *testing.T) {
	for _, r := range Claimed() {
		theirs, err := Load(r)
		if lines := Compare(r, theirs); err != nil || len(lines) > 0 {
			t.Errorf("%+v: %v\n%s", r, err, strings.Join(lines, "\n"))
		}
		if release.Newest.IsBefore(r.Version) {
			t.Errorf("release.Newest is older than %s", r.Version)
		}
	}
	if !slices.Contains(Claimed(), release.Newest) {
		t.Error("release.Newest has no snapshot")
	}
}

func TestCompareNamesWhatANewReleaseChanges(t *testing.T) {
	const job = "resource.google_cloud_run_v2_job"
	next, err := Load(release.Newest)
	if err != nil {
		t.Fatal(err)
	}
	next[job], next[job+".paused"], next[job+".client"] = head(1), Entry{"bool", "optional", 0}, Entry{"string", "optional+computed", 0}
	delete(next, job+".client_version")
	want := []string{
		job + ": the catalog has schema - 0, and the release schema - 1",
		job + ".client: the catalog has string optional 0, and the release string optional+computed 0",
		job + `.paused: add Flag("paused", "…", Since("8.0.0"))`,
		job + ".client_version: the release lacks it, so mark it with Since, Until or Beta",
	}
	if difference := cmp.Diff(want, Compare(release.Newest, next)); difference != "" {
		t.Error(difference)
	}
}
