package emulator_test

import (
	"archive/zip"
	"fmt"
	"strings"
	"testing"

	"steady.local/steady/emulator"
	"steady.local/steady/emulator/internal/apitest"
	"steady.local/steady/emulator/journal"
)

// mistake is a substitution in a request's URL or body, with words that the refusal of the result must contain.
type mistake struct{ from, to, words string }

// strictCase is a request that the emulator accepts in strict mode, with mistakes in it that it must refuse.
type strictCase struct {
	method, url, body string
	mistakes          []mistake
}

func openStrict(t *testing.T) client {
	return open(t, emulator.Options{Prerequisites: true, Journal: true, Assume: func(journal.Need) bool { return true }})
}

// playStrictly plays the cases in order on one emulator, so that a later one can refer to what an earlier one made. For each it first
// sends the mistaken versions, and then the correct request.
func playStrictly(t *testing.T, cases ...strictCase) {
	t.Helper()
	cloud := openStrict(t)
	for _, c := range cases {
		for _, m := range c.mistakes {
			url, body, _ := strings.Cut(strings.Replace(c.url+" "+c.body, m.from, m.to, 1), " ")
			cloud.Call(c.method, url, body).Refused(400, m.words)
		}
		cloud.Call(c.method, c.url, c.body).OK()
	}
}

func post(url, body string, mistakes ...mistake) strictCase {
	return strictCase{"POST", url, body, mistakes}
}

func regional(service, version, path string) string {
	return api(service, version+"/projects/demo/locations/us-central1/"+path)
}

func TestTheRulesOfAnAPIsDescriptionHold(t *testing.T) {
	playStrictly(t,
		post(regional("workflows", "v1", "workflows?workflowId=flow"), `{"labels":{"team":"web"},"callLogLevel":"LOG_NONE","sourceContents":"- a: {return: 1}"}`,
			mistake{"=flow", "=1flow", "workflowId: must match"}, mistake{"=flow", "=" + strings.Repeat("a", 65), "1 to 64 characters"},
			mistake{"web", "Web", "lowercase"}, mistake{"LOG_NONE", "LOG_SOME", "must be one of"},
			mistake{"us-central1", "us-central-1", "There is a region us-central1"}, mistake{"us-central1", "us-central1-a", "is a zone"},
			mistake{"us-central1", "eu-west3", "such as europe-west1"}, mistake{"- a: {return: 1}", `a: ${\"b: \" + c}`, "not valid YAML"}, mistake{"- a: {return: 1}", "", "is required"}),
		post(strings.Replace(regional("workflows", "v1", "workflows?workflowId=flow"), "us-central1", "us-central9", 1), `{"sourceContents":"- a: {return: 1}"}`),
		post(compute("global/networks"), `{"name":"main","mtu":1500}`, mistake{"1500", "9000", "between 1300 and 8896"}),
		post(regional("apigateway", "v1", "gateways?gatewayId=it"), `{"apiConfig":"`+gatewayConfig+`"}`, mistake{gatewayConfig, "", "apiConfig: is required"}),
		post(regional("cloudscheduler", "v1", "jobs"), `{"name":"it","schedule":"0 1 * * *","pubsubTarget":{"topicName":"projects/demo/topics/a","data":"e30="},"attemptDeadline":"60s"}`,
			mistake{"e30=", "{}", "Base64"}, mistake{"60s", "1m", "Illegal duration"}, mistake{"0 1 ", "0 24 ", "out of range"},
			mistake{`"schedule"`, `"timeZone":"Europe/Lodnon","schedule"`, "tz database"}, mistake{`,"data":"e30="`, "", "either data or an attribute"}),
	)
}

func TestDocumentedRulesHoldOnlyBesidePrerequisites(t *testing.T) {
	open(t).Call("POST", regional("workflows", "v1", "workflows?workflowId=1flow"), `{"labels":{"team":"Web"}}`).OK()
}

func TestALaterVersionIsTheEmulatorsGapAndAMisspeltOneIsNot(t *testing.T) {
	for version, want := range map[string]journal.RefusalKind{
		"POSTGRES_99": journal.UnknownField, "MYSQL_8_0_99": journal.UnknownField,
		"POSTGRES_8": journal.ByGoogle, "POSTGRESQL_15": journal.ByGoogle, "POSTGRES_15_4": journal.ByGoogle,
	} {
		cloud := must(emulator.New(emulator.Options{Journal: true}))
		apitest.Client{T: t, Transport: cloud}.Call("POST", sqlInstances, `{"name":"db","databaseVersion":"`+version+`"}`).Refused(400, "databaseVersion")
		same(t, want, cloud.Journal()[0].Refusal.Kind)
	}
}

func TestALoadBalancersPartsMustFit(t *testing.T) {
	playStrictly(t,
		post(compute("regions/us-central1/networkEndpointGroups"), `{"name":"app","networkEndpointType":"SERVERLESS","cloudRun":{"service":"app"}}`,
			mistake{`:"app"}}`, `:"projects/demo/services/app"}}`, "short name"}),
		post(compute("global/backendServices"), `{"name":"app","loadBalancingScheme":"EXTERNAL_MANAGED","backends":[{"group":"regions/us-central1/networkEndpointGroups/app"}]}`,
			mistake{`app"}]`, `app","maxUtilization":0.8}]`, "not supported for Serverless"}, mistake{`"backends"`, `"portName":"web","backends"`, "Port name"},
			mistake{"regions/us-central1/networkEndpointGroups/", "", "URL is malformed"}, mistake{"networkEndpointGroups", "instanceGroupManagers", "Unexpected resource collection"},
			mistake{`"backends"`, `"enableCDN":true,"iap":{"enabled":true},"backends"`, "cannot both"}),
		post(compute("global/urlMaps"), `{"name":"app","defaultService":"global/backendServices/app","hostRules":[{"hosts":["a.example","b.example"],"pathMatcher":"all"}],`+
			`"pathMatchers":[{"name":"all","defaultUrlRedirect":{"httpsRedirect":true}}]}`,
			mistake{"b.example", "a.example", "Duplicate host"}, mistake{"b.example", "https://b.example", "not a valid host"},
			mistake{`"global/b`, `"regions/us-east1/b`, "scope"}, mistake{`,"defaultUrlRedirect":{"httpsRedirect":true}`, "", "needs a default"}),
		post(compute("global/sslCertificates"), `{"name":"app","type":"MANAGED","managed":{"domains":["a.example.com"]}}`, mistake{"a.ex", "*.ex", "Wildcard"}),
		post(compute("global/targetHttpProxies"), `{"name":"app","urlMap":"global/urlMaps/app"}`, mistake{"urlMaps/app", "urlMaps/App", "cannot be found"}),
		post(compute("global/addresses"), `{"name":"app"}`),
		post(compute("regions/us-central1/addresses"), `{"name":"app"}`),
		post(compute("global/forwardingRules"), `{"name":"app","target":"global/targetHttpProxies/app","IPAddress":"global/addresses/app","portRange":"80","loadBalancingScheme":"EXTERNAL_MANAGED"}`,
			mistake{"global/addresses", "regions/us-central1/addresses", "scope"}, mistake{`"80"`, `"80-90"`, "exactly one port"}),
		post(compute("global/forwardingRules"), `{"name":"classic-before-managed","project":"demo","target":"global/targetHttpProxies/app","portRange":"80"}`),
		post(compute("global/backendServices"), `{"name":"classic"}`),
		post(compute("global/urlMaps"), `{"name":"classic","defaultService":"global/backendServices/classic"}`),
		post(compute("global/targetHttpProxies"), `{"name":"classic","urlMap":"global/urlMaps/classic"}`),
		post(compute("global/forwardingRules"), `{"name":"classic","target":"global/targetHttpProxies/classic","portRange":"80","loadBalancingScheme":"EXTERNAL"}`,
			mistake{"EXTERNAL", "EXTERNAL_MANAGED", "does not match"}),
		post(compute("global/targetHttpsProxies"), `{"name":"app","sslCertificates":["global/sslCertificates/app"]}`),
		post(compute("global/forwardingRules"), `{"name":"secure","target":"global/targetHttpsProxies/app","portRange":"443","loadBalancingScheme":"EXTERNAL"}`,
			mistake{"EXTERNAL", "INTERNAL_SELF_MANAGED", "Traffic Director"}, mistake{"EXTERNAL", "INTERNAL_MANAGED", "Compute SSL certificates"}),
		post(compute("global/securityPolicies"), `{"name":"app","rules":[{"priority":2147483647,"action":"deny(403)","match":{"versionedExpr":"SRC_IPS_V1","config":{"srcIpRanges":["*"]}}}]}`,
			mistake{"2147483647", "1", "must have a default rule"}, mistake{"403", "401", "not an action"}, mistake{"deny(403)", "throttle", "needs rate limit options"}),
		post(compute("global/healthChecks"), `{"name":"app","timeoutSec":5}`, mistake{":5", ":6", "less than checkIntervalSec"}),
	)
}

func TestANetworksPartsMustFit(t *testing.T) {
	const inMain = `{"name":"it","network":"global/networks/main",`
	playStrictly(t,
		post(compute("global/networks"), `{"name":"main"}`),
		post(compute("regions/us-central1/subnetworks"), inMain+`"ipCidrRange":"10.0.0.0/24","secondaryIpRanges":[{"rangeName":"pods","ipCidrRange":"10.1.0.0/16"}]}`,
			mistake{"0.0/24", "0.1/24", "first address"}, mistake{"10.1.0.0", "10.0.0.0", "another range"}, mistake{`"ipCidr`, `"purpose":"REGIONAL_MANAGED_PROXY","ipCidr`, "needs the role"}),
		post(compute("regions/us-central1/addresses"), `{"name":"it","addressType":"INTERNAL","subnetwork":"regions/us-central1/subnetworks/it","address":"10.0.0.9"}`,
			mistake{"10.0.0.9", "10.9.0.9", "outside"}, mistake{"INTERNAL", "EXTERNAL", "cannot have a subnetwork"}),
		post(compute("global/addresses"), inMain+`"address":"10.255.0.1","addressType":"INTERNAL","purpose":"PRIVATE_SERVICE_CONNECT"}`,
			mistake{`"network":"global/networks/main",`, "", "reserving internal"}),
		post(compute("global/firewalls"), inMain+`"allowed":[{"IPProtocol":"tcp","ports":["80-90"]}],"sourceRanges":["0.0.0.0/0"]}`,
			mistake{"tcp", "icmp", "Ports may only"}, mistake{"tcp", "http", "must be tcp"}, mistake{"80-90", "80,90", "not a port"}, mistake{`/0"`, `/0","::/0"`, "cannot be mixed"}),
		post(compute("regions/us-central1/routers"), inMain+`"nats":[{"name":"a","enableDynamicPortAllocation":true,"minPortsPerVm":64}]}`, mistake{"64", "100", "power of two"},
			mistake{`"minPorts`, `"natIps":["projects/demo/regions/us-central1/addresses/203.0.113.1"],"minPorts`, "nats.natIps"}),
		post(api("dns", "dns/v1/projects/demo/managedZones"), `{"name":"it","dnsName":"example.com."}`),
		post(api("dns", "dns/v1/projects/demo/managedZones"), `{"name":"own","dnsName":"own.example.","visibility":"private",`+
			`"privateVisibilityConfig":{"networks":[{"networkUrl":"https://www.googleapis.com/compute/v1/projects/demo/global/networks/main"}]}}`,
			mistake{"/main", "/local.network", "cannot be found"}),
		post(api("dns", "dns/v1/projects/demo/managedZones/it/changes"), `{"additions":[{"name":"www.example.com.","type":"CNAME","rrdatas":["a.example."]}]}`,
			mistake{"a.example.", "a.example", "ends in a dot"}, mistake{"www.", "", "own name"}, mistake{"CNAME", "A", "IPv4"}, mistake{"www", "${name}", "record's name"}),
	)
}

func TestDatabasesRefuseWhatTheirEngineLacks(t *testing.T) {
	const tables = "bigquery/v2/projects/demo/datasets/it/tables"
	playStrictly(t,
		post(sqlInstances, `{"name":"db","databaseVersion":"POSTGRES_15","settings":{"tier":"db-custom-2-7680","databaseFlags":[{"name":"cloudsql.iam_authentication","value":"on"}],`+
			`"ipConfiguration":{"authorizedNetworks":[{"value":"203.0.113.0/24"}]}}}`,
			mistake{"7680", "7000", "multiple of 256"}, mistake{"cloudsql.iam", "cloudsql_iam", "this database engine"}, mistake{`"on"`, `"yes"`, "on or off"},
			mistake{"203.0", "10.0", "private authorized network"}),
		post(sqlInstances, `{"name":"copy","databaseVersion":"POSTGRES_15","masterInstanceName":"db","replicaConfiguration":{"failoverTarget":false}}`, mistake{"false", "true", "no failover replica"}),
		post(sqlInstances+"/db/users", `{"name":"app@demo.iam","type":"CLOUD_IAM_SERVICE_ACCOUNT"}`,
			mistake{".iam", ".iam.gserviceaccount.com", "without the suffix"}, mistake{`"type"`, `"host":"%","type"`, "cannot have a host"},
			mistake{"CLOUD_IAM_SERVICE_ACCOUNT", "BUILT_IN", "Missing user password"}),
		post(regional("redis", "v1", "instances?instanceId=it"), `{"tier":"STANDARD_HA","memorySizeGb":5,"readReplicasMode":"READ_REPLICAS_ENABLED"}`,
			mistake{":5", ":1", "at least 5 GB"}, mistake{"STANDARD_HA", "BASIC", "cannot have replicas"}),
		post(api("bigquery", tables), `{"tableReference":{"projectId":"demo","datasetId":"it","tableId":"it"},"timePartitioning":{"type":"DAY","field":"at"},"schema":{"fields":[{"name":"at","type":"TIMESTAMP"}]}}`,
			mistake{`"at"`, `"when"`, "cannot be found"}, mistake{"TIMESTAMP", "STRING", "can only be of type"}, mistake{"TIMESTAMP", "VARCHAR", "Invalid value for type"}),
		strictCase{"PUT", api("pubsub", "v1/projects/demo/subscriptions/rows"), `{"topic":"projects/demo/topics/events","bigqueryConfig":{"table":"demo.it.it","useTableSchema":true}}`, []mistake{
			{"true", "false", "no column data"}, {"demo.it.it", "it", "must be of the form"}, {`"bigq`, `"expirationPolicy":{"ttl":"86400s"},"bigq`, "expiration period"},
		}},
	)
}

func TestFunctionsAndTriggersRefuseWhatCannotRun(t *testing.T) {
	playStrictly(t,
		post(regional("cloudfunctions", "v2", "functions?functionId=it"), `{"buildConfig":{"runtime":"python312"},"serviceConfig":{"availableMemory":"512M","environmentVariables":{"HOST":"a"}}}`,
			mistake{"python312", "python3.12", "Invalid runtime"}, mistake{"512M", "512MB", "a quantity"}, mistake{"HOST", "PORT", "reserved"},
			mistake{`"avail`, `"maxInstanceRequestConcurrency":10,"avail`, "Set the available CPU"}),
		post(regional("eventarc", "v1", "triggers?triggerId=it"), `{"destination":{"cloudRun":{"service":"it"}},`+
			`"eventFilters":[{"attribute":"type","value":"google.cloud.storage.object.v1.finalized"},{"attribute":"bucket","value":"data"}]}`,
			mistake{"finalized", "finalize", "not supported"}, mistake{`"data"}`, `"data"},{"attribute":"name","value":"a"}`, "not found within event type"}),
	)
}

func TestAlertsAndLogsRefuseWhatCannotBeEvaluated(t *testing.T) {
	playStrictly(t,
		post(api("monitoring", "v3/projects/demo/alertPolicies"), `{"conditions":[{"conditionThreshold":{"duration":"60s","comparison":"COMPARISON_GT",`+
			`"filter":"resource.type=\"cloud_run_revision\" metric.type=\"run.googleapis.com/request_latencies\"",`+
			`"aggregations":[{"alignmentPeriod":"60s","perSeriesAligner":"ALIGN_PERCENTILE_99"}]}}]}`,
			mistake{"resource.type", "resource.kind", "must specify a restriction"}, mistake{`revision\"`, "revision", "Unparseable"}, mistake{"60s", "90s", "multiple of a minute"},
			mistake{"cloud_run_revision", "cloud_run_job", "valid combination"}, mistake{"PERCENTILE_99", "MEAN", "cannot be applied"}, mistake{`{"cond`, `{"alertStrategy":{"notificationRateLimit":{"period":"300s"}},"cond`, "Only log-based"}),
		post(api("monitoring", "v3/projects/demo/uptimeCheckConfigs"), `{"period":"60s"}`, mistake{"60s", "120s", "must be 60s"}),
		post(api("logging", "v2/projects/demo/metrics"), `{"name":"it","filter":"severity>=ERROR -- don't \"quote"}`, mistake{`"filter"`, `"valueExtractor":"a","filter"`, "DISTRIBUTION"}),
		post(api("logging", "v2/projects/demo/sinks"), `{"name":"it","destination":"storage.googleapis.com/logs"}`, mistake{"storage.googleapis.com/", "gs://", "must be such as"}),
	)
}

func TestAGrantMustFitItsRoleAndItsMember(t *testing.T) {
	const pool = "principalSet://iam.googleapis.com/projects/123456789012/locations/global/workloadIdentityPools/pool/*"
	playStrictly(t,
		post(api("cloudresourcemanager", "v1/projects/demo:setIamPolicy"), `{"policy":{"version":3,"bindings":[{"role":"roles/run.viewer","members":["user:a@example.com","`+pool+`"],`+
			`"condition":{"expression":"resource.name == 'a = b'"}}]}}`,
			mistake{"run.viewer", "viewer", "primitive roles"}, mistake{"run.viewer", "deployer", "a custom one"}, mistake{"run.viewer", "billing.user", "not supported"},
			mistake{"run.viewer", "run.services.get", "not supported"},
			mistake{"roles/run.viewer", "projects/other/roles/deployer", "hierarchy"}, mistake{"user:a@example.com", "allUsers", "cannot be added"},
			mistake{"example.com", "demo.iam.gserviceaccount.com", "should appear as"}, mistake{"123456789012", "demo", "by number"}, mistake{"==", "=", "does not compile"}),
		post(api("iam", "v1/projects/demo/roles"), `{"roleId":"deployer","role":{"includedPermissions":["resourcemanager.projects.get"]}}`,
			mistake{".get", ".list", "in a project's role"}, mistake{".get", ".*", "is not valid"}, mistake{"projects.get", "project.get", "is spelt as"}),
	)
}

func TestAMachinesPartsMustFit(t *testing.T) {
	playStrictly(t,
		post(compute("global/networks"), `{"name":"main"}`),
		post(compute("regions/us-east1/subnetworks"), `{"name":"it","network":"global/networks/main","ipCidrRange":"10.0.0.0/24"}`),
		post(compute("zones/us-east1-b/instances"), `{"name":"it","machineType":"zones/us-east1-b/machineTypes/e2-small","tags":{"items":["web"]},`+
			`"scheduling":{"automaticRestart":true},"disks":[{"type":"PERSISTENT","initializeParams":{"diskType":"zones/us-east1-b/diskTypes/pd-standard"}}],`+
			`"networkInterfaces":[{"network":"global/networks/main","subnetwork":"regions/us-east1/subnetworks/it","networkIP":"10.0.0.9"}]}`,
			mistake{"east1-b", "east1-a", "zones b, c and d"}, mistake{"east1-b", "west1-b", "must be in the region"}, mistake{"e2-small", "n4-standard-2", "pd-standard"},
			mistake{"PERSISTENT", "SCRATCH", "local-ssd"}, mistake{`"diskType"`, `"sourceImage":"projects/debian-cloud/global/images/family/debian-9","diskType"`, "retired"},
			mistake{`"diskType"`, `"sourceImage":"projects/debian-cloud/global/images/family/debian-12","diskSizeGb":"5","diskType"`, "smaller than the image"},
			mistake{`"diskType"`, `"sourceImage":"projects/rhel-cloud/global/images/family/rhel-9","diskSizeGb":"10","diskType"`, "image size (20 GB)"},
			mistake{`"automatic`, `"preemptible":true,"automatic`, "AutomaticRestart"},
			mistake{`"subnetwork":"regions/us-east1/subnetworks/it",`, "", "custom subnetmode"}, mistake{"10.0.0.9", "10.9.0.9", "outside"},
			mistake{"subnetworks/it", "subnetworks/{{it}}", "cannot be found"}, mistake{"networks/main", "networks/my_vpc", "cannot be found"},
			mistake{`"tags"`, `"guestAccelerators":[{"acceleratorCount":1}],"tags"`, "live migration"}),
		post(compute("regions/us-east1/instanceGroupManagers"), `{"name":"it","updatePolicy":{"maxSurge":{"fixed":3}}}`, mistake{":3", ":1", "number of zones"}),
		post(compute("global/backendServices"), `{"name":"it","protocol":"TCP","healthChecks":["global/healthChecks/it"],`+
			`"backends":[{"group":"regions/us-east1/instanceGroups/it","balancingMode":"CONNECTION","maxConnections":9}]}`,
			mistake{`,"maxConnections":9`, "", "needs one of"}, mistake{"TCP", "HTTP", "not supported for the protocol"}),
	)
}

func TestAClusterMustFitItsSubnetworkAndItsPools(t *testing.T) {
	playStrictly(t,
		post(compute("global/networks"), `{"name":"main"}`),
		post(compute("regions/us-central1/subnetworks"), `{"name":"it","network":"global/networks/main","secondaryIpRanges":[{"rangeName":"pods","ipCidrRange":"10.1.0.0/16"}]}`),
		post(regional("container", "v1", "clusters"), `{"cluster":{"name":"it","initialNodeCount":1,"network":"main","subnetwork":"it","ipAllocationPolicy":{"clusterSecondaryRangeName":"pods"}}}`,
			mistake{`"it"`, `"my_cluster"`, "at most 40"}, mistake{":1", ":0", "greater than zero"}, mistake{"main", "default", "not valid for Network"},
			mistake{`"subnetwork":"it",`, "", "manual subnet mode"}, mistake{"pods", "pod", "Secondary range"},
			mistake{`"pods"`, `"pods","servicesSecondaryRangeName":"pods"`, "should not be the same"},
			mistake{`"network"`, `"notificationConfig":{"pubsub":{"enabled":true}},"network"`, "non-empty Pub/Sub topic"}),
		post(regional("container", "v1", "clusters/it/nodePools"), `{"nodePool":{"name":"it","management":{"autoUpgrade":true},"config":{"workloadMetadataConfig":{"mode":"GCE_METADATA"}}}}`,
			mistake{"autoUpgrade", "autoRepair", "release channel"}, mistake{"GCE_", "GKE_", "needs Workload Identity"}),
	)
}

func TestAParentThatCannotExistIsNotAssumed(t *testing.T) {
	cloud := openStrict(t)
	cloud.Call("POST", sqlInstances+"/db/databases", `{"name":"app"}`).OK()
	cloud.Call("POST", sqlInstances+"/demo:us-central1:db/databases", `{"name":"app"}`).Refused(404, "does not exist")
}

func TestAFunctionsCPUFollowsItsMemory(t *testing.T) {
	cloud, function := openStrict(t), regional("cloudfunctions", "v2", "functions")
	cloud.Call("POST", function+"?functionId=it", `{"serviceConfig":{"availableMemory":"2Gi","maxInstanceRequestConcurrency":10}}`).OK()
	cloud.Get(function + "/it").Expect(`serviceConfig.availableCpu = "1"`)
	cloud.Call("PATCH", function+"/it?updateMask=description", `{"description":"new"}`).OK()
}

func TestAnUptimeCheckStaysWhileAnAlertNamesIt(t *testing.T) {
	cloud, project := openStrict(t), api("monitoring", "v3/projects/demo/")
	cloud.Call("POST", project+"uptimeCheckConfigs", `{"name":"site"}`).OK()
	cloud.Call("POST", project+"alertPolicies", `{"name":"down","conditions":[{"conditionThreshold":{"filter":"resource.type=\"uptime_url\" metric.type=\"a\" metric.label.check_id=\"site\""}}]}`).OK()
	cloud.Call("DELETE", project+"uptimeCheckConfigs/site", nil).Refused(400, "is using it")

	cloud.Call("DELETE", project+"alertPolicies/down", nil).OK()
	cloud.Call("DELETE", project+"uptimeCheckConfigs/site", nil).OK()
}

func TestNetworksThatOverlapCannotBePeered(t *testing.T) {
	peer := func(from, to string, mistakes ...mistake) strictCase {
		return post(compute("global/networks/"+from+"/addPeering"), `{"networkPeering":{"name":"to-`+to+`","network":"global/networks/`+to+`"}}`, mistakes...)
	}
	playStrictly(t,
		post(compute("global/networks"), `{"name":"hub","autoCreateSubnetworks":true}`),
		post(compute("global/networks"), `{"name":"auto","autoCreateSubnetworks":true}`),
		post(compute("global/networks"), `{"name":"custom"}`),
		peer("auto", "hub"), peer("custom", "hub"), peer("hub", "custom", mistake{"networks/custom", "networks/auto", "auto mode"}),
	)
}

func TestABackendServiceKeepsItsNetworkAndDropsItsTimes(t *testing.T) {
	cloud := openStrict(t)
	internal := compute("regions/us-central1/backendServices")
	cloud.Call("POST", internal, `{"name":"it","loadBalancingScheme":"INTERNAL"}`).OK()
	cloud.Call("PUT", internal+"/it", cloud.Call("GET", internal+"/it", nil).OK().Body).OK()
	cloud.Call("PATCH", internal+"/it", `{"network":"global/networks/main"}`).Refused(400, "cannot be modified")

	const policy = `{"name":"it","cdnPolicy":{"cacheMode":"USE_ORIGIN_HEADERS","defaultTtl":%d}}`
	cloud.Call("POST", compute("global/backendServices"), fmt.Sprintf(policy, 3600)).Refused(400, "cannot be specified")
	cloud.Call("POST", compute("global/backendServices"), fmt.Sprintf(policy, 0)).OK()
}

func TestTheStandardTierStaysInOneRegion(t *testing.T) {
	playStrictly(t,
		post(compute("global/backendServices"), `{"name":"it","healthChecks":["global/healthChecks/it"],"backends":[{"group":"zones/us-east1-b/instanceGroups/it"}]}`),
		post(compute("global/urlMaps"), `{"name":"it","defaultService":"global/backendServices/it"}`),
		post(compute("global/targetHttpProxies"), `{"name":"it","urlMap":"global/urlMaps/it"}`),
		post(compute("regions/us-east1/forwardingRules"), `{"name":"it","networkTier":"STANDARD","portRange":"80","target":"global/targetHttpProxies/it"}`,
			mistake{"us-east1", "us-west1", "STANDARD tier"}),
	)
}

func TestANATForAllRangesHasNoOtherBesideIt(t *testing.T) {
	playStrictly(t, post(compute("regions/us-central1/routers"), `{"name":"it","network":"global/networks/main","nats":[`+
		`{"name":"all","sourceSubnetworkIpRangesToNat":"ALL_SUBNETWORKS_ALL_IP_RANGES"},`+
		`{"name":"one","type":"PRIVATE","sourceSubnetworkIpRangesToNat":"LIST_OF_SUBNETWORKS","subnetworks":[{"name":"regions/us-central1/subnetworks/it"}]}]}`,
		mistake{"PRIVATE", "PUBLIC", "the only one"}))
}

func TestADatasetKeepsAnOwner(t *testing.T) {
	datasets := api("bigquery", "bigquery/v2/projects/demo/datasets")
	playStrictly(t,
		post(datasets, `{"datasetReference":{"datasetId":"it"}}`),
		strictCase{"PATCH", datasets + "/it", `{"access":[{"role":"roles/bigquery.dataOwner","iamMember":"user:a@example.com"}]}`, []mistake{
			{"dataOwner", "dataViewer", "all owners"}, {"user:", "", "Unparseable"},
		}},
	)
}

func TestRedisPeersOnlyWithItsOwnProjectsNetwork(t *testing.T) {
	playStrictly(t, post(regional("redis", "v1", "instances?instanceId=it"), `{"tier":"BASIC","memorySizeGb":1,"authorizedNetwork":"projects/123456789012/global/networks/main"}`,
		mistake{"123456789012", "host", "DIRECT_PEERING"}))
}

func TestAFunctionsArchiveStartsAtItsCode(t *testing.T) {
	cloud := openStrict(t)
	cloud.Call("POST", api("storage", "storage/v1/b?project=demo"), `{"name":"code"}`).OK()

	for i, c := range []struct {
		runtime, file string
		isRefused     bool
	}{
		{"python312", "main.py", false}, {"python312", "src/main.py", true}, {"python312", "README", false},
		{"nodejs22", "./package.json", false}, {"nodejs22", "src/index.js", true}, {"go123", "tools/a.py", false},
	} {
		var content strings.Builder
		archive := zip.NewWriter(&content)
		must(archive.Create(c.file))
		same(t, nil, archive.Close())
		cloud.Call("POST", api("storage", "upload/storage/v1/b/code/o?uploadType=media&name=it.zip"), content.String()).OK()

		reply := cloud.Call("POST", regional("cloudfunctions", "v2", fmt.Sprint("functions?functionId=f", i)),
			`{"buildConfig":{"runtime":"`+c.runtime+`","source":{"storageSource":{"bucket":"code","object":"it.zip"}}}}`)
		if c.isRefused {
			reply.Refused(400, "at the top of its archive")
		} else {
			reply.OK()
		}
	}
}

func TestASubnetworksRangesHaveOneNAT(t *testing.T) {
	nat := func(subnetwork string) string {
		return `{"name":"` + subnetwork + `","subnetworks":[{"name":"regions/us-central1/subnetworks/` + subnetwork + `","sourceIpRangesToNat":["ALL_IP_RANGES"]}]}`
	}
	playStrictly(t, post(compute("regions/us-central1/routers"), `{"name":"it","network":"global/networks/main","nats":[`+nat("one")+`,`+nat("two")+`]}`,
		mistake{"subnetworks/two", "subnetworks/one", "already configured"}))
}

func TestAnInternalRuleIsInItsBackendsNetwork(t *testing.T) {
	playStrictly(t,
		post(compute("zones/us-central1-a/instanceGroups"), `{"name":"it","network":"global/networks/main"}`),
		post(compute("regions/us-central1/backendServices"), `{"name":"it","loadBalancingScheme":"INTERNAL","healthChecks":["global/healthChecks/it"],`+
			`"backends":[{"group":"zones/us-central1-a/instanceGroups/it"}]}`),
		post(compute("regions/us-central1/forwardingRules"), `{"name":"it","loadBalancingScheme":"INTERNAL","ports":["80"],"network":"global/networks/main",`+
			`"backendService":"regions/us-central1/backendServices/it"}`, mistake{"networks/main", "networks/other", "must be the same"}),
	)
}

func TestAMeshsProxyTakesNoCertificate(t *testing.T) {
	playStrictly(t,
		post(compute("global/backendServices"), `{"name":"it","loadBalancingScheme":"INTERNAL_SELF_MANAGED"}`),
		post(compute("global/urlMaps"), `{"name":"it","defaultService":"global/backendServices/it"}`),
		post(compute("global/targetHttpsProxies"), `{"name":"it","urlMap":"global/urlMaps/it","serverTlsPolicy":"it"}`,
			mistake{`"serverTlsPolicy":"it"`, `"sslCertificates":["global/sslCertificates/it"]`, "Traffic Director"}),
	)
}

func TestAViewNeedsTheRoutinesThatItCalls(t *testing.T) {
	cloud := open(t, emulator.Options{Prerequisites: true})
	datasets := api("bigquery", "bigquery/v2/projects/demo/datasets")
	const view = `{"tableReference":{"projectId":"demo","datasetId":"it","tableId":"it"},"view":{"useLegacySql":false,"query":"SELECT ` + "`demo.it.one`" + `()"}}`

	cloud.Call("POST", datasets, `{"datasetReference":{"datasetId":"it"}}`).OK()
	cloud.Call("POST", datasets+"/it/tables", view).Refused(400, "Function not found")
	cloud.Call("POST", datasets+"/it/routines", `{"routineReference":{"projectId":"demo","datasetId":"it","routineId":"one"},"routineType":"SCALAR_FUNCTION","definitionBody":"1"}`).OK()
	cloud.Call("POST", datasets+"/it/tables", view).OK()
}

func TestADashboardsQueryNeedsItsMetric(t *testing.T) {
	cloud := open(t, emulator.Options{Prerequisites: true})
	dashboards := api("monitoring", "v1/projects/demo/dashboards")
	const dashboard = `{"displayName":"it","mosaicLayout":{"tiles":[{"width":1,"height":1,"widget":{"xyChart":{"dataSets":[` +
		`{"timeSeriesQuery":{"timeSeriesQueryLanguage":"fetch global | metric 'custom.googleapis.com/shop/orders'"}}]}}}]}}`

	cloud.Call("POST", dashboards, dashboard).Refused(400, "Could not find a metric")
	cloud.Call("POST", api("monitoring", "v3/projects/demo/metricDescriptors"), `{"type":"custom.googleapis.com/shop/orders"}`).OK()
	cloud.Call("POST", dashboards, dashboard).OK()
}

func TestAnAssumedTagHasAVersion(t *testing.T) {
	tag := openStrict(t).Call("GET", regional("artifactregistry", "v1", "repositories/it/packages/app/tags/latest"), nil).OK()
	if version := apitest.JSON(tag.Body); !strings.Contains(version, "/packages/app/versions/sha256") {
		t.Errorf("got %s", version)
	}
}

func TestABigQueryJobIsDoneUnderItsOwnID(t *testing.T) {
	cloud, jobs := openStrict(t), api("bigquery", "bigquery/v2/projects/demo/jobs")
	cloud.Call("POST", jobs, `{"jobReference":{"projectId":"demo","jobId":"load"},"configuration":{"query":{"query":"SELECT 1"}}}`).OK()
	if job := apitest.JSON(cloud.Call("GET", jobs+"/load", nil).OK().Body); !strings.Contains(job, "SELECT 1") || !strings.Contains(job, "DONE") {
		t.Errorf("got %s", job)
	}
}

func TestAClassicLoadBalancerTakesNoAdvancedRouting(t *testing.T) {
	const urlMap = `{"name":"%s","defaultService":"global/backendServices/it","pathMatchers":[{"name":"all","defaultService":"global/backendServices/it",` +
		`"routeRules":[{"priority":1,"service":"global/backendServices/it","matchRules":[{%s}]}]}]}`
	const plain = `"prefixMatch":"/"`

	playStrictly(t,
		post(compute("global/urlMaps"), fmt.Sprintf(urlMap, "plain", plain)),
		post(compute("global/urlMaps"), fmt.Sprintf(urlMap, "advanced", `"regexMatch":"/a.*"`)),
		post(compute("global/targetHttpProxies"), `{"name":"plain","urlMap":"global/urlMaps/plain"}`),
		post(compute("global/targetHttpProxies"), `{"name":"advanced","urlMap":"global/urlMaps/advanced"}`),
		post(compute("global/forwardingRules"), `{"name":"classic","target":"global/targetHttpProxies/plain","portRange":"80"}`,
			mistake{"/plain", "/advanced", "regexMatch"}),
		post(compute("global/forwardingRules"), `{"name":"managed","target":"global/targetHttpProxies/advanced","portRange":"80","loadBalancingScheme":"EXTERNAL_MANAGED"}`),
		strictCase{"PUT", compute("global/urlMaps/advanced"), fmt.Sprintf(urlMap, "advanced", `"regexMatch":"/b.*"`), nil},
		strictCase{"PUT", compute("global/urlMaps/plain"), fmt.Sprintf(urlMap, "plain", plain), []mistake{
			{plain, plain + `,"headerMatches":[{"headerName":"a","regexMatch":"b.*"}]`, "regexMatch"},
			{plain, plain + `,"headerMatches":[{"headerName":"a","rangeMatch":{"rangeEnd":"5"}}]`, "rangeMatch"},
			{plain, plain + `,"queryParameterMatches":[{"name":"a","regexMatch":"b.*"}]`, "regexMatch"},
			{`"priority":1`, `"priority":1,"routeAction":{"corsPolicy":{"maxAge":5}}`, "corsPolicy"},
		}},
	)
}

func TestSecondaryRangesAreAddedAndRemovedApart(t *testing.T) {
	const pods, services = `{"rangeName":"pods","ipCidrRange":"10.1.0.0/16"}`, `{"rangeName":"services","ipCidrRange":"10.2.0.0/16"}`
	const words = "Cannot add and remove"
	subnetworks := compute("regions/us-central1/subnetworks")
	patch := func(ranges string, mistakes ...mistake) strictCase {
		return strictCase{"PATCH", subnetworks + "/it", `{"secondaryIpRanges":[` + ranges + `]}`, mistakes}
	}

	playStrictly(t,
		post(subnetworks, `{"name":"it","network":"global/networks/main","ipCidrRange":"10.0.0.0/24","secondaryIpRanges":[`+pods+`]}`),
		patch(pods, mistake{pods, services, words}, mistake{"pods", "renamed", words}, mistake{"10.1", "10.3", words}),
		patch(services+","+pods),
		patch(services),
	)
}

func TestAReadPoolKeepsItsType(t *testing.T) {
	cloud := open(t)
	cloud.Call("POST", sqlInstances, `{"name":"db"}`).OK()
	cloud.Call("POST", sqlInstances, `{"name":"pool","masterInstanceName":"db","instanceType":"READ_POOL_INSTANCE","nodeCount":1}`).OK()
	cloud.Call("PATCH", sqlInstances+"/pool", `{"nodeCount":2}`).OK()
	cloud.Get(sqlInstances + "/pool").Expect(`instanceType = "READ_POOL_INSTANCE"`)
}

func TestABootDiskFitsItsMachineAndItsImage(t *testing.T) {
	cloud := openStrict(t)
	const machine = `{"name":"it","machineType":"zones/us-east1-b/machineTypes/%s","disks":[{"boot":true,"initializeParams":` +
		`{"diskType":"zones/us-east1-b/diskTypes/hyperdisk-balanced","sourceImage":"projects/centos-cloud/global/images/family/centos-stream-9"}}]}`
	cloud.Call("POST", compute("zones/us-east1-b/instances"), fmt.Sprintf(machine, "n2-standard-2")).Refused(400, "hyperdisk-balanced")
	cloud.Call("POST", compute("zones/us-east1-b/instances"), fmt.Sprintf(machine, "n4-standard-2")).OK()
	cloud.Get(compute("zones/us-east1-b/disks/it")).Expect(`sizeGb = "20"`)

	const family = "projects/rhel-cloud/global/images/rhel-9"
	cloud.Get(api("compute", "compute/v1/"+family)).OK()
	cloud.Call("POST", compute("zones/us-east1-b/disks"), `{"name":"small","sizeGb":"10","sourceImage":"`+family+`"}`).Refused(400, "(20 GB)")
	cloud.Call("POST", compute("zones/us-east1-b/disks"), `{"name":"old","sizeGb":"10","sourceImage":"projects/centos-cloud/global/images/centos-7-v20190515"}`).OK()
}

func TestADatabaseIsPutInAZoneThatItsRegionHas(t *testing.T) {
	cloud := openStrict(t)
	cloud.Call("POST", sqlInstances, `{"name":"db","region":"europe-west1"}`).OK()
	stored := cloud.Get(sqlInstances + "/db").Expect(`gceZone = "europe-west1-b"`)
	cloud.Call("PUT", sqlInstances+"/db", stored.Body).OK()
}
