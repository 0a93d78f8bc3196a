package catalog

import (
	"slices"

	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/core/value"
)

const trafficType = "TRAFFIC_TARGET_ALLOCATION_TYPE_"

var executionEnvironments = []string{"EXECUTION_ENVIRONMENT_GEN1", "EXECUTION_ENVIRONMENT_GEN2"}

func service() *Type {
	t := runV2(Services, "google_cloud_run_v2_service", "service", "A Cloud Run service, through the v2 API.", revisioned(), schema.Fields{
		text("ingress", "Where requests may come from.", resetsTo(`"INGRESS_TRAFFIC_ALL"`), protection, unreported, resent, opensToInternet,
			oneOf("INGRESS_TRAFFIC_ALL", "INGRESS_TRAFFIC_INTERNAL_ONLY", "INGRESS_TRAFFIC_INTERNAL_LOAD_BALANCER")),
		flag("invoker_iam_disabled", "Whether anyone may call it, with no IAM check."),
		flag("iap_enabled", "Whether Identity-Aware Proxy stands in front of it."),
		flag("default_uri_disabled", "Whether its `run.app` addresses are switched off."),
		texts("custom_audiences", "Further audiences that callers' ID tokens may name."),
		block("scaling", "Limits on instances across all revisions.", schema.Fields{
			text("scaling_mode", "Whether load or `manual_instance_count` decides.", absentMeans("AUTOMATIC"), oneOf("AUTOMATIC", "MANUAL")),
			number("min_instance_count", "The fewest instances.", resetsTo("0"), count, coldStarts),
			maxInstances(),
			number("manual_instance_count", "The number of instances under manual scaling.", serverDecides("null"), count),
		}, resetsTo("null")),
		block("build_config", "How a function's source is built.", schema.Fields{
			text("name", "The name of the latest build.", volatile),
			text("source_location", "The Cloud Storage address of the source."),
			text("function_target", "The function to run."),
			text("image_uri", "Where the built image goes."),
			text("base_image", "The image to build on."),
			flag("enable_automatic_updates", "Whether Google keeps the base image current."),
			text("worker_pool", "The full name of the Cloud Build pool to build in."),
			textMap("environment_variables", "Variables for the build.", nil),
			text("service_account", "The full name of the account that builds."),
		}),
		block("multi_region_settings", "Runs the service in several regions.", schema.Fields{
			texts("regions", "The regions."),
			text("multi_region_id", "The identifier that the regional services share.", output),
		}),
		block("template", "What each revision runs.", serviceTemplate(), required),
		splits("traffic", "A share of the requests.", trafficType, trafficTag()),
		splitStatuses("traffic_statuses", text("tag", "The share's tag."), text("uri", "The tag's address.")),
		text("uri", "The service's main address.", output, follows(addressSource)),
		texts("urls", "All of its addresses.", output, follows(addressSource)),
	})
	t.Check, t.Finish = checkService, finishService
	return t
}

var (
	opensToInternet = costs("The service can be reached from the internet.")
	coldStarts      = costs("Instances stop when idle, and the next request waits for a start.")
	requestsCutOff  = costs("Requests that take longer are cut off.")
)

// addressSource is unknown until the service has been ready once, since only then has it an address.
func addressSource(scope schema.Scope) value.Value {
	disabled := scope.Find("default_uri_disabled")
	if disabled.IsUnknown() || scope.Find("uri").IsZero() && !disabled.True() {
		return value.Unknown
	}
	return value.Bool(disabled.True())
}

func trafficTag() *schema.Field {
	return text("tag", "A name that gives the revision an address of its own.")
}

func maxInstances(traits ...trait) *schema.Field {
	return number("max_instance_count", "The most instances.", serverDecides("100"), byQuota, zeroIsDefault, count, follows(minimumIsAbove),
		costs("The service may scale, and cost, up to a limit that Google derives from the project's quota."), all(traits...))
}

func minimumIsAbove(scope schema.Scope) value.Value {
	least, most := scope.Find("min_instance_count"), scope.Find("max_instance_count")
	if least.IsUnknown() {
		return least
	}
	return value.Bool(most.Int() > 0 && least.Int() > most.Int())
}

func serviceTemplate() schema.Fields {
	return slices.Concat(templateMaps(), instance(Services), schema.Fields{
		revisionName("revision"),
		text("timeout", "How long a request may take, such as `300s`.", resetsTo(`"300s"`), duration, requestsCutOff),
		concurrency("max_instance_request_concurrency"),
		text("execution_environment", "The sandbox to run in. Unset, Google chooses.", oneOf(executionEnvironments...)),
		flag("session_affinity", "Whether a client's requests go to one instance where possible."),
		flag("health_check_disabled", "Whether a revision counts as ready without being started."),
		block("scaling", "Limits on each revision's instances.", schema.Fields{
			number("min_instance_count", "The fewest instances.", count),
			maxInstances(optional),
		}, resetsTo("null"), coldStarts),
		containers(Services, schema.Fields{
			text("base_image_uri", "The base image that Google keeps current."),
			block("build_info", "What the image was built from.", schema.Fields{
				text("function_target", "The function that it runs."),
				text("source_location", "Where its source is."),
			}, output, follows(field("image"))),
			block("ports", "The port that requests are sent to.", portFields(), listed, servingPorts(`{"name": "http1", "container_port": 8080}`)),
			block("resources", "What the container may use. Without the block, CPU is billed only during requests.", schema.Fields{
				limits(true),
				flag("cpu_idle", "Whether CPU is allocated, and billed, only during requests."),
				flag("startup_cpu_boost", "Whether an instance gets more CPU while it starts."),
			}, resetsTo(`{"cpu_idle": true}`), zeroIsValue, follows(isSidecar)),
			servingStartupProbe(),
			livenessProbe(httpProbeWithHeaders(), tcpProbe(required), grpcProbe()),
			readinessProbe(),
		}),
	})
}

func portFields(nameIs ...trait) schema.Fields {
	return schema.Fields{
		text("name", "The protocol: `http1`, or `h2c` for HTTP/2.", resetsTo(`"http1"`), all(nameIs...)),
		number("container_port", "The port's number.", resetsTo("8080"), optional, zeroIsDefault, upTo(65535)),
	}
}

// finishService has a count of zero in the document only under manual scaling. Many configurations
// say it under automatic scaling too, so the row takes it for absent.
func finishService(w Write) (value.Value, *Finding) {
	count := []string{"scaling", "manualInstanceCount"}
	isManual := func(document value.Value) bool { return document.Get("scaling", "scalingMode").Text() == "MANUAL" }
	switch {
	case isManual(w.Desired) && w.Config.Get("scaling", "manual_instance_count").Equal(value.Int(0)):
		w.Desired = w.Desired.Set(w.Desired.Get(count...).Or(value.Int(0)), count...)
	case isManual(w.Live) && !isManual(w.Desired) && w.Desired.Get(count...).IsZero():
		w.Desired = w.Desired.Set(value.Null, count...)
	}
	return finishV2(w)
}
