package catalog

import (
	"slices"

	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/core/value"
)

func workerPool() *Type {
	t := runV2(WorkerPools, "google_cloud_run_v2_worker_pool", "worker pool",
		"A Cloud Run worker pool: containers that keep running and take no requests.", revisioned(), schema.Fields{
			texts("custom_audiences", "Sent to Google, which does not use or return it.", unreported, resent,
				deprecated("Worker pools take no requests, so they have no audiences.")),
			block("scaling", "How many instances run.", schema.Fields{
				text("scaling_mode", "Whether load or `manual_instance_count` decides.", unreported, resent, absentMeans("MANUAL"),
					oneOf("AUTOMATIC", "MANUAL")),
				number("manual_instance_count", "The number of instances under manual scaling.", serverDerives(defaultWorkers), optional,
					zeroIsValue, count, costs("The pool runs, and is billed for, that many instances.")),
				number("min_instance_count", "The fewest instances under automatic scaling.", count),
				number("max_instance_count", "The most instances under automatic scaling.", count),
			}, resetsTo("null")),
			block("template", "What each revision runs.", slices.Concat(templateMaps(), instance(WorkerPools), schema.Fields{
				revisionName("revision"),
				text("encryption_key_revocation_action", "What happens when the key is revoked.", oneOf("PREVENT_NEW", "SHUTDOWN")),
				text("encryption_key_shutdown_duration", "How long after that instances stop, such as `3600s`.", duration),
				containers(WorkerPools, schema.Fields{
					plainResources(),
					startupProbe(workerProbeActions()),
					livenessProbe(workerProbeActions()...),
				}),
			}), required),
			splits("instance_splits", "A share of the instances.", "INSTANCE_SPLIT_ALLOCATION_TYPE_"),
			splitStatuses("instance_split_statuses"),
		})
	t.Check = checkWorkerPool
	return t
}

func defaultWorkers(scope schema.Scope) value.Value {
	switch mode := scope.Find("scaling_mode"); {
	case mode.IsUnknown():
		return mode
	case mode.Text() == "AUTOMATIC":
		return value.Null
	}
	return value.Int(1)
}
