package emulator_test

import (
	"strconv"
	"strings"
	"testing"
)

func TestAWorkflowUsesOnlyWhatItsLanguageHas(t *testing.T) {
	source := strconv.Quote(`
- wait:
    call: sys.sleep
    args: {seconds: 1}
- run:
    call: googleapis.run.v2.projects.locations.jobs.run
    result: job
- done:
    return:
      - ${text.to_lower(string(job)) == "a?" and not(len(job) > 1)}
`)

	playStrictly(t, post(regional("workflows", "v1", "workflows?workflowId=flow"), `{"sourceContents":`+source+`}`,
		mistake{"sys.sleep", "sys.wait", "no function sys.wait"}, mistake{"to_lower", "lower", "no function text.lower"}, mistake{"string(", "str(", "str does not exist"},
		mistake{" and ", " && ", "no operator"}, mistake{"text.to_lower", "http.get", "in an expression"}, mistake{"a?", "a: b", "unterminated"},
		mistake{"result", "output", "no field output"}, mistake{source, `"flow.yaml"`, "got a string"}))
}

func TestARoutineAvoidsKeywordsAndCastsOfJSON(t *testing.T) {
	dataset := api("bigquery", "bigquery/v2/projects/demo/datasets")
	query := strconv.Quote("SELECT CAST(JSON_VALUE(payload, '$.id') AS INT64) FROM `demo.data.events` WHERE day <= `end`")

	playStrictly(t,
		post(dataset, `{"datasetReference":{"datasetId":"data"}}`),
		post(dataset+"/data/tables", `{"tableReference":{"projectId":"demo","datasetId":"data","tableId":"events"},"schema":{"fields":[{"name":"payload","type":"JSON"}]}}`),
		post(dataset+"/data/routines", `{"routineReference":{"projectId":"demo","datasetId":"data","routineId":"until"},"routineType":"TABLE_VALUED_FUNCTION",`+
			`"arguments":[{"name":"end"}],"definitionBody":`+query+`}`,
			mistake{"`end`", "end", "reserved keyword"}, mistake{"JSON_VALUE", "JSON_QUERY", "cast from JSON"}, mistake{"`demo.data", "`data", "project's id"}),
	)
}

func TestAnIndexAddsToWhatFirestoreMakes(t *testing.T) {
	playStrictly(t, post(api("firestore", "v1/projects/demo/databases/(default)/collectionGroups/a/indexes"),
		`{"fields":[{"fieldPath":"tags","arrayConfig":"CONTAINS"},{"fieldPath":"__name__","order":"DESCENDING"}]}`,
		mistake{"DESCENDING", "ASCENDING", "not necessary"}, mistake{`,"arrayConfig":"CONTAINS"`, "", "exactly one"}))
}

func TestScansKeysAndSchedulesHaveTheirForms(t *testing.T) {
	playStrictly(t,
		post(regional("dataplex", "v1", "dataScans?dataScanId=scan"), `{"data":{"resource":"//bigquery.googleapis.com/projects/demo/datasets/a/tables/b"},`+
			`"dataQualitySpec":{"rules":[{"name":"has-id","dimension":"VALIDITY","threshold":0.9,"uniquenessExpectation":{},"ignoreNull":true}]}}`,
			mistake{"has-id", "has_id", "must match"}, mistake{"//bigquery.googleapis.com/", "", "full name"}, mistake{"0.9", "90", "between 0 and 1"},
			mistake{"uniqueness", "nonNull", "ignoreNull"}, mistake{"uniqueness", "tableCondition", "row by row"}),
		post(regional("dataplex", "v1", "entryGroups?entryGroupId=own"), `{}`),
		post(regional("dataplex", "v1", "entryGroups/own/entries?entryId=a/b"), `{"entryType":"projects/demo/locations/global/entryTypes/a"}`),
		strictCase{method: "GET", url: regional("dataplex", "v1", "entryGroups/own/entries/a/b")},
		post(api("apikeys", "v2/projects/demo/locations/global/keys?keyId=maps"), `{"displayName":"Web","restrictions":{"serverKeyRestrictions":{"allowedIps":["192.0.2.0/24"]}}}`,
			mistake{"Web", strings.Repeat("a", 64), "63 characters"}, mistake{"0/24", "*", "CIDR"}),
		post(regional("cloudscheduler", "v1", "jobs"), `{"name":"it","schedule":"0 1 28 * WED","httpTarget":{"uri":"https://a.example"}}`, mistake{"28", "L", "cannot be L"}),
	)
}

func TestADatasetsKeyIsInItsLocation(t *testing.T) {
	playStrictly(t, post(datasetsURL, `{"datasetReference":{"datasetId":"it"},"location":"EU",`+
		`"defaultEncryptionConfiguration":{"kmsKeyName":"projects/demo/locations/europe/keyRings/a/cryptoKeys/b"}}`,
		mistake{"europe", "europe-west1", "location of the Cloud KMS key"}, mistake{`"location":"EU",`, "", "location of the Cloud KMS key"}))
}

func TestATriggerCannotNameCloudBuildsLegacyAccount(t *testing.T) {
	const own = "builder@demo.iam.gserviceaccount.com"
	playStrictly(t, post(regional("cloudbuild", "v1", "triggers"), `{"name":"it","filename":"a.yaml","serviceAccount":"projects/demo/serviceAccounts/`+own+`"}`,
		mistake{own, "123456789012@cloudbuild.gserviceaccount.com", "legacy account"}))
}

func TestAVectorIndexHasAtMost2048Dimensions(t *testing.T) {
	playStrictly(t, post(api("firestore", "v1/projects/demo/databases/(default)/collectionGroups/pages/indexes"),
		`{"queryScope":"COLLECTION","fields":[{"fieldPath":"embedding","vectorConfig":{"dimension":2048,"flat":{}}}]}`, mistake{"2048", "3072", "at most 2048"}))
}
