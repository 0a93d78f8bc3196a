package main

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"steady.local/steady/internal/command/rehearse/report"
	"steady.local/steady/internal/testing/enginetest"
)

// omission is a configuration from which one grant or dependency has been taken out, with the one finding that a rehearsal must give for
// it.
type omission struct {
	config, resource, fix string
	// awaited is the address that was removed from depends_on. It is empty if the resource at that address was removed too.
	awaited string
	kind    report.Kind
}

var (
	resourceBlock = regexp.MustCompile(`(?ms)^resource "(\w+)" "(\w+)" \{\n.*?^\}\n`)
	dependency    = regexp.MustCompile(`(?m)^    (\w+\.\w+),\n`)
	grantedRole   = regexp.MustCompile(`role += "(.*)"`)
)

// omissionsFrom returns one variant of the configuration for each entry of a depends_on, with that entry removed. It also returns one for
// each grant, with the grant and the entry that waits for it removed.
func omissionsFrom(config string) (all []omission) {
	roles, blocks := map[string]string{}, map[string]string{}
	for _, block := range resourceBlock.FindAllStringSubmatch(config, -1) {
		address := block[1] + "." + block[2]
		if blocks[address] = block[0]; grantedRole.MatchString(block[0]) {
			roles[address] = grantedRole.FindStringSubmatch(block[0])[1]
		}
	}
	for address, block := range blocks {
		for _, line := range dependency.FindAllStringSubmatch(block, -1) {
			if strings.HasPrefix(line[1], "google_artifact_registry_repository.") {
				continue // Waiting for an empty repository fixes nothing, so a rehearsal gives only a note for this omission.
			}
			without := strings.Replace(config, block, strings.Replace(block, line[0], "", 1), 1)
			all = append(all, omission{without, address, "depends_on = [" + line[1] + "]", line[1], report.LuckOfOrder})
			if role, isGrant := roles[line[1]]; isGrant {
				all = append(all, omission{strings.Replace(without, blocks[line[1]], "", 1), address, role, "", report.Refused})
			}
		}
	}
	return all
}

// All the configurations share one rehearsal, as modules with a project each, so that the provider's waits overlap. The correct
// configuration is applied whole. To save time, each faulty one is cut down to the two resources concerned and what they depend on. With
// STEADY_REHEARSE_WHOLE set, as in make soak, the faulty ones are applied whole too.
func TestARehearsalFindsEachGrantAndDependencyThatIsTakenOut(t *testing.T) {
	t.Parallel()
	r := newRehearsing(t, enginetest.Google(t))
	text, err := os.ReadFile("testdata/rehearse/sound.tf")
	r.Must(err)
	sound := string(text)
	omissions := omissionsFrom(sound)
	const repositories = 1
	want := len(dependency.FindAllString(sound, -1)) + len(grantedRole.FindAllString(sound, -1)) - repositories
	if size := len(resourceBlock.FindAllString(sound, -1)); size != 30 || len(omissions) != want {
		t.Fatalf("%d resources, with %d of %d omissions", size, len(omissions), want)
	}
	var calls strings.Builder
	for i, o := range append(omissions, omission{config: sound}) {
		r.Must(r.Write(fmt.Sprintf("m%d/main.tf", i), o.config))
		fmt.Fprintf(&calls, "module \"m%[1]d\" {\n  source = \"./m%[1]d\"\n  project = \"shop-%[1]d\"\n}\n", i)
	}
	r.Must(r.Write("main.tf", calls.String()))
	arguments := []string{"--", fmt.Sprintf("-target=module.m%d", len(omissions))}
	for i, o := range omissions {
		for _, address := range []string{o.resource, cmp.Or(o.awaited, o.resource)} {
			arguments = append(arguments, fmt.Sprintf("-target=module.m%d.%s", i, address))
		}
	}
	if os.Getenv("STEADY_REHEARSE_WHOLE") != "" {
		arguments = nil
	}
	found := r.report(2, arguments...)
	for i, o := range omissions {
		at := slices.IndexFunc(found.Findings, func(f report.Finding) bool {
			return f.Resource == fmt.Sprintf("module.m%d.%s", i, o.resource) && f.Kind == o.kind && strings.Contains(f.Fix, o.fix)
		})
		if at < 0 {
			t.Errorf("it missed that %s lacks %s", o.resource, o.fix)
			continue
		}
		found.Findings = slices.Delete(found.Findings, at, at+1)
	}
	if len(found.Findings)+len(found.NotChecked) > 0 {
		t.Errorf("false findings: %+v\nnot checked: %v", found.Findings, found.NotChecked)
	}
}

func TestARefusalElsewhereHidesNoMissingGrant(t *testing.T) {
	t.Parallel()
	r := newRehearsing(t, enginetest.Google(t))
	r.Must(r.Write("main.tf", `
resource "google_pubsub_topic" "rotation" { name = "rotation" }

resource "google_secret_manager_secret" "token" {
  secret_id = "token"
  topics { name = google_pubsub_topic.rotation.id }
  replication {
    auto {}
  }
}

resource "google_storage_bucket" "refused" {
  name     = "goog-data"
  location = "US"
}`))

	wantAll(t, r.run(2), "found 2 problems", "lacks pubsub.topics.publish")
}
