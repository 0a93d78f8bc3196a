package generic

import (
	"regexp"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
)

var monitoring = &resource.API{
	Name: "monitoring", Package: "google.monitoring", Covers: "the names of alert conditions; uptime checks and metric descriptors",
	SlashedIDs: "metricDescriptors",
	Rules: map[string]resource.Rules{
		"alertPolicies": alertRules, "notificationChannels": channelRules, "uptimeCheckConfigs": uptimeRules, "dashboards": dashboardRules,
		"serviceLevelObjectives": objectiveRules, "metricDescriptors": descriptorRules,
	},
	Collections: map[string]resource.Collection{
		"alertPolicies": {Defaults: doc.Object{"enabled": true}, Write: func(c *resource.Call, o *platform.Object, _ doc.Object) error {
			o.Body.Default("creationRecord", doc.Object{"mutatedBy": platform.Caller, "mutateTime": platform.Timestamp(c.Now())})
			for _, condition := range o.Body.Objects("conditions") {
				condition.Default("name", o.Name.Child("conditions", c.Serial()).Relative())
			}
			return checkAlert(c, o)
		}},
		"notificationChannels": {Defaults: doc.Object{"enabled": true}, Delete: deleteChannel},
		"uptimeCheckConfigs": {Delete: deleteUptimeCheck, Write: filling(func(_ *resource.Call, o *platform.Object) doc.Object {
			members := doc.Object{"period": "60s", "checkerType": "STATIC_IP_CHECKERS"}
			if o.Body.Has("httpCheck") {
				port := 80
				if o.Body.Bool("httpCheck.useSsl") {
					port = 443
				}
				members["httpCheck"] = doc.Object{"path": "/", "requestMethod": "GET", "port": port}
			}
			return members
		}).Write},
		"metricDescriptors": {ID: idAt("type")},
	},
	Methods: map[string]resource.Method{"metricDescriptors.create": describeOwnMetric},
}

// describeOwnMetric creates a metric descriptor, or updates the one of that type. hashicorp/google has no other way to update one.
func describeOwnMetric(c *resource.Call) (any, error) {
	name := c.Target.Child(c.Sent.Text("type"))
	if old := c.Stored(name); old == nil || old.Implicit {
		return c.Create()
	}

	c.About(name)
	return c.Change(name, func(body doc.Object) error {
		body.Merge(c.Sent)
		return nil
	})
}

// logMetric finds the name of a user's log-based metric in a filter.
var logMetric = regexp.MustCompile(`metric\.type\s*=\s*"logging\.googleapis\.com/user/([^"]+)"`)

// checkAlert refuses an alert on logs that has no rate limit, and one that names a missing log-based metric. The wording is from
// users' reports.
func checkAlert(c *resource.Call, o *platform.Object) error {
	var r platform.Refusals
	for _, condition := range o.Body.Objects("conditions") {
		isLimited := o.Body.Has("alertStrategy.notificationRateLimit")
		r.If(condition.Has("conditionMatchedLog") && !isLimited, "alertStrategy", "A notification rate limit must be specified for a log-based policy.")
		r.Add(requireLogMetric(c, condition.Text("conditionThreshold.filter")+condition.Text("conditionThreshold.denominatorFilter")+condition.Text("conditionAbsent.filter")))
	}
	return r.First()
}

// requireLogMetric returns an error if a filter names a log-based metric that is missing.
func requireLogMetric(c *resource.Call, filter string) error {
	var r platform.Refusals
	for _, match := range logMetric.FindAllStringSubmatch(filter, -1) {
		if !c.Require(c.Name("logging", "projects/"+c.Project.Called).Child("metrics", match[1])) {
			r.Add(platform.NotFound.Errorf("Cannot find metric(s) that match type = \"logging.googleapis.com/user/%s\".", match[1]))
		}
	}
	return r.First()
}
