package catalog

import (
	"slices"

	"steady.local/steady/internal/core/schema"
)

func job() *Type {
	t := runV2(Jobs, "google_cloud_run_v2_job", "job", "A Cloud Run job: containers that run to their end.", schema.Fields{
		block("template", "What each execution runs.", slices.Concat(templateMaps(), schema.Fields{
			number("task_count", "The number of tasks.", resetsTo("1"), zeroIsDefault, upTo(10000), costs("Each execution runs one task.")),
			number("parallelism", "The most tasks that run at once; 0 for as many as possible.", resetsTo("0"), count,
				costs("All tasks may run at once.")),
			block("template", "What each task runs.", taskTemplate(), required),
		}), required),
		number("execution_count", "How often it has been run.", output),
		block("latest_created_execution", "Its newest execution.", schema.Fields{
			text("name", "The execution's name."),
			text("create_time", "When it began."),
			text("completion_time", "When it ended."),
		}, output),
	})
	t.Check = checkJob
	t.Retired = []string{"liveness_probe"}
	return t
}

func taskTemplate() schema.Fields {
	return slices.Concat(instance(Jobs), schema.Fields{
		text("timeout", "How long one attempt may take, such as `600s`.", resetsTo(`"600s"`), duration, costs("Attempts that take longer are stopped.")),
		number("max_retries", "How often a failed task is tried again.", byDefault("3"), zeroIsValue, upTo(10)),
		text("execution_environment", "The sandbox to run in.", resetsTo(`"EXECUTION_ENVIRONMENT_GEN2"`), oneOf(executionEnvironments...)),
		containers(Jobs, schema.Fields{
			blocks("ports", "A port that the container listens on.", portFields(serverDecides(`"http1"`), optional)),
			plainResources(),
			startupProbe(usualProbeActions(), serverDecides("null")),
		}, stamp),
	})
}
