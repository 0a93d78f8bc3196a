package emulator_test

import (
	"strings"
	"testing"

	"steady.local/steady/emulator"
	"steady.local/steady/emulator/journal"
)

func TestAClustersFeaturesAndNodesMustFit(t *testing.T) {
	const identity = `"workloadIdentityConfig":{"workloadPool":"demo.svc.id.goog"},`
	playStrictly(t, customNetwork(
		post(regional("container", "v1", "clusters"), `{"cluster":{"name":"it","initialNodeCount":1,"network":"main","subnetwork":"it",`+identity+
			`"addonsConfig":{"gcsFuseCsiDriverConfig":{"enabled":true}},"loggingConfig":{"componentConfig":{"enableComponents":["SYSTEM_COMPONENTS"]}},`+
			`"privateClusterConfig":{"masterIpv4CidrBlock":"172.16.0.0/28"},"autoscaling":{"resourceLimits":[{"resourceType":"cpu"},{"resourceType":"memory"}]},`+
			`"maintenancePolicy":{"window":{"recurringWindow":{"recurrence":"FREQ=WEEKLY;BYDAY=SU",`+
			`"window":{"startTime":"2030-01-01T00:00:00Z","endTime":"2030-01-01T04:00:00Z"}}}}}}`,
			mistake{identity, "", "Workload Identity must"}, mistake{"SYSTEM_COMPONENTS", "WORKLOADS", "must include"}, mistake{"172.16.", "10.0.", "overlaps"},
			mistake{"T04", "T03", "maintenance availability"}, mistake{"memory", "cpu", "Duplicate resource"}),
		post(regional("container", "v1", "clusters/it/nodePools"), `{"nodePool":{"name":"it","autoscaling":{"maxNodeCount":3},`+
			`"config":{"machineType":"e2-small","imageType":"COS_CONTAINERD","tags":["web"],"labels":{"example.com/team":"a.b"}}}}`,
			mistake{"_CONTAINERD", "", "based on Docker"}, mistake{"e2-small", "f1-micro", "insufficient memory"}, mistake{"e2-small", "e2-standard-1", "does not exist"},
			mistake{"web", "my_web", "match of regex"}, mistake{"example.com", "node-role.kubernetes.io", "reserves"}, mistake{"a.b", "a@b", "at each end"},
			mistake{`"maxNodeCount"`, `"totalMaxNodeCount":9,"maxNodeCount"`, "exclude each other"}),
	)...)
}

func TestManagedServicesMustFitTheirNetwork(t *testing.T) {
	const subnetwork = `"subnetwork":"projects/demo/regions/us-central1/subnetworks/it",`
	playStrictly(t, customNetwork(
		post(regional("redis", "v1", "instances?instanceId=it"), `{"tier":"STANDARD_HA","memorySizeGb":1,"authorizedNetwork":"main","reservedIpRange":"10.9.0.0/29",`+
			`"locationId":"us-central1-a","alternativeLocationId":"us-central1-b","redisConfigs":{"timeout":"9"}}`,
			mistake{"10.9.", "10.0.", "overlaps"}, mistake{"/29", "/30", "at least a /29"}, mistake{"1-b", "1-a", "another zone"}, mistake{"timeout", "maxclients", "cannot be set"}),
		post(api("file", "v1/projects/demo/locations/us-central1-a/instances?instanceId=it"), `{"tier":"BASIC_HDD","fileShares":[{"name":"my_share","capacityGb":"1024"}],`+
			`"networks":[{"network":"main","reservedIpRange":"10.8.0.0/29"}]}`, mistake{"my_", "my-", "underscores"}, mistake{"10.8.", "10.0.", "overlaps"}),
		post(regional("composer", "v1", "environments"), `{"name":"projects/demo/locations/us-central1/environments/it","config":{"nodeConfig":{`+subnetwork+
			`"network":"projects/demo/global/networks/main","serviceAccount":"a@example.com"},"softwareConfig":{"airflowConfigOverrides":{"core-parallelism":"9"}}}}`,
			mistake{subnetwork, "", "custom subnet mode"}, mistake{"regions/us-central1", "regions/us-east1", "environment's region"},
			mistake{"a@", "serviceAccount:a@", "does not exist"}, mistake{"core-", "core.", "joined by a hyphen"}),
		post(api("dataproc", "v1/projects/demo/regions/us-central1/clusters"), `{"projectId":"demo","clusterName":"it","config":{"masterConfig":{"numInstances":3},"workerConfig":{"numInstances":4},`+
			`"gceClusterConfig":{"networkUri":"default","serviceAccount":"a@example.com"}}}`,
			mistake{":3", ":2", "must be 1, or 3"}, mistake{":4", ":1", "at least 2"}, mistake{"default", "main", "custom subnet mode"}, mistake{"a@", "serviceAccount:a@", "does not exist"}),
	)...)
}

func TestWhatIsMadeLaterIsRefusedUntilItExists(t *testing.T) {
	isElsewhere := func(need journal.Need) bool {
		return !strings.Contains(need.Name, "servicenetworking.googleapis.com/projects") && !strings.Contains(need.Name, "metricDescriptors")
	}
	cloud := open(t, emulator.Options{Prerequisites: true, Assume: isElsewhere})

	cloud.Call("POST", regional("alloydb", "v1", "clusters?clusterId=peered"), `{"network":"projects/demo/global/networks/default"}`).OK()
	cloud.Call("POST", regional("alloydb", "v1", "clusters/peered/instances?instanceId=it"), `{"instanceType":"PRIMARY"}`).Refused(400, "private service access")
	cloud.Call("POST", regional("file", "v1", "instances?instanceId=it"), `{"networks":[{"network":"default","connectMode":"PRIVATE_SERVICE_ACCESS"}]}`).Refused(400, "private service access")

	cloud.Call("POST", regional("alloydb", "v1", "clusters?clusterId=it"), `{"pscConfig":{"pscEnabled":true}}`).OK()
	cloud.Call("POST", regional("alloydb", "v1", "clusters/it/instances?instanceId=pool"), `{"instanceType":"READ_POOL","readPoolConfig":{"nodeCount":1}}`).Refused(400, "primary instance")
	cloud.Call("POST", regional("alloydb", "v1", "clusters/it/instances?instanceId=first"), `{"instanceType":"PRIMARY"}`).OK()
	cloud.Call("POST", regional("alloydb", "v1", "clusters/it/instances?instanceId=pool"), `{"instanceType":"READ_POOL","readPoolConfig":{"nodeCount":1}}`).OK()

	const alert = `{"conditions":[{"conditionThreshold":{"filter":"resource.type=\"global\" AND metric.type=\"custom.googleapis.com/a/b\""}}]}`
	cloud.Call("POST", api("monitoring", "v3/projects/demo/alertPolicies"), alert).Refused(400, "Cannot find metric")
	cloud.Call("POST", api("monitoring", "v3/projects/demo/metricDescriptors"), `{"type":"custom.googleapis.com/a/b"}`).OK()
	cloud.Call("POST", api("monitoring", "v3/projects/demo/alertPolicies"), alert).OK()
}

func TestAZoneMustFitItsVisibilityAndItsNetwork(t *testing.T) {
	const networks = `"networks":[{"networkUrl":"https://www.googleapis.com/compute/v1/projects/demo/global/networks/main"}]`
	zones, policies := api("dns", "dns/v1/projects/demo/managedZones"), api("dns", "dns/v1/projects/demo/policies")
	playStrictly(t,
		post(zones, `{"name":"it","dnsName":"a.example.","visibility":"private","dnssecConfig":{"state":"off"},"privateVisibilityConfig":{`+networks+`}}`,
			mistake{"off", "on", "DNSSEC"}, mistake{`"private"`, `"public"`, "only for a zone"}),
		post(zones, `{"name":"next","dnsName":"b.example.","visibility":"private","privateVisibilityConfig":{`+networks+`}}`, mistake{"b.ex", "a.ex", "already has"}),
		post(policies, `{"name":"it",`+networks+`}`),
		post(policies, `{"name":"next",`+strings.Replace(networks, "main", "other", 1)+`}`, mistake{"other", "main", "only one"}),
		post(zones+"/it/changes", `{"additions":[{"name":"_sip._tcp.a.example.","type":"SRV","rrdatas":["0 5 5060 sip.example."]},`+
			`{"name":"a.example.","type":"CAA","rrdatas":["0 issue \"pki.goog\""]},{"name":"1.a.example.","type":"PTR","rrdatas":["host.example."]}]}`,
			mistake{"0 5 ", "", "a weight"}, mistake{"0 issue", "issue", "a flag"}, mistake{"host.example.", "host", "ends in a dot"}),
	)
}

func TestFiltersAndPatternsMustBeOfTheRightLanguage(t *testing.T) {
	playStrictly(t,
		post(api("monitoring", "v3/projects/demo/alertPolicies"), `{"alertStrategy":{"notificationChannelStrategy":[{"renotifyInterval":"1800s"}]},"conditions":[{"conditionThreshold":{`+
			`"filter":"resource.type=\"https_lb_rule\" AND metric.type=\"loadbalancing.googleapis.com/https/request_count\" AND metric.labels.severity=\"a severity=b\""}}]}`,
			mistake{"metric.labels.", "", "lefthand side"}, mistake{"https_lb_rule", "http_load_balancer", "known descriptor"}, mistake{"1800s", "60s", "between 30m"}),
		post(api("monitoring", "v3/projects/demo/alertPolicies"), `{"conditions":[{"conditionPrometheusQueryLanguage":{"query":"up","evaluationInterval":"60s"}}]}`,
			mistake{"60s", "45s", "multiple of 30"}),
		post(api("logging", "v2/projects/demo/metrics"), `{"name":"it","filter":"resource.labels.zone=a","bucketName":"projects/demo/locations/global/buckets/it"}`,
			mistake{"labels", "label", "Field not found"}, mistake{"projects/demo/locations/global/buckets/", "", "of the form"}),
		post(regional("cloudbuild", "v1", "triggers"), `{"repositoryEventConfig":{"repository":"projects/demo/locations/us-central1/connections/a/repositories/b","push":{"branch":".*"}},`+
			`"build":{"steps":[{"name":"a","script":"true"}]}}`,
			mistake{".*", "*", "regular expression"}, mistake{"central1/conn", "east1/conn", "region of the repository"}, mistake{`"script"`, `"args":["a"],"script"`, "cannot have an entrypoint"}),
	)
}

func TestATablesLayoutMustFitItsColumnsAndItsPlace(t *testing.T) {
	const partitions = `"timePartitioning":{"type":"DAY","field":"day"},`
	datasets := api("bigquery", "bigquery/v2/projects/demo/datasets")
	playStrictly(t,
		post(datasets, `{"datasetReference":{"datasetId":"here"},"location":"EU"}`),
		post(datasets, `{"datasetReference":{"datasetId":"there"},"location":"US","access":[{"role":"OWNER","domain":"example.com"}]}`, mistake{"example.com", "", "must name whom"}),
		post(datasets+"/here/tables", `{"tableReference":{"projectId":"demo","datasetId":"here","tableId":"it"},`+partitions+`"requirePartitionFilter":true,"clustering":{"fields":["key"]},`+
			`"schema":{"fields":[{"name":"day","type":"DATE","mode":"NULLABLE"},{"name":"key","type":"STRING"}]}}`,
			mistake{"DAY", "HOUR", "by the hour"}, mistake{"NULLABLE", "REPEATED", "cannot be repeated"}, mistake{"STRING", "FLOAT64", "not supported for clustering"},
			mistake{partitions, "", "partitioned table"}),
		post(datasets+"/here/tables", "{\"tableReference\":{\"projectId\":\"demo\",\"datasetId\":\"here\",\"tableId\":\"seen\"},\"view\":{\"useLegacySql\":false,\"query\":\"SELECT * FROM `demo.here.it`\"}}",
			mistake{"/here/", "/there/", "not found in location US"}),
	)
}

func TestProjectsFoldersAndCapacitiesHaveTheirForms(t *testing.T) {
	folders := api("cloudresourcemanager", "v3/folders")
	playStrictly(t,
		post(api("cloudresourcemanager", "v1/projects"), `{"projectId":"my-maps-app"}`, mistake{"maps", "google", "prohibited words"}),
		post(folders, `{"displayName":"Team A","parent":"organizations/1"}`, mistake{"Team A", "Team/A", "at most 30"}, mistake{"organizations/", "", "of the form"}),
		post(folders, `{"displayName":"Team A","parent":"organizations/2"}`, mistake{"/2", "/1", "unique"}),
		post(api("spanner", "v1/projects/demo/instances"), `{"instanceId":"it","instance":{"name":"projects/demo/instances/it","config":"a","displayName":"Mine","processingUnits":2000}}`,
			mistake{"2000", "1500", "multiple of"}, mistake{"2000", "150", "multiple of"}),
	)
}

func TestADatabaseStaysInItsPrivateNetwork(t *testing.T) {
	const network = "projects/demo/global/networks/default"
	instances := api("sqladmin", "sql/v1beta4/projects/demo/instances")
	instance := `{"name":"it","databaseVersion":"POSTGRES_15","region":"us-central1","settings":{"tier":"db-f1-micro","ipConfiguration":{"ipv4Enabled":true,"privateNetwork":"` + network + `"}}}`
	playStrictly(t, post(instances, instance), patch(instances+"/it", instance, mistake{network, "", "cannot be removed"}, mistake{"_15", "_14", "older major version"}),
		post(instances+"/it/users", `{"name":"jo@example.com","type":"CLOUD_IAM_USER"}`, mistake{"@example.com", "", "full email address"}))
}

func TestDirectEgressIsInItsSubnetworksNetwork(t *testing.T) {
	const service = `{"template":{"containers":[{"image":"gcr.io/demo/app"}],"vpcAccess":{"networkInterfaces":[{"subnetwork":"it"}]}}}`
	cloud := openStrict(t)
	for _, c := range customNetwork() {
		cloud.Call(c.method, c.url, c.body).OK()
	}

	cloud.Call("POST", cloud.V2("services?serviceId=app"), strings.Replace(service, `"subn`, `"network":"other","subn`, 1)).Refused(400, "must belong to the network other")
	cloud.deploy("app", service)
	cloud.Get(cloud.V2("services/app")).Expect(`template.vpcAccess.networkInterfaces.0.network = "main"`)
}

func TestGooglesOwnCatalogsAreNotAnsweredAsEmpty(t *testing.T) {
	cloud := open(t)
	cloud.Call("GET", regional("composer", "v1", "imageVersions"), "").Refused(501, "not emulated")
	cloud.Call("GET", regional("alloydb", "v1", "supportedDatabaseFlags"), "").Refused(501, "not emulated")
}

func TestAGenericResourceHasItsLink(t *testing.T) {
	cloud := open(t)
	cloud.Call("POST", regional("networkservices", "v1", "gateways?gatewayId=it"), `{}`).OK()

	link := regional("networkservices", "v1", "gateways/it")
	cloud.Get(link).Expect(`selfLink = "` + link + `"`)
}

func TestAClustersUpdatesAreStoredAndChecked(t *testing.T) {
	cluster := regional("container", "v1", "clusters/it")
	const fuse = `{"update":{"desiredAddonsConfig":{"gcsFuseCsiDriverConfig":{"enabled":true}}}}`
	cloud := openStrict(t)
	cloud.Call("POST", regional("container", "v1", "clusters"), `{"cluster":{"name":"it","initialNodeCount":1}}`).OK()

	cloud.Call("PUT", cluster, fuse).Refused(400, "Workload Identity")
	cloud.Call("PUT", cluster, `{"update":{"desiredWorkloadIdentityConfig":{"workloadPool":"demo.svc.id.goog"},"desiredMasterVersion":"1.99","desiredDatapathProvider":"LEGACY_DATAPATH"}}`).OK()
	cloud.Call("PUT", cluster, fuse).OK()
	cloud.Call("POST", cluster+":setResourceLabels", `{"resourceLabels":{"team":"web"}}`).OK()

	scale := `{"update":{"desiredNodePoolId":"default-pool","desiredNodePoolAutoscaling":{"minNodeCount":2,"maxNodeCount":3}}}`
	cloud.Call("PUT", cluster, strings.Replace(scale, "2", "4", 1)).Refused(400, "greater than the maximum")
	cloud.Call("PUT", cluster, scale).OK()
	cloud.Call("PUT", cluster+"/nodePools/default-pool", `{"machineType":"e2-standard-3"}`).Refused(400, "does not exist")
	cloud.Call("PUT", cluster+"/nodePools/default-pool", `{"machineType":"e2-standard-4","diskSizeGb":"50","tags":{"tags":["web"]},"nodeVersion":"1.99"}`).OK()

	cloud.Get(cluster).Expect(`releaseChannel.channel = "REGULAR"`, `currentMasterVersion = "1.99"`, `networkConfig.datapathProvider = "LEGACY_DATAPATH"`, `resourceLabels.team = "web"`,
		`nodePools.0.autoscaling.minNodeCount = 2`, `nodePools.0.config.diskSizeGb = 50`, `nodePools.0.config.tags = ["web"]`, `nodePools.0.version = "1.99"`)
}

func TestACommentInAViewNeedsNothing(t *testing.T) {
	cloud := open(t, emulator.Options{Prerequisites: true, Assume: func(need journal.Need) bool { return !strings.Contains(need.Name, "/tables/") }})
	view := func(query string) string {
		return `{"tableReference":{"projectId":"demo","datasetId":"d","tableId":"it"},"view":{"useLegacySql":false,"query":"` + query + `"}}`
	}

	tables := api("bigquery", "bigquery/v2/projects/demo/datasets/d/tables")
	cloud.Call("POST", tables, view("SELECT 1 FROM `demo.d.gone`")).Refused(404, "gone")
	cloud.Call("POST", tables, view("SELECT 1 -- FROM `demo.d.gone`\\n/* JOIN `demo.d.gone` */")).OK()
}

func TestOnlyASinkToBigQueryTakesItsOptions(t *testing.T) {
	playStrictly(t, post(api("logging", "v2/projects/demo/sinks"),
		`{"name":"it","destination":"bigquery.googleapis.com/projects/demo/datasets/d","bigqueryOptions":{"usePartitionedTables":false}}`,
		mistake{"bigquery.googleapis.com/projects/demo/datasets", "storage.googleapis.com", "only for a sink to BigQuery"}))
}

func TestASinkToItsOwnProjectsLogBucketHasNoWriter(t *testing.T) {
	cloud := open(t)
	for project, want := range map[string]string{"demo": `writerIdentity = null`, "other": `writerIdentity has serviceAccount:`} {
		sink := `{"name":"` + project + `","destination":"logging.googleapis.com/projects/` + project + `/locations/global/buckets/it"}`
		cloud.Call("POST", api("logging", "v2/projects/demo/sinks"), sink).Expect(want)
	}
}

func TestAPairOfRegionsWithANameOfItsOwnIsNoCustomPlacement(t *testing.T) {
	playStrictly(t, post(api("storage", "storage/v1/b?project=demo"), `{"name":"data","location":"US","customPlacementConfig":{"dataLocations":["us-west1","us-central1"]}}`,
		mistake{"west1", "east1", "in NAM4"}))
}

func TestAConnectorHoldsItsSubnetwork(t *testing.T) {
	cloud, subnetworks, connectors := openStrict(t), compute("regions/us-central1/subnetworks"), regional("vpcaccess", "v1", "connectors")
	cloud.Call("POST", subnetworks, `{"name":"narrow","network":"global/networks/main","ipCidrRange":"10.0.0.0/28"}`).OK()
	cloud.Call("POST", connectors+"?connectorId=it", `{"subnet":{"name":"narrow"},"minInstances":2,"maxInstances":3}`).OK()

	cloud.Call("DELETE", subnetworks+"/narrow", nil)
	cloud.Call("GET", subnetworks+"/narrow", nil).OK()

	cloud.Call("DELETE", connectors+"/it", nil).OK()
	cloud.Call("DELETE", subnetworks+"/narrow", nil).OK()
	cloud.Call("GET", subnetworks+"/narrow", nil).Refused(404, "not found")
}
