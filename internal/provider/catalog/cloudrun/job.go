package cloudrun

import (
	"slices"

	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/provider/catalog"
	. "steady.local/steady/internal/provider/catalog/row"
)

func job() *catalog.Type {
	t := runV2(catalog.Jobs, "google_cloud_run_v2_job", "job", "A Cloud Run job: containers that run to their end.", schema.Fields{
		Block("template", "What each execution runs.", slices.Concat(templateMaps(), schema.Fields{
			Number("task_count", "The number of tasks.", ResetsTo("1"), ZeroIsDefault, UpTo(10000), Costs("Each execution runs one task.")),
			Number("parallelism", "The most tasks that run at once; 0 for as many as possible.", ResetsTo("0"), Count,
				Costs("All tasks may run at once.")),
			Block("template", "What each task runs.", taskTemplate(), Required),
		}), Required),
		Number("execution_count", "How often it has been run.", Output),
		Block("latest_created_execution", "Its newest execution.", schema.Fields{
			Text("name", "The execution's name."),
			Text("create_time", "When it began."),
			Text("completion_time", "When it ended."),
		}, Output),
	})
	t.ValidatePlan = checkJob
	t.Retired = []string{"liveness_probe"}
	return t
}

func taskTemplate() schema.Fields {
	return slices.Concat(instance(catalog.Jobs), schema.Fields{
		Text("timeout", "How long one attempt may take, such as `600s`.", ResetsTo(`"600s"`), Duration, Costs("Attempts that take longer are stopped.")),
		Number("max_retries", "How often a failed task is tried again.", ByDefault("3"), ZeroIsValue, UpTo(10)),
		Text("execution_environment", "The sandbox to run in.", ResetsTo(`"EXECUTION_ENVIRONMENT_GEN2"`), OneOf(executionEnvironments...)),
		containers(catalog.Jobs, schema.Fields{
			Blocks("ports", "A port that the container listens on.", portFields(ServerDecides(`"http1"`), Optional)),
			plainResources(),
			startupProbe(usualProbeActions(), ServerDecides("null")),
		}, Retained),
	})
}
