package apimap_test

import (
	"testing"

	"steady.local/steady/internal/core/apimap"
	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/provider/catalog/release"
)

func TestWriteChangesOnlyWhatThePlanChanged(t *testing.T) {
	for name, c := range map[string]struct{ resource, prior, planned, live, want string }{
		"members that Steady never heard of survive at every depth": {
			"google_cloud_run_v2_service",
			`{"template": {"containers": [{"image": "a"}]}}`, `{"template": {"containers": [{"image": "b"}]}}`,
			`{"new": 1.50, "template": {"new": {}, "containers": [{"image": "a", "new": [0]}]}}`,
			`{"new": 1.50, "template": {"new": {}, "containers": [{"image": "b", "new": [0]}]}}`,
		},
		"so does what others did after the plan": {
			"google_cloud_run_v2_service",
			`{"template": {"containers": [{"image": "a", "env": [{"name": "GONE"}, {"name": "OLD"}]}]}}`,
			`{"template": {"containers": [{"image": "a", "env": [{"name": "GONE"}, {"name": "OURS"}]}]}}`,
			`{"template": {"containers": [{"image": "theirs", "env": [{"name": "THEIRS"}, {"name": "OLD"}]}]}}`,
			`{"template": {"containers": [{"image": "theirs", "env": [{"name": "OURS"}, {"name": "THEIRS"}]}]}}`,
		},
		"an unknown condition stays with its rule": {
			"google_storage_bucket",
			`{"lifecycle_rule": [{"action": {"type": "Delete"}, "condition": {"age": 1}}]}`,
			`{"lifecycle_rule": [{"action": {"type": "Delete"}, "condition": {"age": 9}}, {"action": {"type": "Delete"}, "condition": {"age": 1}}]}`,
			`{"lifecycle": {"rule": [{"action": {"type": "Delete"}, "condition": {"age": 1, "matchesPattern": "x"}}]}}`,
			`{"lifecycle": {"rule": [{"action": {"type": "Delete"}, "condition": {"age": 9}},
				{"action": {"type": "Delete"}, "condition": {"age": 1, "matchesPattern": "x"}}]}}`,
		},
		"an equal spelling in the cloud is not rewritten": {
			"google_cloud_run_v2_service", `{"template": {"timeout": "9s"}}`, `{"template": {"timeout": "3.5s"}}`,
			`{"template": {"timeout": "3.500s"}}`, `{"template": {"timeout": "3.500s"}}`,
		},
	} {
		codec := apimap.Codec{Fields: release.Named(c.resource).Fields}
		if got := codec.Write(value.MustParse(c.prior), value.MustParse(c.planned), value.MustParse(c.live)); !got.Equal(value.MustParse(c.want)) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}
