package rehearse

import (
	"fmt"
	"slices"
	"strings"

	"steady.local/steady/internal/command/planjson"
	"steady.local/steady/internal/command/rehearse/report"
	"steady.local/steady/internal/core/value"
)

// These types, less google_, are the ones whose loss is felt. A grant or a job is as good when it is made anew.
var (
	holdData = strings.Fields(`project storage_bucket sql_database_instance sql_database bigquery_dataset bigquery_table spanner_instance
spanner_database firestore_database bigtable_instance bigtable_table alloydb_cluster redis_instance redis_cluster memorystore_instance
filestore_instance compute_disk compute_region_disk compute_instance secret_manager_secret secret_manager_regional_secret kms_crypto_key
artifact_registry_repository pubsub_topic pubsub_subscription cloud_tasks_queue logging_project_bucket_config`)
	serveTraffic = strings.Fields(`cloud_run_service cloud_run_v2_service cloud_run_v2_worker_pool cloud_run_domain_mapping cloudfunctions_function
cloudfunctions2_function app_engine_standard_app_version api_gateway_gateway alloydb_instance container_cluster container_node_pool
compute_address compute_global_address compute_forwarding_rule compute_global_forwarding_rule compute_backend_service
compute_region_backend_service compute_backend_bucket compute_url_map compute_target_http_proxy compute_target_https_proxy
compute_managed_ssl_certificate compute_instance_group_manager compute_region_instance_group_manager vpc_access_connector
dns_managed_zone dns_record_set`)
)

// reportLosses adds what a change replaces or deletes.
func (a *attempt) reportLosses(plan planjson.Plan) {
	for address, r := range plan.Resources {
		cost := "It holds data, and"
		if kind := strings.TrimPrefix(r.Type, "google_"); slices.Contains(serveTraffic, kind) {
			cost = "It serves traffic, and"
		} else if !slices.Contains(holdData, kind) || r.Change.Before.Get("deletion_policy").Text() == "ABANDON" {
			continue
		}
		f := report.Finding{Kind: report.Destructive, Resource: address, Attributes: forcingAttributes(r)}
		switch action := r.Action(); {
		case action == planjson.Delete && r.Deposed == "":
			f.Reason, f.Fix = cost+" the change deletes it.", "If it has only a new address, add a moved block."
		case action != planjson.Replace || r.Reason == "replace_because_tainted":
			continue
		case len(f.Attributes) > 0:
			f.Reason = fmt.Sprintf("%s the change replaces it. That is forced by %s.", cost, strings.Join(f.Attributes, ", "))
		default:
			f.Reason = cost + " the change replaces it. That is forced by replace_triggered_by."
		}
		a.find(f)
	}
}

// forcingAttributes spells the paths that force a replacement.
func forcingAttributes(r planjson.Resource) (attributes []string) {
	for _, path := range r.Change.ReplacePaths.Items() {
		spelled := ""
		for _, step := range path.Items() {
			if step.Kind() == value.StringKind {
				spelled += "." + step.Text()
			} else {
				spelled += "[" + step.String() + "]"
			}
		}
		attributes = append(attributes, strings.TrimPrefix(spelled, "."))
	}
	return attributes
}
