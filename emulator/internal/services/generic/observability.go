package generic

import (
	"cmp"
	"strings"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
)

var logging = &resource.API{
	Name: "logging", Package: "google.logging", Covers: "a sink's writer identity; the buckets and sinks that every project has",
	Collections: map[string]resource.Collection{
		"sinks": {
			Implicit: builtInLogging(doc.Object{}),
			Write: func(c *resource.Call, o *platform.Object, old doc.Object) error {
				writer := "serviceAccount:cloud-logs@system.gserviceaccount.com"
				if c.Query("uniqueWriterIdentity") == "true" || c.Project.Number == "" {
					writer = "serviceAccount:" + c.Project.Agent("logging")
				}
				o.Body["name"], o.Body["resourceName"] = o.Name.ID(), o.Name.Relative()
				o.Body["writerIdentity"] = cmp.Or(c.Query("customWriterIdentity"), old.Text("writerIdentity"), writer)
				return nil
			},
		},
		"buckets": {Implicit: builtInLogging(doc.Object{"retentionDays": 30, "lifecycleState": "ACTIVE"}), Defaults: doc.Object{"retentionDays": 30}},
		"metrics": {
			ID:       func(_ *resource.Call, body doc.Object) string { return body.Text("name") },
			Defaults: doc.Object{"metricDescriptor": doc.Object{"metricKind": "DELTA", "valueType": "INT64", "unit": "1"}},
			Write: func(_ *resource.Call, o *platform.Object, _ doc.Object) error {
				o.Body["name"] = strings.ReplaceAll(o.Name.ID(), "%2F", "/")
				o.Body.Set("metricDescriptor.type", "logging.googleapis.com/user/"+o.Body.Text("name"))
				return nil
			},
		},
	},
}

// builtInLogging returns the hook for _Default and _Required (cloud.google.com/logging/docs/store-log-entries).
func builtInLogging(members doc.Object) func(*platform.World, platform.Name) *platform.Object {
	return func(_ *platform.World, name platform.Name) *platform.Object {
		if name.ID() != "_Default" && name.ID() != "_Required" {
			return nil
		}
		body := members.Clone()
		if body["name"] = name.Relative(); name.Collection() == "sinks" {
			body["name"] = name.ID()
		}
		return &platform.Object{Body: body}
	}
}

var monitoring = &resource.API{
	Name: "monitoring", Package: "google.monitoring", Covers: "the names of alert conditions; uptime checks and metric descriptors",
	Collections: map[string]resource.Collection{
		"alertPolicies": {Defaults: doc.Object{"enabled": true}, Write: func(c *resource.Call, o *platform.Object, _ doc.Object) error {
			o.Body.Default("creationRecord", doc.Object{"mutatedBy": platform.Caller, "mutateTime": platform.Timestamp(c.Now())})
			for _, condition := range o.Body.Objects("conditions") {
				condition.Default("name", o.Name.Child("conditions", c.Serial()).Relative())
			}
			return nil
		}},
		"notificationChannels": {Defaults: doc.Object{"enabled": true}},
		"uptimeCheckConfigs": filling(func(_ *resource.Call, o *platform.Object) doc.Object {
			members := doc.Object{"period": "60s", "checkerType": "STATIC_IP_CHECKERS"}
			if o.Body.Has("httpCheck") {
				members["httpCheck"] = doc.Object{"path": "/", "requestMethod": "GET", "port": map[bool]int{false: 80, true: 443}[o.Body.Bool("httpCheck.useSsl")]}
			}
			return members
		}),
		"metricDescriptors": {ID: idAt("type")},
	},
}
