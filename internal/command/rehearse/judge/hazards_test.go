package judge

import (
	"strings"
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

func TestAnAgentThatMayNotExistYetIsNoted(t *testing.T) {
	grantTo := func(domain string, after ...addrs.Block) needs.Resource {
		return created("google_project_iam_member", `{"member": "serviceAccount:service-123456789012@`+domain+`.iam.gserviceaccount.com"}`, after...)
	}
	api := created("google_project_service", `{"service": "cloudtasks.googleapis.com"}`)

	for name, c := range map[string]struct {
		from      string
		resources []needs.Resource
		fix       string
	}{
		"a new API's agent":           {"", []needs.Resource{api, grantTo("gcp-sa-cloudtasks")}, "service_identity"},
		"an old API's agent":          {"", []needs.Resource{grantTo("gcp-sa-cloudtasks")}, ""},
		"an agent that is made":       {"", []needs.Resource{api, grantTo("gcp-sa-cloudtasks", addrs.BlockOf("google_project_service_identity.it"))}, ""},
		"an agent made at first use":  {"", []needs.Resource{grantTo("gcp-sa-cloud-sql")}, "service_identity"},
		"that, in a project in use":   {"main", []needs.Resource{grantTo("gcp-sa-cloud-sql")}, ""},
		"Cloud Storage's":             {"", []needs.Resource{grantTo("gs-project-accounts")}, "storage_project_service_account"},
		"Cloud Storage's, when asked": {"", []needs.Resource{grantTo("gs-project-accounts", addrs.BlockOf("data.google_storage_project_service_account.it"))}, ""},
	} {
		notes := noteUnmadeAgents(Evidence{From: c.from, Resources: c.resources}).Notes
		isRight := len(notes) == 0 && c.fix == ""
		if c.fix != "" {
			isRight = len(notes) == 1 && strings.Contains(notes[0].Fix, c.fix)
		}
		if !isRight {
			t.Errorf("%s: %+v", name, notes)
		}
	}
}

func TestAMetricThatNothingHasWrittenIsNoted(t *testing.T) {
	alert := created("google_monitoring_alert_policy", `{"conditions": [{"condition_threshold": [{"filter": "metric.type=\"custom.googleapis.com/a\""}]}]}`)
	if notes := noteHazards(Evidence{Resources: []needs.Resource{alert}}).Notes; len(notes) != 1 {
		t.Errorf("with no descriptor: %+v", notes)
	}

	descriptor := created("google_monitoring_metric_descriptor", `{"type": "custom.googleapis.com/a"}`)
	if notes := noteHazards(Evidence{Resources: []needs.Resource{alert, descriptor}}).Notes; len(notes) != 0 {
		t.Errorf("with a descriptor: %+v", notes)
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
