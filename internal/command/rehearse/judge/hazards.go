package judge

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"steady.local/steady/internal/command/rehearse/needs"
	"steady.local/steady/internal/command/rehearse/report"
	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/engine/addrs"
	"steady.local/steady/internal/provider/catalog"
)

// This file adds notes on what Google does only after a delay, or keeps after a destroy. The emulator simulates neither.

// outlivers lists the types whose object, or its name, Google keeps after a destroy. Each has the note to print.
var outlivers = map[string]string{
	"google_kms_key_ring":               "A destroy leaves a key ring in place, so an apply after it finds the name taken.",
	"google_iam_workload_identity_pool": "A deleted pool keeps its id for 30 days, so an apply after a destroy finds the id taken.",
	"google_cloud_tasks_queue":          "A deleted queue keeps its name for days, so an apply after a destroy finds the name taken.",
}

func noteHazards(e Evidence) Verdict {
	var v Verdict
	note := func(kind report.Kind, r needs.Resource, reason, fix string) {
		v.Notes = append(v.Notes, report.Finding{Kind: kind, Resource: r.Address, Reason: reason, Fix: fix, Cause: reason})
	}

	for _, r := range e.Resources {
		if !r.Created {
			continue
		}

		if reason, outlives := outlivers[r.Type]; outlives {
			note(report.Undestroyable, r, reason, "")
		}
		if r.Values.Get("deletion_protection").True() && !e.Blocks[r.Block].SetsDeletionProtection {
			note(report.Undestroyable, r, "Nobody wrote deletion_protection, and its default stops a destroy or a replacement.", "Write the value that you mean.")
		}
		if e.isHeldByEgress(r) {
			note(report.Undestroyable, r, "Direct VPC egress holds addresses in it for an hour or two after its service is deleted, so one destroy finds it in use.",
				"Destroy it later, or keep it in another configuration.")
		}
		if e.isHeldByCloudSQL(r) {
			note(report.Undestroyable, r, "Cloud SQL goes on using it for days after an instance is deleted, so one destroy finds it in use.",
				"Keep it and its network in another configuration. If the network is there already, deletion_policy = \"ABANDON\" will do.")
		}
		if e.usesNewEventarcAgent(r) {
			note(report.LuckOfOrder, r, "Eventarc is enabled in this apply, and its service agent's rights take minutes to arrive, so a first apply may fail.",
				"Apply again, or wait with a time_sleep.")
		}
		if metric := e.unwrittenMetricOf(r); metric != "" {
			note(report.Refused, r, "It names the metric "+metric+", which does not exist until a program has written to it. This fails only the first apply.",
				"Describe the metric with a google_monitoring_metric_descriptor, and put that in depends_on.")
		}
	}
	return v
}

func (e Evidence) usesNewEventarcAgent(r needs.Resource) bool {
	isTrigger := r.Type == "google_eventarc_trigger" || (r.Type == "google_cloudfunctions2_function" && r.Values.Get("event_trigger").Len() > 0)
	waits := slices.ContainsFunc(r.After, func(block addrs.Block) bool { return block.Type == "time_sleep" })
	if !isTrigger || waits {
		return false
	}

	return slices.ContainsFunc(e.Resources, func(api needs.Resource) bool {
		return api.Type == "google_project_service" && api.Created && api.Values.Get("service").Text() == "eventarc.googleapis.com"
	})
}

// ownMetric finds, in a filter, a metric that the user's own programs write.
var ownMetric = regexp.MustCompile(`metric\.type\s*=\s*"((?:custom|workload|external|prometheus)\.googleapis\.com/[^"]+)"`)

// unwrittenMetricOf returns a custom metric that an alert policy refers to and that cannot exist yet, or "". That is so if the apply
// starts from an empty project, and the configuration has no google_monitoring_metric_descriptor for the metric.
func (e Evidence) unwrittenMetricOf(alert needs.Resource) string {
	if alert.Type != "google_monitoring_alert_policy" || e.From != "" {
		return ""
	}

	for _, condition := range alert.Values.Get("conditions").Items() {
		filter := condition.Get("condition_threshold").At(0).Or(condition.Get("condition_absent").At(0)).Get("filter").Text()
		metric := ownMetric.FindStringSubmatch(filter)
		isUnwritten := metric != nil && !slices.ContainsFunc(e.Resources, func(r needs.Resource) bool {
			return r.Type == "google_monitoring_metric_descriptor" && r.Values.Get("type").Text() == metric[1]
		})
		if isUnwritten {
			return metric[1]
		}
	}
	return ""
}

func (e Evidence) isHeldByEgress(subnetwork needs.Resource) bool {
	if subnetwork.Type != "google_compute_subnetwork" {
		return false
	}

	isIt := func(attached value.Value) bool {
		return path.Base(attached.Get("subnetwork").Text()) == subnetwork.Values.Get("name").Text()
	}
	return slices.ContainsFunc(e.Resources, func(r needs.Resource) bool {
		template := r.Values.Get("template").At(0)
		access := template.Get("template").At(0).Or(template).Get("vpc_access").At(0)
		return strings.HasPrefix(r.Type, "google_cloud_run_v2_") && slices.ContainsFunc(access.Get("network_interfaces").Items(), isIt)
	})
}

// isHeldByCloudSQL reports whether a destroy would delete a private services connection right after a Cloud SQL instance in its network
// (terraform-provider-google's issues 16275, 18834 and 19908).
func (e Evidence) isHeldByCloudSQL(connection needs.Resource) bool {
	if connection.Type != "google_service_networking_connection" || connection.Values.Get("deletion_policy").Text() == catalog.Abandon {
		return false
	}

	network := path.Base(connection.Values.Get("network").Text())
	return slices.ContainsFunc(e.Resources, func(r needs.Resource) bool {
		private := r.Values.Get("settings").At(0).Get("ip_configuration").At(0).Get("private_network").Text()
		return r.Type == "google_sql_database_instance" && !r.Data && path.Base(private) == network
	})
}
