package resource

import (
	"maps"
	"slices"
	"strings"
	"time"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
)

// Day is for the limits that documents give in days.
const Day = 24 * time.Hour

// Duration returns the duration at a path, or zero.
func Duration(body doc.Object, path string) time.Duration {
	d, _ := time.ParseDuration(body.Text(path)) // The decoder has checked it.
	return d
}

// CheckDuration refuses a duration that is set and outside its limits.
func CheckDuration(body doc.Object, path string, least, most time.Duration) error {
	if d := Duration(body, path); body.Has(path) && (d < least || d > most) {
		return platform.Invalid.At(path, "must be between %v and %v.", least, most)
	}
	return nil
}

// Number returns the number at a path, whether it is whole or not, or zero.
func Number(body doc.Object, path string) float64 {
	if n, isFraction := body.Get(path).(float64); isFraction {
		return n
	}
	return float64(body.Int(path))
}

// CheckNumber refuses a number that is set and outside its limits.
func CheckNumber(body doc.Object, path string, least, most float64) error {
	if n := Number(body, path); body.Has(path) && (n < least || n > most) {
		return platform.Invalid.At(path, "must be between %g and %g.", least, most)
	}
	return nil
}

// CheckFixed refuses an update that changes a value which is set at creation.
func CheckFixed(body, old doc.Object, paths ...string) error {
	for _, path := range paths {
		if old.Has(path) && !doc.Equal(body.Get(path), old.Get(path)) {
			return platform.Invalid.At(path, "cannot be changed.")
		}
	}
	return nil
}

// checkStatedRules checks a request against the rules in its API's discovery document, and its labels against Google's general rules for
// labels. It does so only in strict mode, since Google does not enforce all that it documents.
func (c *Call) checkStatedRules(item doc.Object, isNew bool) error {
	if !c.IsStrict() {
		return nil
	}

	var r platform.Refusals
	r.Add(c.Table.CheckParameters(c.Method, c.Request.Query), c.Table.CheckMessage(c.Method.Request, c.Sent, isNew))
	for _, field := range []string{"labels", "userLabels", "resourceLabels", "settings.userLabels"} {
		if !slices.Contains(freeLabels, c.API.Name+" "+field) {
			r.Add(platform.CheckLabels(field, usersLabels(item.Object(field))))
		}
	}
	return r.First()
}

// checkOwner refuses, in strict mode, a path that starts with a folder, an organization or a billing account that cannot exist. Apigee's
// organizations are another thing, and have names.
func (c *Call) checkOwner(path []string) error {
	if !c.IsStrict() || len(path) < 2 || path[0] == "projects" || c.API.Name == "apigee" {
		return nil
	}
	return platform.CheckOwner(path[0], path[1])
}

// regionalAPIs take no zone for a location.
var regionalAPIs = []string{"artifactregistry", "cloudfunctions", "cloudkms", "cloudscheduler", "cloudtasks", "eventarc", "redis", "vpcaccess", "workflows"}

// checkPlace refuses a name in a region, a zone or a parent that cannot exist.
func (c *Call) checkPlace(name platform.Name) error {
	if !c.IsStrict() {
		return nil
	}

	var r platform.Refusals
	location, zone := name.In("locations"), name.In("zones")
	r.Add(platform.CheckRegion("region", name.In("regions")), platform.CheckRegion("location", platform.RegionOf(location)))
	if slices.Contains(regionalAPIs, c.API.Name) {
		r.Add(platform.CheckRegion("location", location))
	}
	if c.API.Name == "compute" && zone != "" {
		r.Add(platform.CheckZone("zone", zone))
	}
	if platform.RegionOf(location) != location {
		r.Add(platform.CheckZone("location", location))
	}

	// If a user gives a parent's full name where its short id is needed, the client escapes the slashes, and the path gets a segment such as
	// projects%2Fdemo%2Fsecrets%2Ftoken. Refuse such a segment.
	for segment := range strings.SplitSeq(string(name.Dir()), "/") {
		r.If(strings.HasPrefix(segment, "projects%2F"), "", "Invalid id %q: a short name is needed here, and not a full one.", strings.ReplaceAll(segment, "%2F", "/"))
	}
	return r.First()
}

// freeLabels lists, as "API FIELD", the fields that are called labels but do not follow the rules for labels.
var freeLabels = []string{"monitoring labels", "cloudidentity labels", "servicedirectory labels", "apigee labels"}

// usersLabels returns the labels without those whose key contains a slash. Those are in a namespace, and follow other rules.
func usersLabels(labels doc.Object) doc.Object {
	labels = maps.Clone(labels)
	maps.DeleteFunc(labels, func(key string, _ any) bool { return strings.Contains(key, "/") })
	return labels
}

// Always returns a hook that gives the same error, whichever resource it is about.
func Always(cause platform.Cause, message string) func(*Call, platform.Name) error {
	return func(*Call, platform.Name) error { return cause.Errorf("%s", message) }
}
