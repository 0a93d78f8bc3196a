package endtoend

import (
	"regexp"
	"testing"

	"steady.local/steady/emulator/emulatortest"
	"steady.local/steady/internal/testing/enginetest"
)

var codeBlock = regexp.MustCompile("(?s)```terraform\r?\n(.*?)```")

// The code is cut from the pages that are not generated, so that what is applied is what a reader copies.
func TestTheManualsExamplesApplyAndSettle(t *testing.T) {
	for address, pages := range map[string][]string{
		"google_storage_bucket.first":     {"README.md"},
		"google_cloud_run_v2_service.app": {"docs/adopting.md", "docs/pipelines.md"},
	} {
		t.Run(address, func(t *testing.T) {
			t.Parallel()
			config := ""
			for _, page := range pages {
				for _, block := range codeBlock.FindAllStringSubmatch(read(t, enginetest.Root(), page), -1) {
					config += block[1]
				}
			}
			w := enginetest.New(t, emulatortest.Start(t).Environment(), enginetest.Steady(t))
			w.Must(w.Write("versions.tf", ""))
			w.Apply(config, actions{address: "create"})
			w.Settled()
		})
	}
}
