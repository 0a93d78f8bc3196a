package main

import (
	"regexp"
	"strings"
	"testing"

	"steady.local/steady/emulator/emulatortest"
	"steady.local/steady/internal/provider/catalog/release"
	"steady.local/steady/internal/testing/enginetest"
)

var codeBlock = regexp.MustCompile("(?s)```terraform\n(.*?)```")

// The code is cut from the pages, so that what is applied is what a reader copies.
func TestExamplesApplyAndSettle(t *testing.T) {
	all := generated(t)
	snippet := func(page string, n int) string { return codeBlock.FindAllStringSubmatch(all[page], -1)[n][1] }
	applied := func(t *testing.T, config string) enginetest.Workspace {
		w := enginetest.New(t, emulatortest.Start(t).Environment(), enginetest.Steady(t))
		w.Must(w.Write("versions.tf", snippet(indexPage, 0)))
		w.Must(w.Write("main.tf", config))
		w.MustRun("apply", "-auto-approve", "-no-color")
		w.Settled()
		return w
	}
	for _, resourceType := range release.Types() {
		t.Run(resourceType.Name, func(t *testing.T) {
			t.Parallel()
			name := resourceType.Name
			config := snippet(resourcePage(name), 0)
			if resourceType.Grant != "" {
				config += snippet(resourcePage(parentOf(resourceType).Name), 0)
			}
			if release.DataSourceNamed(name) != nil {
				config += snippet(dataSourcePage(name), 0)
			}
			w := applied(t, config)

			w.MustRun("state", "rm", name+".example")
			w.Must(w.Write("import.tf", snippet(resourcePage(name), 1)))
			if said := w.MustRun("plan", "-no-color"); !strings.Contains(said, "1 to import, 0 to add") {
				t.Errorf("the import does not find the example:\n%s", said)
			}
		})
	}
	for _, source := range release.DataSources() {
		if source.Of == nil {
			t.Run(source.Name, func(t *testing.T) { applied(t, snippet(dataSourcePage(source.Name), 0)) })
		}
	}
}
