package generic

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
)

// This file has what strict mode refuses in the versions and the maintenance policy of a cluster of Kubernetes Engine.

// oldestMinor is the minor version of Kubernetes before which every one has left extended support too
// (cloud.google.com/kubernetes-engine/docs/release-schedule).
const oldestMinor = 30

var kubernetesRelease = regexp.MustCompile(`^1\.(\d+)(\.|$)`)

// checkKubernetesVersion refuses a version that has been retired (terraform-provider-google's issues 2149 and 22167).
func checkKubernetesVersion(r *platform.Refusals, field, version string) {
	if release := kubernetesRelease.FindStringSubmatch(version); release != nil {
		minor, _ := strconv.Atoi(release[1]) // The pattern has checked it.
		r.If(minor < oldestMinor, field, "Version %q is unsupported: it has been retired. Name a current one, or leave the choice to the release channel.", version)
	}
}

// checkExclusions refuses a period with no maintenance that its cluster cannot have
// (cloud.google.com/kubernetes-engine/docs/concepts/maintenance-windows-and-exclusions).
func checkExclusions(r *platform.Refusals, cluster doc.Object) {
	const field = "maintenancePolicy.maintenanceExclusion"
	exclusions := cluster.Object("maintenancePolicy.window.maintenanceExclusions")
	for _, name := range exclusions.Keys() {
		exclusion, _ := exclusions[name].(doc.Object) // A name may have dots, so it is no path.
		start, badStart := time.Parse(time.RFC3339, exclusion.Text("startTime"))
		end, badEnd := time.Parse(time.RFC3339, exclusion.Text("endTime"))
		r.If(badStart == nil && badEnd == nil && end.Before(start), field, "The exclusion %s must end after it starts.", name)

		isScoped := strings.HasPrefix(exclusion.Text("maintenanceExclusionOptions.scope"), "NO_MINOR")
		r.If(isScoped && hasLeftChannels(cluster), field, "The scope of the exclusion %s needs the cluster to be in a release channel.", name)
	}
}

// weeklyRule matches a window that recurs on some days of every week, and gives the days.
var weeklyRule = regexp.MustCompile(`^FREQ=WEEKLY;BYDAY=([A-Z,]+)$`)

var tooFrequent = regexp.MustCompile(`FREQ=(HOURLY|MINUTELY|SECONDLY)`)

// checkMaintenance refuses a recurring window that leaves Google too little time: it needs 48 hours in any 32 days, in spans of at least
// four hours. Google's guide to maintenance windows now says 92 days, but every refusal that users quote says 32, in 2026 too
// (artisgarbage/cl303-ledger-clone-chavez 7d2d459).
func checkMaintenance(r *platform.Refusals, recurring doc.Object) {
	start, badStart := time.Parse(time.RFC3339, recurring.Text("window.startTime"))
	end, badEnd := time.Parse(time.RFC3339, recurring.Text("window.endTime"))
	if badStart != nil || badEnd != nil {
		return
	}

	r.If(tooFrequent.MatchString(recurring.Text("recurrence")), "maintenancePolicy.recurringWindow.recurrence", "A window can recur daily at most.")

	hours := end.Sub(start).Hours()
	isTooShort := hours < 4
	if rule := weeklyRule.FindStringSubmatch(recurring.Text("recurrence")); rule != nil {
		isTooShort = isTooShort || float64(fewestWindows(strings.Split(rule[1], ",")))*hours < 48
	}
	r.If(isTooShort, "maintenancePolicy.recurringWindow", "The maintenance policy would go longer than 32d without 48h maintenance availability of >= 4h contiguous duration. Add days or hours.")
}

// fewestWindows returns how often some days of the week come in the 32 days that have the fewest of them.
func fewestWindows(days []string) int {
	const period = 32
	week := []string{"MO", "TU", "WE", "TH", "FR", "SA", "SU"}

	fewest := period
	for first := range week {
		count := 0
		for day := range period {
			if slices.Contains(days, week[(first+day)%len(week)]) {
				count++
			}
		}
		fewest = min(fewest, count)
	}
	return fewest
}
