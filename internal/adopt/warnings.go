package adopt

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	goversion "github.com/hashicorp/go-version"
)

// This file looks beside a root module's code for what a change of provider would upset.

// oldVersions warns of a locked provider whose state is older than the one that Steady writes.
func oldVersions(dir string) []string {
	name := filepath.Join(dir, ".terraform.lock.hcl")
	text, _ := os.ReadFile(name) // There is none before the first init.
	lock, err := parse(name, name, text)
	if err != nil {
		return nil // The engine will say so.
	}
	var warnings []string
	for _, b := range lock.blocks(lock.body, "provider", "source") {
		source := publicRegistry.ReplaceAllString(b.Labels[0], "")
		locked, err := goversion.NewVersion(b.text("version"))
		if err == nil && (source == googleSource || source == betaSource) && locked.Segments()[0] < 7 {
			warnings = append(warnings, fmt.Sprintf("%s is locked at %s: Steady has the arguments, defaults and state of 7, so the way back may need an upgrade", source, locked))
		}
	}
	return warnings
}

var isTestFile = regexp.MustCompile(`\.(tf|tofu)test\.(hcl|json)$`).MatchString

// testFiles warns of tests, whose mocks of Google's provider would let Steady reach the real cloud.
func testFiles(dir string) []string {
	var warnings []string
	for _, folder := range []string{dir, filepath.Join(dir, "tests")} {
		entries, _ := os.ReadDir(folder) // Most modules have no tests folder.
		for _, entry := range entries {
			if isTestFile(entry.Name()) {
				warnings = append(warnings, filepath.Join(folder, entry.Name())+
					" is not rewritten: give each of its provider and mock_provider blocks for Google a twin for steady before you run it")
			}
		}
	}
	return warnings
}
