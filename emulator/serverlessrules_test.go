package emulator_test

import (
	"archive/zip"
	"strings"
	"testing"

	"steady.local/steady/emulator"
	"steady.local/steady/emulator/internal/apitest"
	"steady.local/steady/emulator/journal"
)

// This file tests strict mode's rules for Cloud Run, Cloud Functions, VPC connectors, Eventarc and App Engine.

// openWithout returns a strict emulator that assumes whatever is needed, except what has one of some words in its name or permission.
func openWithout(t *testing.T, words ...string) client {
	return open(t, emulator.Options{Prerequisites: true, Assume: func(need journal.Need) bool {
		for _, word := range words {
			if strings.Contains(need.Name+" "+need.Permission, word) {
				return false
			}
		}
		return true
	}})
}

func TestAWorkloadBreaksNoRuleThatUsersReport(t *testing.T) {
	const probe = `,"startupProbe":{"tcpSocket":{"port":9},"initialDelaySeconds":240}`
	playStrictly(t,
		post(regional("run", "v2", "services?serviceId=app"), `{"traffic":[{"type":"TRAFFIC_TARGET_ALLOCATION_TYPE_LATEST","percent":100,"tag":"blue"}],"template":{`+
			`"vpcAccess":{"networkInterfaces":[{"network":"projects/demo/global/networks/main","tags":["web"]}]},"containers":[`+
			`{"name":"app","image":"a","ports":[{"containerPort":80}],"dependsOn":["proxy"],"livenessProbe":{"grpc":{},"periodSeconds":3600},`+
			`"env":[{"name":"A","valueSource":{"secretKeyRef":{"secret":"projects/demo/secrets/a","version":"1"}}}],`+
			`"volumeMounts":[{"name":"files","mountPath":"/devices"}]},`+
			`{"name":"proxy","image":"b"`+probe+`},{"name":"collector","image":"c","dependsOn":["app"]}],"volumes":[`+
			`{"name":"files","gcs":{"bucket":"data"}},`+
			`{"name":"keys","secret":{"secret":"b","items":[{"path":"key.json","version":"1"}]}}]}}`,
			mistake{"blue", "v2", "at least 3"}, mistake{`"network":"`, `"network":"https://www.googleapis.com/compute/v1/`, "not a self_link"},
			mistake{"web", "my_web", "network tag"}, mistake{probe, "", "must have startup probe"}, mistake{"grpc", "tcpSocket", "TCP socket in liveness"},
			mistake{":240", ":241", "between 0 and 240"}, mistake{":3600", ":3601", "between 0 and 3600"},
			mistake{"demo/secrets", "demo/locations/us-central1/secrets", "regional secrets"},
			mistake{"/devices", "/dev/shm", "disallowed"}, mistake{`"data"`, `"gs://data"`, "name alone"}, mistake{"key.json", "/etc/key.json", "relative"}),
		post(api("us-central1-run", "apis/domains.cloudrun.com/v1/namespaces/demo/domainmappings"), `{"metadata":{"name":"shop.example.com"},"spec":{"routeName":"app"}}`,
			mistake{"shop", strings.Repeat("a", 53), "64 characters"}),
		post(regional("run", "v2", "jobs?jobId=it"), `{"template":{"template":{"containers":[{"image":"a","env":[{"name":"MY_TASK_COUNT","value":"1"}]}]}}}`,
			mistake{"MY_", "CLOUD_RUN_", "reserved"}),
		post(api("us-central1-run", "apis/serving.knative.dev/v1/namespaces/demo/services"), `{"metadata":{"name":"old"},"spec":{"template":{"spec":{`+
			`"containers":[{"image":"a","env":[{"name":"A","valueFrom":{"secretKeyRef":{"name":"token","key":"1"}}}]}],"volumes":[{"name":"a","secret":{"secretName":"file"}}]}}}}`,
			mistake{"token", "projects/demo/secrets/token", "only alphanumeric"}, mistake{"file", "projects/demo/secrets/file", "only alphanumeric"}),
	)
}

func TestAServiceMustBeAbleToListTheBucketThatItMounts(t *testing.T) {
	const account = "app@demo.iam.gserviceaccount.com"
	const service = `{"template":{"serviceAccount":"` + account + `","containers":[{"image":"a","volumeMounts":[{"name":"a","mountPath":"/a"}]}],` +
		`"volumes":[{"name":"a","gcs":{"bucket":"data"}}]}}`
	cloud, services := openWithout(t, "buckets/data"), regional("run", "v2", "services?serviceId=app")

	cloud.Call("POST", services, service).Refused(400, "does not exist")
	cloud.makeBucket("").OK()
	cloud.Call("POST", services, service).Refused(400, "may not list")
	cloud.Call("PUT", api("storage", "storage/v1/b/data/iam"), `{"bindings":[{"role":"roles/storage.objectViewer","members":["serviceAccount:`+account+`"]}]}`).OK()
	cloud.Call("POST", services, service).OK()
}

func TestAFunctionsRuntimeSizeAndReferencesMustFit(t *testing.T) {
	const repository = "projects/demo/locations/us-central1/repositories/images"
	const key = `"kmsKeyName":"projects/demo/locations/us-central1/keyRings/a/cryptoKeys/b",`
	playStrictly(t,
		post(regional("artifactregistry", "v1", "repositories?repositoryId=wheels"), `{"format":"PYTHON"}`),
		post(regional("cloudfunctions", "v2", "functions?functionId=new"), `{`+key+`"buildConfig":{"runtime":"nodejs22","dockerRepository":"`+repository+`",`+
			`"workerPool":"projects/demo/locations/us-central1/workerPools/a","source":{"storageSource":{"bucket":"code","object":"a.zip"}}},`+
			`"serviceConfig":{"availableCpu":"4","availableMemory":"2Gi","maxInstanceRequestConcurrency":1000,"serviceAccountEmail":"a@example.com",`+
			`"environmentVariables":{"MODE":"a"},"secretEnvironmentVariables":[{"key":"A","projectId":"demo","secret":"a","version":"latest"}]},`+
			`"eventTrigger":{"eventType":"google.cloud.pubsub.topic.v1.messagePublished","pubsubTopic":"projects/demo/topics/a"}}`,
			mistake{"nodejs22", "nodejs16", "decommissioned"}, mistake{"images", "wheels", "format DOCKER"},
			mistake{"workerPools/", "", "of the form"}, mistake{`"code"`, `"gs://code"`, "name alone"},
			mistake{`"4"`, `"3"`, "one of 2, 4"}, mistake{"2Gi", "1Gi", "at least 2Gi"}, mistake{"1000", "1001", "at most 1000"}, mistake{"MODE", "A=B", "equals sign"},
			mistake{"a@", "projects/demo/serviceAccounts/a@", "address alone"},
			mistake{`:"demo"`, `:"projects/demo"`, "id or number alone"}, mistake{"latest", "projects/demo/secrets/a/versions/1", "version's number"},
			mistake{"cloud.pubsub.topic.v1.messagePublished", "firebase.remoteconfig.remoteConfig.v1.updated", "only for the event type"}),
		post(regional("cloudfunctions", "v1", "functions"), `{"name":"old",`+key+`"runtime":"python312","dockerRepository":"`+repository+`",`+
			`"eventTrigger":{"eventType":"google.storage.object.finalize","resource":"projects/demo/buckets/data"}}`,
			mistake{"python312", "python313", "second generation"}, mistake{"us-central1", "europe-west4", "second generation"}, mistake{"finalize", "finalized", "must be google.storage"},
			mistake{"central1/repos", "east1/repos", "function's region"}, mistake{repository, "", "beside a KMS key"}),
	)
}

func TestAConnectorNeedsARangeAndCannotShrink(t *testing.T) {
	playStrictly(t,
		post(regional("vpcaccess", "v1", "connectors?connectorId=it"), `{"network":"main","ipCidrRange":"10.8.0.0/28","minInstances":3,"maxInstances":5}`,
			mistake{"0.0/", "0.1/", "first address"}, mistake{"10.8.0.0/28", "", "either a subnetwork"}),
		strictCase{"PATCH", regional("vpcaccess", "v1", "connectors/it?updateMask=minInstances,maxInstances"), `{"minInstances":3,"maxInstances":6}`,
			[]mistake{{":3", ":2", "cannot be decreased"}, {":6", ":4", "cannot be decreased"}}},
	)
}

func TestATriggersFiltersAndDestinationMustFit(t *testing.T) {
	const account, network = `"serviceAccount":"a@example.com",`, `,"networkConfig":{"networkAttachment":"a"}`
	const database = `{"attribute":"database","value":"shop"},`
	playStrictly(t,
		post(regional("eventarc", "v1", "triggers?triggerId=audit"), `{`+account+`"retryPolicy":{"maxAttempts":1},"destination":{"httpEndpoint":{"uri":"http://a"}`+network+`},`+
			`"eventFilters":[{"attribute":"type","value":"google.cloud.audit.log.v1.written"},{"attribute":"serviceName","value":"a"},{"attribute":"methodName","value":"b"},`+
			`{"attribute":"resourceName","value":"a/*","operator":"match-path-pattern"}]}`,
			mistake{account, "", "needs a service account"}, mistake{network, "", "need each other"}, mistake{":1", ":3", "only valid value"},
			mistake{"written", "created", "not supported"}, mistake{"match-path-pattern", "equals", "must be match-path-pattern"},
			mistake{`"b"`, `"b","operator":"match-path-pattern"`, "takes no path pattern"}),
		post(api("firestore", "v1/projects/demo/databases?databaseId=shop"), `{"locationId":"us-central1","type":"FIRESTORE_NATIVE"}`),
		post(regional("eventarc", "v1", "triggers?triggerId=orders"), `{"eventDataContentType":"application/protobuf","destination":{"cloudRun":{"service":"app","region":"us-east1"}},`+
			`"eventFilters":[`+database+`{"attribute":"type","value":"google.cloud.firestore.document.v1.written"}]}`,
			mistake{database, "", "missing required attribute"}, mistake{"us-central1", "us-west1", "must be there too"}, mistake{"shop", "projects/demo/databases/shop", "name alone"},
			mistake{"written", "write", "not supported"}, mistake{"us-east1", "us-east1-b", "is a zone"}),
	)
}

func TestAnApplicationsPartsMustFit(t *testing.T) {
	application := api("appengine", "v1/apps/demo")
	playStrictly(t,
		post(api("appengine", "v1/apps"), `{"id":"demo","locationId":"us-central","databaseType":"CLOUD_FIRESTORE"}`,
			mistake{"us-central", "us-central1", "calls that location us-central"}, mistake{"us-central", "nam5", "must be a region"}, mistake{"FIRE", "DATA", "new application"}),
		post(application+"/services/default/versions", `{"id":"v1","runtime":"python312","instanceClass":"F2"}`,
			mistake{`"v1"`, `"v1-"`, "lowercase letters"}, mistake{`"v1"`, `"latest"`, "cannot be default"}, mistake{"F2", "B2", "one of F1"},
			mistake{`"runtime"`, `"basicScaling":{"maxInstances":1},"runtime"`, "one of B1"}),
		strictCase{"PATCH", application + "/services/default?updateMask=split", `{"split":{"allocations":{"v1":0.7,"v2":0.3}}}`, []mistake{{"0.7", "70", "sum to 1"}}},
		strictCase{"PATCH", application + "?updateMask=dispatchRules", `{"dispatchRules":[{"domain":"*","path":"/api/*","service":"default"}]}`,
			[]mistake{{"/api", "api", "start with a slash"}, {"/api", "/*/api", "only at its end"}, {`[{`, `[` + strings.Repeat(`{},`, 20) + `{`, "at most 20"}}},
		post(application+"/firewall/ingressRules", `{"priority":10,"action":"ALLOW","sourceRange":"10.0.0.0/8"}`, mistake{"10.0.0.0", "office", "one address or range"}),
	)
}

func TestAnApplicationStartsWithTheDefaultServiceAndKeepsAVersionThatServes(t *testing.T) {
	cloud, services := openWithout(t, "appengine.googleapis.com/apps"), api("appengine", "v1/apps/demo/services/")

	cloud.Call("POST", services+"default/versions", `{"id":"v1"}`).Refused(400, "no App Engine application")
	cloud.Call("POST", api("appengine", "v1/apps"), `{"id":"demo"}`).OK()
	cloud.Call("POST", services+"api/versions", `{"id":"v1"}`).Refused(400, "named default")
	cloud.Call("POST", services+"default/versions", `{"id":"v1"}`).OK()
	cloud.Call("POST", services+"api/versions", `{"id":"v1"}`).OK()

	cloud.Call("DELETE", services+"api/versions/v1", "").Refused(400, "traffic allocation")
	cloud.Call("PATCH", services+"api?updateMask=split", `{"split":{"allocations":{"v2":1}}}`).Refused(400, "v2 does not exist")
	cloud.Call("POST", services+"api/versions", `{"id":"v2"}`).OK()
	cloud.Call("PATCH", services+"api?updateMask=split", `{"split":{"allocations":{"v2":1}}}`).OK()
	cloud.Call("DELETE", services+"api/versions/v1", "").OK()

	elsewhere := openStrict(t)
	elsewhere.Call("POST", services+"default/versions", `{"id":"v1"}`).OK()
	elsewhere.Call("DELETE", services+"default/versions/v1", "").OK()
}

func TestWhatIsNamedByItsShortNameMustExist(t *testing.T) {
	cloud := openWithout(t, "connectors/link", "backendServices/web", "services/app", "instances/host")

	cloud.Call("POST", regional("cloudfunctions", "v1", "functions"), `{"name":"it","runtime":"python312","vpcConnector":"link"}`).Refused(400, "connectors/link does not exist")
	cloud.Call("POST", api("us-central1-run", "apis/serving.knative.dev/v1/namespaces/demo/services"), `{"metadata":{"name":"old"},"spec":{"template":{`+
		`"metadata":{"annotations":{"run.googleapis.com/vpc-access-connector":"link"}},"spec":{"containers":[{"image":"a"}]}}}}`).Refused(400, "connectors/link does not exist")

	protect := func(path string) apitest.Reply {
		return cloud.Call("POST", api("iap", "v1/projects/demo/"+path+":setIamPolicy"), `{"policy":{}}`)
	}
	protect("iap_web/compute/services/web").Refused(404, "global/backendServices/web")
	protect("iap_web/compute-us-east1/services/web").Refused(404, "regions/us-east1/backendServices/web")
	protect("iap_web/cloud_run-us-east1/services/app").Refused(404, "locations/us-east1/services/app")
	protect("iap_tunnel/zones/us-east1-b/instances/host").Refused(404, "instances/host")

	cloud.Call("POST", compute("global/backendServices"), `{"name":"web"}`).OK()
	protect("iap_web/compute/services/web").OK()
	protect("iap_web").OK()
}

func TestATriggerMustBeInItsBucketsProject(t *testing.T) {
	playStrictly(t,
		post(api("storage", "storage/v1/b?project=demo"), `{"name":"data","location":"us-central1"}`),
		post(regional("eventarc", "v1", "triggers?triggerId=it"), `{"destination":{"cloudRun":{"service":"app"}},`+
			`"eventFilters":[{"attribute":"type","value":"google.cloud.storage.object.v1.finalized"},{"attribute":"bucket","value":"data"}]}`, mistake{"demo", "other", "another project"}),
	)
}

func TestAPythonFunctionsEntryPointMustBeInItsCode(t *testing.T) {
	for code, isRefused := range map[string]bool{"def hello(request): pass": true, "def handle(request): pass": false, "from app import *\ndef hello(): pass": false, "# A placeholder.": false} {
		var archive strings.Builder
		writer := zip.NewWriter(&archive)
		must(must(writer.Create("main.py")).Write([]byte(code)))
		same(t, nil, writer.Close())

		cloud := openStrict(t)
		cloud.makeBucket("").OK()
		cloud.Call("POST", api("storage", "upload/storage/v1/b/data/o?uploadType=media&name=a.zip"), archive.String()).OK()
		reply := cloud.Call("POST", regional("cloudfunctions", "v1", "functions"), `{"name":"it","runtime":"python312","entryPoint":"handle","sourceArchiveUrl":"gs://data/a.zip"}`)
		if isRefused {
			reply.Refused(400, "named 'handle'")
		} else {
			reply.OK()
		}
	}
}

func TestAReadinessProbeKeepsADeclaredLaunchStage(t *testing.T) {
	for probe, want := range map[string]string{"readinessProbe": "BETA", "livenessProbe": "GA"} {
		c := openStrict(t)
		c.deploy("app", `{"launchStage":"BETA","template":{"containers":[{"image":"nginx","`+probe+`":{"httpGet":{}}}]}}`).Expect(`response.launchStage = "` + want + `"`)
	}
}
