package judge

import (
	"testing"

	"steady.local/steady/internal/command/rehearse/needs"
	"steady.local/steady/internal/command/rehearse/scratch"
	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/engine/addrs"
)

func created(kind, values string, after ...addrs.Block) needs.Resource {
	return needs.Resource{Address: kind + ".it", Type: kind, Block: addrs.BlockOf(kind + ".it"), Values: value.MustParse(values), After: after, Created: true}
}

func TestAPaidAPINeedsABillingAccountInANewProject(t *testing.T) {
	project := created("google_project", `{"project_id": "new"}`)
	e := Evidence{Resources: []needs.Resource{
		project, created("google_project_service", `{"project": "new", "service": "run.googleapis.com"}`),
		created("google_project_service", `{"project": "new", "service": "iam.googleapis.com"}`),
		created("google_project_service", `{"project": "old", "service": "run.googleapis.com"}`),
	}}
	if found := findUnbilled(e).Findings; len(found) != 1 {
		t.Errorf("with no account: %+v", found)
	}

	e.Arguments = []scratch.Argument{{Block: project.Block, Name: "billing_account"}}
	if found := findUnbilled(e).Findings; len(found) != 0 {
		t.Errorf("with an account that is written and empty: %+v", found)
	}
}

func TestWhatGoogleMakesLaterIsNoted(t *testing.T) {
	const grant = `{"member": "serviceAccount:service-123456789012@gcp-sa-iap.iam.gserviceaccount.com"}`
	api := created("google_project_service", `{"service": "iap.googleapis.com"}`)
	alert := created("google_monitoring_alert_policy", `{"conditions": [{"condition_threshold": [{"filter": "metric.type=\"custom.googleapis.com/a\""}]}]}`)

	for name, c := range map[string]struct {
		resources []needs.Resource
		notes     int
	}{
		"a new API's agent":     {[]needs.Resource{api, created("google_project_iam_member", grant)}, 1},
		"an old API's agent":    {[]needs.Resource{created("google_project_iam_member", grant)}, 0},
		"an agent that is made": {[]needs.Resource{api, created("google_project_iam_member", grant, addrs.BlockOf("google_project_service_identity.it"))}, 0},
		"an unwritten metric":   {[]needs.Resource{alert}, 1},
		"a described metric":    {[]needs.Resource{alert, created("google_monitoring_metric_descriptor", `{"type": "custom.googleapis.com/a"}`)}, 0},
	} {
		if notes := noteHazards(Evidence{Resources: c.resources}).Notes; len(notes) != c.notes {
			t.Errorf("%s: %+v", name, notes)
		}
	}
}

func TestAConnectionThatCloudSQLHoldsIsNoted(t *testing.T) {
	database := created("google_sql_database_instance", `{"settings": [{"ip_configuration": [{"private_network": "projects/a/global/networks/main"}]}]}`)

	for connection, notes := range map[string]int{
		`{"network": "main"}`: 1, `{"network": "other"}`: 0, `{"network": "main", "deletion_policy": "ABANDON"}`: 0,
	} {
		e := Evidence{Resources: []needs.Resource{database, created("google_service_networking_connection", connection)}}
		if got := noteHazards(e).Notes; len(got) != notes {
			t.Errorf("%s: %+v", connection, got)
		}
	}
}
