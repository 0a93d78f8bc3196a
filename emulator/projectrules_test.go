package emulator_test

import (
	"strconv"
	"testing"

	"steady.local/steady/emulator"
	"steady.local/steady/emulator/internal/apitest"
)

func grantOn(url, role, member string, mistakes ...mistake) strictCase {
	return post(url+":setIamPolicy", `{"policy":{"bindings":[{"role":"`+role+`","members":["`+member+`"]}]}}`, mistakes...)
}

func TestAMemberMustBeOneThatCanExist(t *testing.T) {
	const pool = "iam.googleapis.com/projects/123456789012/locations/global/workloadIdentityPools/pool"
	project := api("cloudresourcemanager", "v1/projects/demo")
	member := func(member string, mistakes ...mistake) strictCase {
		return grantOn(project, "roles/viewer", member, mistakes...)
	}

	playStrictly(t,
		member("serviceAccount:123456789012-compute@developer.gserviceaccount.com", mistake{"123456789012", "demo-1", "project's number"}),
		member("serviceAccount:123456789012@cloudbuild.gserviceaccount.com", mistake{"123456789012", "demo", "project's number"}),
		member("serviceAccount:service-123456789012@gcp-sa-pubsub.iam.gserviceaccount.com", mistake{"123456789012", "demo-42", "project's number"}),
		member("serviceAccount:service-org-123456789@gcp-sa-logging.iam.gserviceaccount.com"),
		member("serviceAccount:worker@my-app.iam.gserviceaccount.com", mistake{".iam", "", "ends in"}, mistake{"my-app.", "", "ends in"}),
		member("serviceAccount:demo.svc.id.goog[web/app]", mistake{"web/", "", "NAMESPACE/ACCOUNT"}, mistake{"app]", "app]'", "NAMESPACE/ACCOUNT"}),
		member("principalSet://"+pool+"/attribute.team/a", mistake{"Set:", ":", "is a set"}, mistake{pool, "iam.googleapis.com/pool", "full name"}),
		member("group:cloud-storage-analytics@google.com", mistake{"group:", "serviceAccount:", "a group's"}),
		member("group:demo.svc.id.goog:/allAuthenticatedUsers/"),
		member("principal://"+pool+"/subject/a", mistake{"principal:", "principalSet:", "one identity"}),
		post(api("iam", "v1/projects/demo/locations/global/workloadIdentityPools/pool/providers?workloadIdentityPoolProviderId=main"),
			`{"oidc":{"issuerUri":"https://a.example"},"attributeMapping":{"google.subject":"assertion.sub"}}`, mistake{"assertion.", "", "reads a claim"}),
	)
}

func TestARoleMustFitWhereItIsGranted(t *testing.T) {
	const user, custom = "user:a@example.com", "projects/demo/roles/reader"
	playStrictly(t,
		grantOn(api("cloudresourcemanager", "v3/folders/1"), "roles/viewer", user,
			mistake{"viewer", "billing.user", "not supported"}, mistake{"roles/viewer", custom, "hierarchy"}, mistake{"folders/1", "folders/sales", "folder.folderId: folders/sales cannot exist"}),
		grantOn(api("pubsub", "v1/projects/demo/subscriptions/it"), "roles/pubsub.subscriber", user, mistake{"subscriber", "publisher", "on the topic"}),
		grantOn(api("pubsub", "v1/projects/demo/topics/events"), custom, user, mistake{"demo/topics", "other/topics", "hierarchy"}),
		post(api("cloudresourcemanager", "v1/projects/demo:setIamPolicy"), `{"policy":{"version":3,"auditConfigs":[{"service":"storage.googleapis.com"}],"bindings":[`+
			`{"role":"roles/storage.admin","members":["`+user+`"],"condition":{"title":"a","expression":"resource.name.startsWith('resource.labels')"}}]}}`,
			mistake{"startsWith", "contains", "has no resource.name.contains"}, mistake{`"storage.googleapis.com`, `"storage`, "allServices"}),
	)
}

func TestAnOwnerIsNamedByItsID(t *testing.T) {
	playStrictly(t,
		post(regional("workflows", "v1", "workflows?workflowId=it"), `{"sourceContents":"- a: {return: 1}","serviceAccount":"a@example.com","cryptoKeyName":"projects/demo/locations/us-central1/keyRings/a/cryptoKeys/b"}`,
			mistake{"demo", "Demo", "lowercase"}, mistake{"a@", "serviceAccount:a@", "does not exist"}, mistake{"projects/demo/locations/us-central1/keyRings/a/cryptoKeys/", "", "must be of the form"}),
		post(api("cloudresourcemanager", "v1/projects"), `{"projectId":"my-project","parent":{"type":"folder","id":"42"}}`, mistake{"42", "Sales", "Give a number"}),
		strictCase{"PUT", api("cloudbilling", "v1/projects/my-project/billingInfo"), `{"billingAccountName":"billingAccounts/ABCDEF-ABCDEF-ABCDEF"}`, []mistake{{"ABCDEF-ABCDEF-ABCDEF", "Mine", "an id such as"}}},
		post(regional("cloudkms", "v1", "keyRings?keyRingId=it"), `{}`, mistake{"us-central1", "US", "lower case"}),
		post(api("cloudresourcemanager", "v3/tagKeys"), `{"parent":"organizations/1","shortName":"env"}`, mistake{"organizations/", "", "organizations/ID"}),
		post(api("cloudresourcemanager", "v3/tagKeys"), `{"parent":"organizations/1","shortName":"team"}`, mistake{"team", "env", "unique"}),
		post(api("cloudresourcemanager", "v3/tagValues"), `{"parent":"tagKeys/1","shortName":"a"}`, mistake{"tagKeys/", "", "tagKeys/ID"}),
		post(api("cloudresourcemanager", "v3/tagBindings"), `{"parent":"//cloudresourcemanager.googleapis.com/projects/1","tagValue":"tagValues/1"}`,
			mistake{`"//cloudresourcemanager.googleapis.com/`, `"`, "full name"}, mistake{"tagValues/", "", "tagValues/ID"}),
	)

	cloud := openStrict(t)
	cloud.Call("POST", api("cloudkms", "v1/ring/cryptoKeys?cryptoKeyId=it"), `{}`).Refused(404, "short name")
	cloud.Call("POST", api("cloudkms", "v1/ring/novelties"), `{}`).Refused(501, "not emulated")
	cloud.Call("POST", api("serviceusage", "v1/projects/demo/services/cloudresourcemanger.googleapis.com:enable"), `{}`).Refused(403, "Not found")
	cloud.Call("POST", api("serviceusage", "v1/projects/demo/services/tasks.googleapis.com:enable"), `{}`).OK() // It is the API of Google Tasks.
}

func TestAPolicyMustFitItsConstraint(t *testing.T) {
	v1, v2 := api("cloudresourcemanager", "v1/projects/demo:setOrgPolicy"), api("orgpolicy", "v2/projects/demo/policies")
	playStrictly(t,
		post(v1, `{"policy":{"constraint":"constraints/sql.restrictPublicIp","booleanPolicy":{"enforced":true}}}`,
			mistake{"sql.restrictPublicIp", "run.allowedIngress", "list constraint"}, mistake{"Ip", "IP", "There is a constraint"}, mistake{"sql.", "sql.managed.", "second version"}),
		post(v1, `{"policy":{"constraint":"iam.allowedPolicyMemberDomains","listPolicy":{"allowedValues":["C01"]}}}`, mistake{"C01", "example.com", "customer id"}),
		post(v2, `{"name":"projects/demo/policies/run.allowedIngress","spec":{"rules":[{"denyAll":true}]}}`,
			mistake{"run.allowedIngress", "sql.restrictPublicIp", "boolean constraint"}, mistake{`"denyAll"`, `"allowAll":true,"denyAll"`, "oneof"},
			mistake{"run.allowedIngress", "iam.serviceAccountKeyExposureResponse", "one allowed value"}, mistake{`"rules"`, `"reset":true,"rules"`, "beside rules"}),
		post(v2, `{"name":"projects/demo/policies/sql.restrictPublicIp","spec":{"rules":[{"enforce":true}]}}`,
			mistake{`"enforce"`, `"condition":{"expression":"a"},"enforce"`, "exactly one rule"}, mistake{`"rules"`, `"inheritFromParent":true,"rules"`, "only for a list"}),
		post(api("billingbudgets", "v1/billingAccounts/000000-000000-000000/budgets"), `{"budgetFilter":{"services":["services/24E6-581D-38E5"],`+
			`"creditTypesTreatment":"INCLUDE_SPECIFIED_CREDITS","creditTypes":["PROMOTION"],"customPeriod":{"startDate":{"year":2030}}},"amount":{"specifiedAmount":{"units":"1"}}}`,
			mistake{"24E6-581D-38E5", "run.googleapis.com", "Cloud Billing"}, mistake{"SPECIFIED", "ALL", "only for the treatment"},
			mistake{`"specifiedAmount":{"units":"1"}`, `"lastPeriodAmount":{}`, "custom period"},
			mistake{`"amount"`, `"notificationsRule":{"monitoringNotificationChannels":["projects/1","projects/2","projects/3","projects/4","projects/5","projects/6"]},"amount"`, "at most 5"}),
	)
}

func TestAPerimeterAndItsLevels(t *testing.T) {
	const policy = "accessPolicies/1/"
	playStrictly(t,
		post(api("accesscontextmanager", "v1/"+policy+"accessLevels"), `{"name":"`+policy+`accessLevels/my_level","basic":{"conditions":[{"ipSubnetworks":["192.0.2.0/24"],"members":["user:a@example.com"]}]}}`,
			mistake{"my_", "my-", "underscores"}, mistake{"2.0/", "2.1/", "host bits"}, mistake{"user:", "group:", "must start with"}),
		post(api("accesscontextmanager", "v1/"+policy+"servicePerimeters"), `{"name":"`+policy+`servicePerimeters/first","status":{"resources":["projects/1"],`+
			`"accessLevels":["`+policy+`accessLevels/my_level"],"restrictedServices":["run.googleapis.com"],"vpcAccessibleServices":{"enableRestriction":true,"allowedServices":["a.b"]},`+
			`"ingressPolicies":[{"ingressFrom":{"identityType":"ANY_IDENTITY","sources":[{"accessLevel":"*"}]}}]}}`,
			mistake{"projects/1", "projects/demo", "number"}, mistake{policy + "accessLevels/", "", "must be of the form"}, mistake{"run.googleapis.com", "*", "not supported"},
			mistake{`"enableRestriction":true,`, "", "must be empty"}, mistake{`"identityType":"ANY_IDENTITY",`, "", "needs an identityType"},
			mistake{`"status"`, `"spec"`, "true beside a spec"}, mistake{`"status"`, `"perimeterType":"PERIMETER_TYPE_BRIDGE","status"`, "only resources"}),
		post(api("accesscontextmanager", "v1/"+policy+"servicePerimeters"), `{"name":"`+policy+`servicePerimeters/second","status":{"resources":["projects/2"]}}`,
			mistake{"projects/2", "projects/1", "only one regular"}),
	)
}

func metricFilter(resourceType, metric string) string {
	return strconv.Quote(`resource.type="` + resourceType + `" metric.type="` + metric + `"`)
}

func TestAnAlertMustFitItsMetric(t *testing.T) {
	alert := func(resourceType, metric, aggregation string, mistakes ...mistake) strictCase {
		return post(api("monitoring", "v3/projects/demo/alertPolicies"), `{"conditions":[{"conditionThreshold":{"trigger":{"count":1},"filter":`+
			metricFilter(resourceType, metric)+`,"aggregations":[{"alignmentPeriod":"60s",`+aggregation+`}]}}]}`, mistakes...)
	}

	playStrictly(t,
		alert("cloud_run_revision", "run.googleapis.com/request_latencies", `"perSeriesAligner":"ALIGN_PERCENTILE_99"`,
			mistake{"PERCENTILE_99", "DELTA", "cannot be compared"}, mistake{"metric.type", "metric.labels.a", "must specify a restriction"},
			mistake{`\"cloud_run_revision\"`, `'cloud_run_revision'`, "double quotes"}, mistake{"_revision", "", "known descriptor"},
			mistake{"metric.type", `resource.labels.name=\"a\" metric.type`, "no label name"}, mistake{`"count"`, `"percent":5,"count"`, "oneof"}),
		alert("cloud_run_revision", "run.googleapis.com/request_latencies", `"perSeriesAligner":"ALIGN_DELTA","crossSeriesReducer":"REDUCE_PERCENTILE_99"`),
		alert("k8s_container", "kubernetes.io/container/restart_count", `"perSeriesAligner":"ALIGN_DELTA"`, mistake{"DELTA", "MEAN", "kind CUMULATIVE"}, mistake{"k8s_container", "k8s_pod", "valid combination"}),
		alert("uptime_url", "monitoring.googleapis.com/uptime_check/check_passed", `"perSeriesAligner":"ALIGN_NEXT_OLDER","crossSeriesReducer":"REDUCE_COUNT_FALSE"`,
			mistake{"NEXT_OLDER", "FRACTION_TRUE", "needs values of the type BOOL"}),
		post(api("logging", "v2/projects/demo/metrics"), `{"name":"errors","filter":"a","metricDescriptor":{"labels":[{"key":"a"}]},"labelExtractors":{"a":"EXTRACT(labels.a)"}}`,
			mistake{"EXTRACT(labels.a)", "labels.a", "must be EXTRACT"}),
		alert("redis_instance", "redis.googleapis.com/stats/memory/system_memory_overload_duration", `"perSeriesAligner":"ALIGN_RATE"`,
			mistake{"overload_duration", "usage_ratio", "cannot be applied"}),
		alert("global", "logging.googleapis.com/user/errors", `"perSeriesAligner":"ALIGN_RATE"`, mistake{"RATE", "PERCENTILE_50", "cannot be applied"}),
	)
}

func TestTheOtherPartsOfMonitoringAndLogging(t *testing.T) {
	objectives, bucket := api("monitoring", "v3/projects/demo/services/it/serviceLevelObjectives"), api("logging", "v2/projects/demo/locations/global/buckets")
	counts, latencies := metricFilter("cloud_run_revision", "run.googleapis.com/request_count"), metricFilter("cloud_run_revision", "run.googleapis.com/request_latencies")

	playStrictly(t,
		post(api("monitoring", "v3/projects/demo/services?serviceId=it"), `{"custom":{}}`),
		post(objectives, `{"serviceLevelIndicator":{"requestBased":{"goodTotalRatio":{"goodServiceFilter":`+counts+`}}}}`, mistake{"_count", "_latencies", "metric of numbers"}),
		post(objectives, `{"serviceLevelIndicator":{"requestBased":{"distributionCut":{"distributionFilter":`+latencies+`}}}}`, mistake{"_latencies", "_count", "distributions"}),
		post(objectives, `{"serviceLevelIndicator":{"windowsBased":{"windowPeriod":"300s"}}}`,
			mistake{"300s", "420s", "divide a day"}, mistake{`"windowsBased":{"windowPeriod":"300s"}`, `"basicSli":{"latency":{"threshold":"1s"}}`, "well-known type"}),
		post(api("monitoring", "v3/projects/demo/uptimeCheckConfigs"), `{"timeout":"9s","monitoredResource":{"type":"uptime_url","labels":{"host":"a.example"}},"httpCheck":{"requestMethod":"POST","contentType":"URL_ENCODED"}}`,
			mistake{`"host"`, `"hostname"`, "label host"}, mistake{"POST", "GET", "only for that"}),
		post(api("monitoring", "v3/projects/demo/notificationChannels"), `{"type":"email","labels":{"email_address":"a@example.com"}}`, mistake{`"email_`, `"env":"a","email_`, "userLabels"}),
		post(api("monitoring", "v1/projects/demo/dashboards"), `{"displayName":"a","mosaicLayout":{"columns":12,"tiles":[{"xPos":6,"width":6,"height":4,"widget":{"xyChart":{"dataSets":[{}],"thresholds":[{"value":1}]}}}]}}`,
			mistake{`"xPos":6`, `"xPos":7`, "does not fit"}, mistake{`"height":4,`, "", "at least 1"}, mistake{`"value"`, `"color":"RED","value"`, "color"}),
		post(api("logging", "v2/folders/1/sinks"), `{"name":"all","destination":"logging.googleapis.com/projects/demo","includeChildren":true,"interceptChildren":true}`,
			mistake{"all", "my sink", "100 letters"}, mistake{"all", "_Required", "cannot be changed"}, mistake{`"includeChildren":true,`, "", "needs includeChildren"},
			mistake{"logging.googleapis.com/projects/", "storage.googleapis.com/", "a project as"}),
		post(bucket+"?bucketId=plain", `{}`),
		post(bucket+"?bucketId=kept", `{"locked":true,"analyticsEnabled":true}`),
		post(bucket+"/kept/links?linkId=it", `{}`, mistake{"kept", "plain", "analytics enabled"}),
		strictCase{"PATCH", bucket + "/kept", `{"description":"a"}`, []mistake{
			{`"description":"a"`, `"retentionDays":9`, "locked bucket"}, {`"description":"a"`, `"analyticsEnabled":false`, "switched off"},
		}},
	)
}

func TestTheWaysInWhichAProviderUpdates(t *testing.T) {
	cloud, project := openStrict(t), api("monitoring", "v3/projects/demo/")

	cloud.Call("POST", project+"notificationChannels", `{"name":"it","type":"email","labels":{"email_address":"a@example.com"}}`).OK()
	cloud.Call("PATCH", project+"notificationChannels/it", `{"type":"sms","labels":{"number":"+1"}}`).OK()

	cloud.Call("POST", project+"metricDescriptors", `{"type":"custom.googleapis.com/a","description":"old"}`).OK()
	cloud.Call("POST", project+"metricDescriptors", `{"type":"custom.googleapis.com/a","description":"new"}`).OK()
	same(t, "new", cloud.Call("GET", project+"metricDescriptors/custom.googleapis.com/a", nil).OK().Body.Text("description"))

	policies := api("orgpolicy", "v2/projects/demo/policies")
	cloud.Call("POST", policies, `{"name":"projects/demo/policies/a.b"}`).OK()
	same(t, true, cloud.Call("PATCH", policies+"/a.b?updateMask=policy.spec", `{"spec":{"reset":true}}`).OK().Body.Bool("spec.reset"))
}

func TestTheWriterOfASinkAboveProjectsCanBeGrantedARole(t *testing.T) {
	cloud := openStrict(t)
	for parent, want := range map[string]string{"folders/12": "folder-12", "organizations/34": "org-34", "billingAccounts/01A2B3-4C5D6E-7F8A9B": "billing-01A2B3-4C5D6E-7F8A9B"} {
		sink := cloud.Call("POST", api("logging", "v2/"+parent+"/sinks"), `{"name":"it","destination":"storage.googleapis.com/logs"}`).OK()
		writer := sink.Body.Text("writerIdentity")
		same(t, "serviceAccount:service-"+want+"@gcp-sa-logging.iam.gserviceaccount.com", writer)

		policy := `{"policy":{"bindings":[{"role":"roles/logging.bucketWriter","members":["` + writer + `"]}]}}`
		cloud.Call("POST", api("cloudresourcemanager", "v1/projects/demo:setIamPolicy"), policy).OK()
	}
}

func TestAnAsynchronousCreateIsACreateInTheJournal(t *testing.T) {
	cloud := must(emulator.New(emulator.Options{Journal: true}))
	apitest.Client{T: t, Transport: cloud}.Call("POST", api("logging", "v2/projects/demo/locations/global/buckets:createAsync?bucketId=it"), `{}`).OK()
	same(t, "create", cloud.Journal()[0].Action)
}
