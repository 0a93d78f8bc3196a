package emulator_test

import "testing"

func TestADatabasesFlagsMustExist(t *testing.T) {
	const audit = "cloudsql.enable_pgaudit"
	playStrictly(t,
		post(sqlInstances, `{"name":"pg","databaseVersion":"POSTGRES_15","settings":{"tier":"db-f1-micro","databaseFlags":[{"name":"`+audit+`","value":"on"},`+
			`{"name":"cloudsql.enable_something_new","value":"on"},{"name":"log_connections","value":"off"},{"name":"shared_buffers","value":"78643"},`+
			`{"name":"work_mem","value":"4096"},{"name":"lock_timeout","value":"5000"}]}}`,
			mistake{audit, "cloudsql.enable_pgvector", "CREATE EXTENSION"}, mistake{audit, "cloudsql.enable_pg_audit", "There is a flag " + audit},
			mistake{audit, "cloudsql.require_ssl", "has a setting"}, mistake{audit, "rds.force_ssl", "does not exist"}, mistake{audit, "logging_collector", "does not exist"},
			mistake{`"off"`, `"1"`, "on or off"}, mistake{"5000", "5s", "no unit"}, mistake{"lock_timeout", "statement_timeout", "ALTER DATABASE"}, mistake{"4096", "16", "counts kB"},
			mistake{"78643", "78644", "between 13107 and 78643"}, mistake{"78643", "256", "between 13107 and 78643"},
			mistake{"db-f1-micro", "db-standard-1", "Take db-f1-micro"}),
		post(sqlInstances, `{"name":"new","databaseVersion":"POSTGRES_18","settings":{"tier":"db-f1-micro","edition":"ENTERPRISE","dataDiskType":"PD_HDD",`+
			`"databaseFlags":[{"name":"log_connections","value":"authentication"}]}}`, mistake{`"edition":"ENTERPRISE",`, "", "Invalid Tier"}),
		post(regional("redis", "v1", "instances?instanceId=it"), `{"tier":"BASIC","memorySizeGb":1,"redisVersion":"REDIS_7_2"}`, mistake{"7_2", "7_X", "such as REDIS_7_2"}),
	)
}

func TestABucketsLocationMustExist(t *testing.T) {
	playStrictly(t, post(api("storage", "storage/v1/b?project=demo"), `{"name":"pair","location":"eur4"}`, mistake{"eur4", "eur3", "not a location"}, mistake{"eur4", "nam5", "not a location"}))
}

func TestRolesPermissionsAndAPIsMustExist(t *testing.T) {
	const role, permission = "storage.objectViewer", "storage.objects.get"
	playStrictly(t,
		grantOn(api("cloudresourcemanager", "v1/projects/demo"), "roles/"+role, "user:a@example.com",
			mistake{role, "cloudmessaging.messagesSender", "no role of that name"}, mistake{role, "firestore.user", "no role of that name"}, mistake{"Viewer", "Reader", "no role of that name"}),
		grantOn(api("cloudresourcemanager", "v1/projects/demo"), "roles/firestore.serviceAgent", "user:a@example.com"),
		post(api("iam", "v1/projects/demo/roles"), `{"roleId":"reader","role":{"includedPermissions":["`+permission+`"]}}`,
			mistake{".get", ".read", "not valid"}, mistake{permission, "firestore.documents.get", "not valid"}, mistake{permission, "run.services.invoke", "not valid"}),
	)

	cloud := openStrict(t)
	for _, name := range []string{"source", "cloudtranslate"} {
		cloud.Call("POST", api("serviceusage", "v1/projects/demo/services/"+name+".googleapis.com:enable"), `{}`).Refused(403, "Not found")
	}
}

func TestAFirewallsRuleSetTakesOnlyItsOwnOptions(t *testing.T) {
	const level = "'sensitivity': 1"
	playStrictly(t, post(compute("global/securityPolicies"), `{"name":"it","rules":[`+
		`{"priority":2147483647,"action":"allow","match":{"versionedExpr":"SRC_IPS_V1","config":{"srcIpRanges":["*"]}}},{"priority":1,"action":"deny(403)","match":{"expr":{"expression":`+
		`"evaluatePreconfiguredWaf('sqli-v33-stable', {`+level+`, 'opt_out_rule_ids': ['a']}) || evaluatePreconfiguredExpr('xss-stable', ['b']) || request.path.lower() == '/'"}}}]}`,
		mistake{"Waf", "Expr", "takes no map"}, mistake{"sensitivity", "paranoia_level", "no option"}, mistake{": 1,", ": 5,", "between 0 and 4"},
		mistake{"opt_out", "opt_in", "sensitivity 0"}, mistake{level, "'opt_in_rule_ids': ['c']", "exclude each other"},
		mistake{"xss-", "sql-injection-", "not a valid preconfigured"}, mistake{"request.path", "request.uri", "has no"}, mistake{"lower", "toLowerCase", "has no"}))
}

func TestAManagedGroupMustFitItsShapeAndItsTemplate(t *testing.T) {
	template := func(name, action string) strictCase {
		return post(compute("global/instanceTemplates"), `{"name":"`+name+`","properties":{"machineType":"e2-small",`+
			`"scheduling":{"provisioningModel":"SPOT","instanceTerminationAction":"`+action+`"}}}`)
	}

	playStrictly(t, template("stops", "STOP"), template("deletes", "DELETE"),
		post(compute("regions/us-central1/instanceGroupManagers"), `{"name":"it","baseInstanceName":"it","targetSize":1,"versions":[{"instanceTemplate":"global/instanceTemplates/stops"}],`+
			`"distributionPolicy":{"targetShape":"BALANCED"},"updatePolicy":{"instanceRedistributionType":"NONE","type":"PROACTIVE"}}`,
			mistake{`"instanceRedistributionType":"NONE",`, "", "set to NONE"}, mistake{"stops", "deletes", "Set it to STOP"}))
}

func TestAClusterMustLeaveTimeForMaintenance(t *testing.T) {
	const weekends, short = "WEEKLY;BYDAY=SA,SU", "longer than 92d"
	playStrictly(t, post(regional("container", "v1", "clusters"), `{"cluster":{"name":"it","initialNodeCount":1,"maintenancePolicy":{"window":{"recurringWindow":`+
		`{"recurrence":"FREQ=`+weekends+`","window":{"startTime":"2030-01-01T00:00:00Z","endTime":"2030-01-01T06:00:00Z"}},`+
		`"maintenanceExclusions":{"sale":{"startTime":"2030-02-01T00:00:00Z","endTime":"2030-02-08T00:00:00Z"}}}}}}`,
		mistake{"T06", "T03", short}, mistake{weekends, "MONTHLY;BYDAY=1SA", short},
		mistake{"02-08", "08-08", "at most 90 days"}))
}

func TestAServiceAgentMustExist(t *testing.T) {
	const domain = "gcp-sa-cloud-sql"
	playStrictly(t, grantOn(api("cloudresourcemanager", "v1/projects/demo"), "roles/viewer", "serviceAccount:service-123456789012@"+domain+".iam.gserviceaccount.com",
		mistake{domain, "gcp-sa-cloudsql", "@" + domain}, mistake{domain, "gcp-sa-cloudrun", "@serverless-robot-prod"},
		mistake{domain, "gcp-sa-storage", "@gs-project-accounts"}, mistake{domain, "gcp-sa-loadbalancing", "with no account"}))
}

func TestAFirewallsPatternsAndBans(t *testing.T) {
	playStrictly(t, post(compute("global/securityPolicies"), `{"name":"it","rules":[`+
		`{"priority":2147483647,"action":"allow","match":{"versionedExpr":"SRC_IPS_V1","config":{"srcIpRanges":["*"]}}},`+
		`{"priority":1,"action":"rate_based_ban","match":{"expr":{"expression":"request.path.matches('\\\\(a\\\\)\\\\.(?:php|asp)')"}},`+
		`"rateLimitOptions":{"banDurationSec":600,"conformAction":"allow","exceedAction":"deny(429)","rateLimitThreshold":{"count":1,"intervalSec":60}}}]}`,
		mistake{"(?:", "(", "capture group"}, mistake{"(?:", "(?!", "look ahead"}, mistake{"600", "86400", "must be one of"}))
}

func TestPlausibleSettingsThatGoogleRefuses(t *testing.T) {
	playStrictly(t,
		post(sqlInstances, `{"name":"my","databaseVersion":"MYSQL_8_0","settings":{"databaseFlags":[{"name":"table_open_cache","value":"1000"}]}}`,
			mistake{"table_open_cache", "query_cache_size", "from MySQL 8.0 on"}),
		post(api("storage", "storage/v1/b?project=demo"), `{"name":"tiered","storageClass":"STANDARD","autoclass":{"enabled":true}}`, mistake{"STANDARD", "COLDLINE", "Autoclass"}),
		post(api("cloudresourcemanager", "v1/projects/demo:setIamPolicy"), `{"policy":{"version":3,"bindings":[{"role":"roles/run.invoker","members":["user:a@example.com"],`+
			`"condition":{"title":"a","expression":"request.time < timestamp('2030-01-01T00:00:00Z')"}}]}}`, mistake{"timestamp('2030-01-01T00:00:00Z')", "'2030-01-01'", "whole timestamp"}),
		post(api("iam", "v1/projects/demo/locations/global/workloadIdentityPools/pool/providers?workloadIdentityPoolProviderId=main"),
			`{"oidc":{"issuerUri":"https://a.example"},"attributeMapping":{"google.subject":"assertion.sub"},"attributeCondition":"assertion.repository == 'a/b'"}`,
			mistake{"assertion.repository", "repository", "start the claim's name"}),
		post(regional("run", "v2", "services?serviceId=it"), `{"template":{"volumes":[{"name":"cloudsql","cloudSqlInstance":{"instances":["demo:us-central1:my"]}},{"name":"a","emptyDir":{}}],`+
			`"containers":[{"image":"nginx","volumeMounts":[{"name":"cloudsql","mountPath":"/cloudsql"},{"name":"a","mountPath":"/scratch"}]}]}}`,
			mistake{"/cloudsql", "/sql", "must be /cloudsql"}, mistake{"/scratch", "/cloudsql", "same path"}),
	)

	cloud := openStrict(t)
	cloud.Call("POST", api("iap", "v1/projects/demo/brands"), `{"supportEmail":"a@example.com","applicationTitle":"a"}`).Refused(400, "shut down")
	cloud.Call("POST", api("iap", "v1/projects/demo/brands/1/identityAwareProxyClients"), `{"displayName":"a"}`).Refused(400, "shut down")
}
