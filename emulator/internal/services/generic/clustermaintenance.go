package generic

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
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
		isTooLong := badStart == nil && badEnd == nil && end.Sub(start) > 90*resource.Day
		r.If(isTooLong && !isScoped, field, "The exclusion %s stops every upgrade, so it can last at most 90 days. Give it a narrower scope.", name)
		r.If(isScoped && hasLeftChannels(cluster), field, "The scope of the exclusion %s needs the cluster to be in a release channel.", name)
	}
}

var (
	// weeklyRule matches a window that recurs on some days of every week, and gives the days.
	weeklyRule = regexp.MustCompile(`^FREQ=WEEKLY;BYDAY=([A-Z,]+)$`)
	// monthlyRule matches a window that recurs once a month.
	monthlyRule = regexp.MustCompile(`^FREQ=MONTHLY(;BYDAY=[-+]?\d[A-Z]+|;BYMONTHDAY=\d+|;BYSETPOS=-?\d;BYDAY=[A-Z]+|;BYDAY=[A-Z]+;BYSETPOS=-?\d)?$`)
)

var tooFrequent = regexp.MustCompile(`FREQ=(HOURLY|MINUTELY|SECONDLY)`)

// checkMaintenance refuses a recurring window that leaves Google too little time: it needs 48 hours in any 92 days, in spans of at least
// four hours. That is from cloud.google.com/kubernetes-engine/docs/concepts/maintenance-windows-and-exclusions. Refusals up to May 2026 say
// 32 days, and the guide's later, milder limit is the one that is sure to hold.
func checkMaintenance(r *platform.Refusals, recurring doc.Object) {
	start, badStart := time.Parse(time.RFC3339, recurring.Text("window.startTime"))
	end, badEnd := time.Parse(time.RFC3339, recurring.Text("window.endTime"))
	if badStart != nil || badEnd != nil {
		return
	}

	r.If(tooFrequent.MatchString(recurring.Text("recurrence")), "maintenancePolicy.recurringWindow.recurrence", "A window can recur daily at most.")

	hours := end.Sub(start).Hours()
	count, isCounted := countWindows(recurring.Text("recurrence"))
	isTooShort := hours < 4 || (isCounted && float64(count)*hours < 48)
	r.If(isTooShort, "maintenancePolicy.recurringWindow", "The maintenance policy would go longer than 92d without 48h maintenance availability of >= 4h contiguous duration. Add days or hours.")
}

// countWindows returns how many windows a recurrence is sure to have in 92 days, and whether it is of a form that can be counted.
func countWindows(recurrence string) (count int, isCounted bool) {
	if rule := weeklyRule.FindStringSubmatch(recurrence); rule != nil {
		return fewestWindows(strings.Split(rule[1], ",")), true
	}
	if recurrence == "FREQ=WEEKLY" {
		return fewestWindows([]string{"MO"}), true // Any one day gives the same count.
	}
	return 3, monthlyRule.MatchString(recurrence)
}

// fewestWindows returns how often some days of the week come in the 92 days that have the fewest of them.
func fewestWindows(days []string) int {
	const period = 92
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
