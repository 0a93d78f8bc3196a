package cloudscheduler

import (
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // A system may lack the older names of time zones, or all of them.
	"unicode/utf8"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/resource"
)

// jobRules checks a job, in strict mode only. The rules are from the discovery document, and from users' reports.
func jobRules(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	body, zone := o.Body, o.Body.Text("timeZone")
	_, err := time.LoadLocation(zone)
	mayBeAbbreviation := !strings.ContainsAny(zone, "/ ")

	r.If(err != nil && !mayBeAbbreviation, "timeZone", "Schedule or time zone is invalid: the time zone must be a name from the tz database.")
	r.If(!isCronInRange(body.Text("schedule")), "schedule", "Schedule or time zone is invalid: a field of the schedule is out of range.")
	r.If(quartzSchedule.MatchString(body.Text("schedule")), "schedule", "Schedule or time zone is invalid: a day of the month is a number, and cannot be L or W.")
	r.If(otherInterval.MatchString(body.Text("schedule")), "schedule", "Schedule or time zone is invalid: an interval is in minutes or hours. Write a cron schedule.")
	r.Add(resource.CheckNumber(body, "retryConfig.retryCount", 0, 5))
	r.Offered("Cloud Scheduler", o.Name.In("locations"), lackingRegions...)
	r.If(utf8.RuneCountInString(body.Text("description")) > 500, "description", "must be at most 500 characters.")

	if target := body.Object("appEngineHttpTarget"); target != nil {
		address, takesBody := target.Text("relativeUri"), slices.Contains([]string{"", "POST", "PUT"}, target.Text("httpMethod"))
		r.If(address != "" && address[0] != '/', "appEngineHttpTarget.relativeUri", "must begin with a slash.")
		r.If(target.Has("body") && !takesBody, "appEngineHttpTarget.body", "A body is allowed only with the method POST or PUT.")
		r.If(!c.Require(c.Name("appengine", "apps").Child(o.Name.In("projects"))), "appEngineHttpTarget", "The project must have an App Engine application.")
	}

	if target := body.Object("pubsubTarget"); target != nil {
		r.Form(body, "pubsubTarget.topicName", platform.TopicForm)
		r.If(len(target.Present("data", "attributes")) == 0, "pubsubTarget.data", "A Pub/Sub message must have either data or an attribute.")
	}

	if target := body.Object("httpTarget"); target != nil {
		address, _ := url.Parse(target.Text("uri")) // The job's write has parsed it.
		takesBody := slices.Contains([]string{"", "POST", "PUT", "PATCH"}, target.Text("httpMethod"))

		r.If(target.Has("body") && !takesBody, "httpTarget.body", "A body is allowed only with the method POST, PUT or PATCH.")
		r.If(target.Has("oauthToken") && !strings.HasSuffix(address.Hostname(), ".googleapis.com"), "httpTarget.uri", "With an OAuth token, the host must end with .googleapis.com. Use an OIDC token.")
		r.If(target.Has("oidcToken") && address.Scheme != "https", "httpTarget.uri", "must begin with https:// where a token is sent.")
		r.If(target.Has("oidcToken") && target.Has("oauthToken"), "httpTarget", "Only one of oauthToken and oidcToken can be set.")
		r.If(address.Host == "" || strings.Contains(address.Host, "https:"), "httpTarget.uri", "must have a host after a single https://.")
		r.Address(body, "httpTarget.oidcToken.serviceAccountEmail")
		r.Address(body, "httpTarget.oauthToken.serviceAccountEmail")
	}
}

// lackingRegions are the regions that cloud.google.com/scheduler/docs/locations did not list in October 2026.
var lackingRegions = strings.Fields("africa-south1 australia-southeast2 europe-north1 europe-north2 europe-southwest1 europe-west10 northamerica-south1 southamerica-west1 us-east5")

// otherInterval matches a schedule in English whose interval is in a unit that the format lacks.
var otherInterval = regexp.MustCompile(`(?i)^\s*every\s+\d+\s+(second|day|week|month)s?\s*$`)

// quartzSchedule matches a cron schedule whose day of the month is the last, or the nearest weekday, as Quartz writes them. The format in
// cloud.google.com/scheduler/docs/configuring/cron-job-schedules has neither.
var quartzSchedule = regexp.MustCompile(`^\s*([-\d*/,]+\s+){2}\d*[LW]`)

// cronNumber finds the values in a field of a schedule, with the slash that makes one a step.
var cronNumber = regexp.MustCompile(`(/?)(\d+)`)

// isCronInRange reports whether each number in a cron schedule is within its field's range. It is true for a schedule in English.
func isCronInRange(schedule string) bool {
	fields := strings.Fields(schedule)
	if len(fields) != 5 || strings.Contains(schedule, ":") || strings.EqualFold(fields[0], "every") {
		return true
	}

	for i, bounds := range [][2]int{{0, 59}, {0, 23}, {1, 31}, {1, 12}, {0, 7}} {
		for _, match := range cronNumber.FindAllStringSubmatch(fields[i], -1) {
			n, _ := strconv.Atoi(match[2]) // One that overflows counts as the largest.
			if isStep := match[1] != ""; !isStep && (n < bounds[0] || n > bounds[1]) {
				return false
			}
		}
	}
	return true
}
