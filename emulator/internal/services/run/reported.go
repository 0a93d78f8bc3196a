package run

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
)

// This file has more rules of strict mode, which the conformance suite does not test. They are from refusals that users quote, from the
// discovery document, and from cloud.google.com/run/docs/configuring.

// reported checks a workload as it was sent.
func (r *sentRules) reported(spec doc.Object) {
	at, instance := r.kind.instance, spec.Object(r.kind.instance)
	for _, tag := range spec.Each("traffic", "tag") {
		r.If(tag != "" && len(tag) < 3, "traffic.tag", "must be at least 3 characters long.")
	}

	for _, attached := range instance.Objects("vpcAccess.networkInterfaces") {
		field := at + ".vpcAccess.networkInterfaces."
		r.If(strings.HasPrefix(attached.Text("network"), "https://"), field+"network", "must be a name, or of the form projects/*/global/networks/*, and not a self_link.")
		for _, tag := range attached.Texts("tags") {
			r.If(len(tag) > 63 || !namePattern.MatchString(tag), field+"tags", "A network tag must be at most 63 lowercase letters, digits and hyphens, and begin with a letter.")
		}
	}

	for i, container := range instance.Objects("containers") {
		r.reportedOfContainer(fmt.Sprintf("%s.containers[%d]", at, i), container, instance)
	}
	for i, volume := range instance.Objects("volumes") {
		r.reportedOfVolume(fmt.Sprintf("%s.volumes[%d]", at, i), volume)
	}
}

// jobVariable matches the variables that Cloud Run gives each task (cloud.google.com/run/docs/container-contract).
var jobVariable = regexp.MustCompile(`^CLOUD_RUN_(EXECUTION|TASK_INDEX|TASK_ATTEMPT|TASK_COUNT)$`)

func (r *sentRules) reportedOfContainer(at string, container, instance doc.Object) {
	r.If(container.Has("livenessProbe.tcpSocket"), at+".livenessProbe.tcpSocket", "Cloud Run does not support TCP socket in liveness probe. Use HTTP or gRPC.")
	r.If(container.Int("startupProbe.initialDelaySeconds") > 240, at+".startupProbe.initialDelaySeconds", "must be a number between 0 and 240.")
	r.If(container.Int("livenessProbe.periodSeconds") > 3600, at+".livenessProbe.periodSeconds", "must be a number between 0 and 3600.")

	// The container that receives a service's requests gets a startup probe by default.
	for _, other := range instance.Objects("containers") {
		isProbed := other.Has("startupProbe") || (r.kind == service && other.Has("ports"))
		isAwaited := slices.Contains(container.Texts("dependsOn"), other.Text("name"))
		r.If(isAwaited && !isProbed, at+".dependsOn", "Dependent container '%s' must have startup probe specified.", other.Text("name"))
	}

	r.mountPaths(at+".volumeMounts.mountPath", container, instance)
	for _, variable := range container.Objects("env") {
		name := variable.Text("name")
		r.If(r.kind == job && jobVariable.MatchString(name), at+".env", "The following reserved env names were provided: %s. These values are automatically set by the system.", name)
		r.globalSecret(at+".env.secret", variable.Text("valueSource.secretKeyRef.secret"))
	}
}

// mountPaths refuses two mounts at one path (cloud.google.com/run/docs/configuring/services/secrets), and a Cloud SQL volume anywhere but
// where the discovery document puts it.
func (r *sentRules) mountPaths(at string, container, instance doc.Object) {
	r.If(platform.HasRepeats(container.Each("volumeMounts", "mountPath")), at, "Two volumes cannot be mounted at the same path. Give each a folder of its own.")

	for _, mount := range container.Objects("volumeMounts") {
		isOfSQL := slices.ContainsFunc(instance.Objects("volumes"), func(volume doc.Object) bool {
			return volume["name"] == mount["name"] && volume.Has("cloudSqlInstance")
		})
		place := mount.Text("mountPath")
		r.If(isOfSQL && place != "" && path.Clean(place) != "/cloudsql", at, "must be /cloudsql for a Cloud SQL volume.")
	}
}

func (r *sentRules) reportedOfVolume(at string, volume doc.Object) {
	r.If(strings.Contains(volume.Text("gcs.bucket"), "/"), at+".gcs.bucket", "must be a bucket's name alone, with no gs:// and no path.")
	r.globalSecret(at+".secret", volume.Text("secret.secret"))
	for _, file := range volume.Each("secret.items", "path") {
		r.If(path.IsAbs(file), at+".secret.items.path", "must be relative to the mount path.")
	}
}

func (r *sentRules) globalSecret(at, name string) {
	r.If(strings.Contains(name, "/locations/"), at, "Cloud Run does not support regional secrets. Use a global one.")
}

// checkKnativeSecrets refuses a v1 service that gives a secret's full name, which only v2 takes (terraform-provider-google's issues 14517
// and 18267).
func checkKnativeSecrets(sent doc.Object) error {
	const message = "should have only alphanumeric characters, hyphens, or underscores. Give the secret's id, or an alias from the annotation " + secretsKey + "."

	var r platform.Refusals
	for _, container := range sent.Objects("spec.template.spec.containers") {
		for _, name := range container.Each("env", "valueFrom.secretKeyRef.name") {
			r.If(strings.Contains(name, "/"), "spec.template.spec.containers.env.valueFrom.secretKeyRef.name", message)
		}
	}
	for _, name := range sent.Each("spec.template.spec.volumes", "secret.secretName") {
		r.If(strings.Contains(name, "/"), "spec.template.spec.volumes.secret.secretName", message)
	}
	return r.First()
}

// checkKnativeMaximum refuses a maximum of zero instances in v1. In v2, and in Knative itself, zero stands for no maximum.
func checkKnativeMaximum(sent doc.Object) error {
	const field = "spec.template.metadata.annotations"
	if sent.Object(field)[templateMaximum] == "0" {
		return platform.Invalid.At(field, "Invalid value 0. The annotation %s must be a positive integer.", templateMaximum)
	}
	return nil
}
