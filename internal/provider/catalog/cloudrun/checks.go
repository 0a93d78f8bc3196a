package cloudrun

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/provider/catalog"
)

// This file refuses what Cloud Run is sure to refuse, and warns of changes to billing. Each check
// passes over what is unknown.

func checkService(c catalog.Change) []catalog.Finding {
	findings := slices.Concat(
		checkShares(c, "traffic", "template.revision"), checkTimeout(c, "template.timeout", time.Hour),
		checkContainers(c, "template"), checkReferences(c, "template"), checkCloudSQLPath(c, "template"), checkServing(c, "template", "max_instance_request_concurrency"),
		checkInstanceRange(c, "scaling"), checkInstanceRange(c, "template.scaling"), checkGeneration(c, "template", false),
	)
	containers, before := c.ChangedAt("template.containers"), c.Prior.Get("template", "containers")
	for i, partner := range c.Fields.Path("template.containers").Field().Match(containers, before) {
		const field = "template.containers.resources.cpu_idle"
		resources := containers.At(i).Get("resources")
		idle := resources.Get("cpu_idle")
		if resources.IsUnknown() || idle.IsUnknown() {
			continue
		}
		was := before.At(partner).Get("resources")
		if was.Exists() && was.Get("cpu_idle").True() != idle.True() {
			findings = append(findings, billingChange(field, idle.True(), "Set cpu_idle = true in the resources block to keep it.", i))
		}
		if containers.Len() == 1 && !idle.True() && tooSmallToAllocate(resources) {
			findings = append(findings, refuseAllocation(field, "Set cpu_idle = true", i)...)
		}
	}
	return findings
}

func billingChange(field string, perRequest bool, howToKeep string, indexes ...int) catalog.Finding {
	detail := "From request-based to instance-based: CPU is billed for as long as an instance lives, idle or not. " + howToKeep
	if perRequest {
		detail = "From instance-based to request-based: CPU is billed, and available, only during requests, so background work stalls."
	}
	return catalog.Finding{Warning: true, Field: field, Indexes: indexes, Summary: "the billing mode changes", Detail: detail}
}

func checkJob(c catalog.Change) []catalog.Finding {
	return slices.Concat(checkTimeout(c, "template.template.timeout", 168*time.Hour), checkContainers(c, "template.template"), checkReferences(c, "template.template"),
		checkCloudSQLPath(c, "template.template"), checkGeneration(c, "template.template", true), checkJobGeneration(c))
}

func checkJobGeneration(c catalog.Change) []catalog.Finding {
	const field = "template.template.execution_environment"
	if c.ChangedAt(field).Text() == executionEnvironments[0] {
		return catalog.Refuse(field, "jobs do not run in the first generation", "Set it to "+executionEnvironments[1]+", or remove it.")
	}
	return nil
}

func checkWorkerPool(c catalog.Change) []catalog.Finding {
	return slices.Concat(checkShares(c, "instance_splits", "template.revision"), checkContainers(c, "template"), checkReferences(c, "template"),
		checkCloudSQLPath(c, "template"), checkInstanceRange(c, "scaling"))
}

var revisionOnlyKeys = []string{
	"autoscaling.knative.dev/minScale", "autoscaling.knative.dev/maxScale", "run.googleapis.com/vpc-access-connector",
	"run.googleapis.com/vpc-access-egress", "run.googleapis.com/cloudsql-instances", throttlingKey,
}

// serviceOnlyKeys are, by the v1 discovery document's list, not taken on a revision.
var serviceOnlyKeys = []string{
	"ingress", "launch-stage", "custom-audiences", "default-url-disabled", "description", "invoker-iam-disabled", "binary-authorization",
	"binary-authorization-breakglass", "gc-traffic-tags", "minScale", "maxScale", "manualInstanceCount", "scalingMode",
}

func checkServiceV1(c catalog.Change) []catalog.Finding {
	findings := slices.Concat(checkNamespace(c), checkShares(c, "traffic", "template.metadata.name"),
		checkContainers(c, "template.spec"), checkReferences(c, "template.spec"), checkDependenciesV1(c),
		checkServing(c, "template.spec", "container_concurrency"))
	for _, key := range revisionOnlyKeys {
		if c.ChangedAt("metadata.annotations").Get(key).Exists() {
			findings = append(findings, catalog.Refuse("metadata.annotations", key+" belongs on the revision", "Move it to the template's annotations.")...)
		}
	}
	const field = "template.metadata.annotations"
	for _, name := range serviceOnlyKeys {
		if key := "run.googleapis.com/" + name; !c.IsEarly && c.ChangedAt(field).Get(key).Exists() && c.Prior.Get("template", "metadata", "annotations", key).IsNull() {
			findings = append(findings, catalog.Refuse(field, key+" belongs on the service", "Move it to the annotations of the top-level metadata block.")...)
		}
	}
	next, was := c.ChangedAt(field).Get(throttlingKey), c.Prior.Get("template", "metadata", "annotations", throttlingKey)
	if perRequest := next.Text() != "false"; c.Prior.Exists() && !next.IsUnknown() && perRequest != (was.Text() != "false") {
		findings = append(findings, billingChange(field, perRequest, "That is what "+throttlingKey+` = "false" asks for.`))
	}
	template := c.ChangedAt("template")
	if sole := template.Get("spec", "containers"); sole.Len() == 1 && template.Get("metadata", "annotations", throttlingKey).Text() == "false" &&
		tooSmallToAllocate(sole.At(0).Get("resources")) {
		findings = append(findings, refuseAllocation(field, "Remove "+throttlingKey)...)
	}
	least := template.Get("metadata", "annotations", "autoscaling.knative.dev/minScale").Int()
	if most := c.Config.Get("template", "metadata", "annotations", "autoscaling.knative.dev/maxScale").Int(); most > 0 && least > most {
		findings = append(findings, catalog.Refuse(field, "the minimum is above the maximum", fmt.Sprintf("minScale is %d, and maxScale is %d.", least, most))...)
	}
	return findings
}

func validateServiceV1(config value.Value) []catalog.Finding {
	if name := config.Get("template", "metadata", "name"); config.Get("autogenerate_revision_name").True() && name.Text() != "" {
		return catalog.Refuse("template.metadata.name", "the revision is named twice", "Remove the name, or autogenerate_revision_name.")
	}
	return nil
}

func checkNamespace(c catalog.Change) []catalog.Finding {
	namespace, project := catalog.ProjectID(c.ChangedAt("metadata.namespace").Text(), c.Facts), catalog.ProjectID(c.PlannedAt("project").Text(), c.Facts)
	if catalog.IsProjectID(namespace) && catalog.IsProjectID(project) && namespace != project {
		return catalog.Refuse("metadata.namespace", "the namespace is not the project",
			"Give the namespace and the resource the same project.")
	}
	return nil
}

func checkTimeout(c catalog.Change, field string, most time.Duration) []catalog.Finding {
	if timeout, err := time.ParseDuration(c.ChangedAt(field).Text()); err == nil && timeout > most {
		return catalog.Refuse(field, "the timeout is too long", fmt.Sprintf("Cloud Run allows at most %.0fs.", most.Seconds()))
	}
	return nil
}

func checkInstanceRange(c catalog.Change, field string) []catalog.Finding {
	least, most := c.ChangedAt(field).Get("min_instance_count").Int(), c.Config.Get(strings.Split(field, ".")...).Get("max_instance_count").Int()
	if most > 0 && least > most {
		return catalog.Refuse(field+".min_instance_count", "the minimum is above the maximum", fmt.Sprintf("It is %d, and max_instance_count is %d.", least, most))
	}
	return nil
}

func checkServing(c catalog.Change, template, concurrency string) []catalog.Finding {
	var findings []catalog.Finding
	field, containers, ports := template+".containers", c.ChangedAt(template).Get("containers"), 0
	for i, container := range containers.Items() {
		serves := containers.Len() == 1 || hasPorts(container.Get("ports")) // A sidecar may set PORT for itself.
		if serves && slices.ContainsFunc(container.Get("env").Items(), func(v value.Value) bool { return v.Get("name").Text() == "PORT" }) {
			findings = append(findings, catalog.Refuse(field+".env", "the variable PORT is reserved", "Cloud Run sets it. Choose the port in the ports block.", i)...)
		}
		if hasPorts(container.Get("ports")) {
			ports += max(1, len(container.Get("ports").Items()))
		}
	}
	if ports > 1 {
		findings = append(findings, catalog.Refuse(field, "more than one port", "A service has one port, on one of its containers.")...)
	}
	if containers.Len() == 1 && below(containers.At(0).Get("resources", "limits", "cpu"), "1") && c.PlannedAt(template).Get(concurrency).Int() > 1 {
		findings = append(findings, catalog.Refuse(template+"."+concurrency, "too high for less than one CPU", "Set it to 1, or raise the CPU limit to 1.")...)
	}
	return findings
}
