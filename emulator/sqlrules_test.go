package emulator_test

import (
	"strings"
	"testing"
)

// beside is the mistake of adding members to a body, in front of one that it has.
func beside(anchor, members, words string) mistake {
	return mistake{anchor, members + "," + anchor, words}
}

// privateServices is the network "main", with the range "peered" given to Google's services.
func privateServices(prefixLength string, more ...strictCase) []strictCase {
	return customNetwork(append([]strictCase{
		post(compute("global/addresses"), `{"name":"peered","network":"global/networks/main","addressType":"INTERNAL","purpose":"VPC_PEERING","prefixLength":`+prefixLength+`}`),
		post(api("servicenetworking", "v1/services/servicenetworking.googleapis.com/connections"), `{"network":"projects/demo/global/networks/main","reservedPeeringRanges":["peered"]}`,
			mistake{"/main", "/default", "reserved in the network main"}),
	}, more...)...)
}

func TestADatabasesSettingsMustFitItsEdition(t *testing.T) {
	const tier = `"tier"`
	playStrictly(t,
		post(sqlInstances, `{"name":"plus","databaseVersion":"POSTGRES_16","settings":{"tier":"db-perf-optimized-N-2","edition":"ENTERPRISE_PLUS","activationPolicy":"ALWAYS",`+
			`"backupConfiguration":{"enabled":true,"pointInTimeRecoveryEnabled":true,"location":"us","transactionLogRetentionDays":14,"backupRetentionSettings":{"retainedBackups":15}},`+
			`"denyMaintenancePeriods":[{"startDate":"2030-11-01","endDate":"2031-01-05"}]}}`,
			mistake{"N-2", "N-1", "number of CPUs"}, mistake{"_16", "_11", "does not offer"}, beside(tier, `"dataDiskType":"PD_HDD"`, "no hard disks"),
			mistake{"ALWAYS", "ON_DEMAND", "first generation"}, mistake{"ALWAYS", "NEVER", "created stopped"},
			mistake{":14", ":36", "between 1 and 35"}, mistake{":15", ":400", "between 1 and 365"}, mistake{":15", ":7", "Backup retention"}, mistake{`"us"`, `"us-east1-b"`, "is a zone"},
			mistake{"2031-01", "2031-03", "at most 90 days"}, mistake{"2031-01", "01", "or neither"},
			beside(tier, `"ipConfiguration":{"pscConfig":{"networkAttachmentUri":"a"}}`, "with instance creation"),
			beside(tier, `"locationPreference":{"secondaryZone":"us-east1-b"}`, "zone of the region"),
			beside(tier, `"ipConfiguration":{"serverCaMode":"CUSTOMER_MANAGED_CAS_CA"}`, "serverCaPool"),
			beside(tier, `"ipConfiguration":{"serverCaMode":"GOOGLE_MANAGED_INTERNAL_CA","serverCertificateRotationMode":"AUTOMATIC_ROTATION_DURING_MAINTENANCE"}`, "ends in CAS_CA")),
		post(sqlInstances, `{"name":"ms","databaseVersion":"SQLSERVER_2022_WEB","rootPassword":"x","settings":{"tier":"db-custom-2-7680","ipConfiguration":{"sslMode":"ENCRYPTED_ONLY"}}}`,
			mistake{"ENCRYPTED_ONLY", "TRUSTED_CLIENT_CERTIFICATE_REQUIRED", "no client certificates"}, mistake{`db-custom-2-7680"`, `db-perf-optimized-N-2","edition":"ENTERPRISE_PLUS"`, "does not offer"},
			beside(`"sslMode"`, `"enablePrivatePathForGoogleCloudServices":true`, "not supported for SQL Server")),
		post(sqlInstances+"/ms/users", `{"name":"a@example.com","type":"BUILT_IN"}`, mistake{"BUILT_IN", "CLOUD_IAM_USER", "no Cloud IAM users"}),
		post(sqlInstances, `{"name":"copy","databaseVersion":"SQLSERVER_2022_ENTERPRISE","masterInstanceName":"elsewhere"}`, mistake{"elsewhere", "ms", "Enterprise versions"}),
	)
}

func TestADatabasesFlagsHaveTheirForms(t *testing.T) {
	playStrictly(t,
		post(sqlInstances, `{"name":"pg","databaseVersion":"POSTGRES_15","settings":{"tier":"db-custom-1-3840","databaseFlags":[{"name":"shared_buffers","value":"131072"},`+
			`{"name":"log_statement","value":"ddl"},{"name":"cloudsql.enable_pg_cron","value":"true"}]}}`,
			mistake{"131072", "1GB", "no unit"}, mistake{"131072", "1073741824", "pages of 8 kB"}, mistake{"ddl", "on", "none, ddl"},
			mistake{"log_statement", "innodb_file_per_table", "this database engine"}, mistake{"log_statement", "max-connections", "underscores"}),
		post(sqlInstances, `{"name":"my","settings":{"databaseFlags":[{"name":"binlog_row_image","value":"minimal"},{"name":"slow_query_log","value":"on"}]}}`,
			mistake{"minimal", "MINIMAL", "full, minimal"}, mistake{`"on"`, `"true"`, "on or off"}, mistake{"slow_query_log", "log_bin", "does not exist in Cloud SQL"}),
	)
}

func TestUsersAndDatabasesMustFitTheirInstance(t *testing.T) {
	playStrictly(t,
		post(sqlInstances, `{"name":"my","rootPassword":"Long-enough-1","settings":{"passwordValidationPolicy":{"enablePasswordPolicy":true,"minLength":8,"complexity":"COMPLEXITY_DEFAULT"}}}`,
			mistake{"Long-enough-1", "", "at least 8"}),
		post(sqlInstances, `{"name":"rootless","databaseVersion":"POSTGRES_15","settings":{"passwordValidationPolicy":{"enablePasswordPolicy":true,"minLength":8}}}`,
			mistake{`"settings"`, `"rootPassword":"short","settings"`, "at least 8"}),
		post(sqlInstances+"/my/users", `{"name":"app","password":"Long-enough-1"}`,
			mistake{"Long-enough-1", "Longenough1", "a symbol"}, mistake{"app", strings.Repeat("a", 33), "32 characters"}),
		post(sqlInstances+"/my/users", `{"name":"from-a-secret","password":"assumed"}`),
		post(sqlInstances+"/my/users", `{"name":"a@example.com","type":"CLOUD_IAM_USER"}`, mistake{"a@", "user:a@", "no prefix"}),
		post(sqlInstances+"/my/databases", `{"name":"app","charset":"utf8","collation":"utf8mb3_general_ci"}`,
			mistake{"app", "mysql", "already exists"}, mistake{"app", strings.Repeat("a", 65), "64 characters"}, mistake{"mb3", "mb4", "not valid for the character set"}),
		post(sqlInstances+"/my/sslCerts", `{"commonName":"first"}`),
		post(sqlInstances+"/my/sslCerts", `{"commonName":"second"}`, mistake{"second", "first", "of that name"}),
		patch(sqlInstances+"/my", `{"settings":{"activationPolicy":"NEVER"}}`),
		post(sqlInstances+"/elsewhere/databases", `{"name":"later"}`, mistake{"elsewhere", "my", "not running"}),
	)
}

func TestAReplicaMustFitItsPrimary(t *testing.T) {
	const key = `"diskEncryptionConfiguration":{"kmsKeyName":"projects/demo/locations/us-central1/keyRings/a/cryptoKeys/a"}`
	playStrictly(t,
		post(sqlInstances, `{"name":"pg","databaseVersion":"POSTGRES_15",`+key+`,"settings":{"dataDiskSizeGb":"50","databaseFlags":[{"name":"max_connections","value":"200"}]}}`),
		post(sqlInstances, `{"name":"copy","databaseVersion":"POSTGRES_15","masterInstanceName":"pg","settings":{"dataDiskSizeGb":"50","databaseFlags":[{"name":"max_connections","value":"300"}]}}`,
			mistake{`"50"`, `"20"`, "at least as large"}, mistake{"300", "100", "at least as high"}, beside(`"settings"`, `"region":"us-east1"`, "key of its own region"),
			beside(`"dataDisk`, `"passwordValidationPolicy":{"enablePasswordPolicy":true}`, "on a read replica")),
		post(sqlInstances+"/pg/databases", `{"name":"app"}`, mistake{"/pg/", "/copy/", "is a read replica"}, beside(`"name"`, `"collation":"de_DE.UTF8"`, "must be en_US.UTF8")),

		post(sqlInstances, `{"name":"my","settings":{"backupConfiguration":{"enabled":true,"binaryLogEnabled":true}}}`),
		post(sqlInstances, `{"name":"my-copy","masterInstanceName":"demo:my"}`),
		patch(sqlInstances+"/my", `{"settings":{"backupConfiguration":{"binaryLogEnabled":true}}}`, mistake{"true", "false", "while the instance has a replica"}),
	)
}

func TestAnUpdateFromBeforeAReplicasChangeIsStale(t *testing.T) {
	cloud := openStrict(t)
	cloud.Call("POST", sqlInstances, `{"name":"pg","databaseVersion":"POSTGRES_15"}`).OK()
	cloud.Call("POST", sqlInstances, `{"name":"copy","databaseVersion":"POSTGRES_15","masterInstanceName":"pg"}`).OK()

	cloud.Call("PUT", sqlInstances+"/pg", `{"settings":{"settingsVersion":"1","dataDiskSizeGb":"20"}}`).OK()
	cloud.Call("PUT", sqlInstances+"/copy", `{"settings":{"settingsVersion":"1"}}`).Refused(412, "staleData")
	cloud.Get(sqlInstances+"/copy").Expect(`settings.settingsVersion = "2"`, `settings.dataDiskSizeGb = "20"`)

	cloud.Call("DELETE", sqlInstances+"/copy", "").OK()
	cloud.Call("PUT", sqlInstances+"/pg", `{"settings":{"settingsVersion":"2"}}`).Refused(412, "staleData")
	cloud.Call("PUT", sqlInstances+"/pg", `{"settings":{"settingsVersion":"3"}}`).OK()
}

func TestAUserKeepsItsHostWhenItsPasswordChanges(t *testing.T) {
	cloud, users := openStrict(t), sqlInstances+"/my/users"
	cloud.Call("POST", sqlInstances, `{"name":"my"}`).OK()
	cloud.Call("POST", users, `{"name":"app","host":"example.com","password":"a"}`).OK()
	cloud.Call("PUT", users+"?name=app&host=example.com", `{"name":"app","password":"b"}`).OK()
	cloud.Get(users + "/app?host=example.com").Expect(`host = "example.com"`)
}

func TestADatabaseCanBeClonedAndItsReplicaPromoted(t *testing.T) {
	cloud := openStrict(t)
	cloud.Call("POST", sqlInstances, `{"name":"pg","databaseVersion":"POSTGRES_15","region":"us-east1"}`).OK()
	cloud.Call("POST", sqlInstances+"/pg/clone", `{"cloneContext":{"destinationInstanceName":"twin"}}`).OK()
	twin := cloud.Get(sqlInstances+"/twin").Expect(`databaseVersion = "POSTGRES_15"`, `connectionName = "demo:us-east1:twin"`)
	cloud.Get(sqlInstances + "/twin/listServerCas").Expect("certs.0.cert = " + twin.At("serverCaCert.cert"))

	cloud.Call("POST", sqlInstances, `{"name":"copy","databaseVersion":"POSTGRES_15","masterInstanceName":"pg"}`).OK()
	cloud.Call("POST", sqlInstances+"/copy/promoteReplica", "").OK()
	cloud.Get(sqlInstances+"/copy").Expect(`instanceType = "CLOUD_SQL_INSTANCE"`, `masterInstanceName = null`)
	cloud.Call("DELETE", sqlInstances+"/pg", "").OK()
}

func TestAPrivateDatabaseNeedsRoomInItsNetworksRanges(t *testing.T) {
	const private = `{"name":"db","settings":{"ipConfiguration":{"privateNetwork":"projects/demo/global/networks/main","allocatedIpRange":"peered"}}}`
	playStrictly(t, privateServices("24", post(sqlInstances, private, mistake{"peered", "other", "not among the reserved"}, mistake{"peered", "10.9.0.0/24", "name of an allocated range"}))...)
	playStrictly(t, privateServices("28", post(sqlInstances, strings.Replace(private, "main", "default", 1), mistake{"default", "main", "at least a /24"}))...)
}

// A rehearsal excuses a refusal only if it names the field whose value was made up.
func TestARefusalNamesEachFieldThatMayBeAtFault(t *testing.T) {
	cloud := openStrict(t)
	cloud.Call("POST", sqlInstances, `{"name":"a","databaseVersion":"POSTGRES_15","settings":{"tier":"db-n1-standard-1"}}`).Refused(400, "tier.databaseVersion")
	cloud.Call("POST", sqlInstances, `{"name":"a","databaseVersion":"POSTGRES_15","settings":{"tier":"db-perf-optimized-N-2"}}`).Refused(400, "tier.edition")
	cloud.Call("POST", api("run", "v2/projects/demo/locations/example/services?serviceId=a"), `{"template":{"containers":[{"image":"a"}]}}`).Refused(400, "location: ")
}
