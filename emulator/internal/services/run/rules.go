package run

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
)

// This file has rules that a public conformance suite (justinswe/rules_cloudrun) tests Cloud Run for, with dry runs of v2. They apply to
// the request as it was sent, before any default is filled in. The suite's results are not public, so the rules are enforced only in
// strict mode, as in a rehearsal.

// sentRules checks one request.
type sentRules struct {
	platform.Refusals
	kind *kind
	// isV2 is false for a request of v1, which spells some things in other ways.
	isV2 bool
}

// checkSent refuses a request that breaks one of this file's rules. It accepts it if the stored workload already breaks the same rule, so
// that such a workload can still be updated.
func checkSent(ch change) error {
	check := func(spec doc.Object) error {
		r := &sentRules{kind: ch.kind, isV2: ch.knative == nil}
		r.workload(spec)
		return r.First()
	}

	err := platform.FirstRefusal(check(ch.spec), checkKnativeSecrets(ch.knative), checkKnativeMaximum(ch.knative))
	if err != nil && ch.current != nil {
		if old := check(ch.current.Spec); old != nil && old.Error() == err.Error() {
			return nil
		}
	}
	return err
}

var (
	keyPattern       = regexp.MustCompile(`^projects/[^/]+/locations/[^/]+/keyRings/[^/]+/cryptoKeys/[^/]+$`)
	connectorPattern = regexp.MustCompile(`^projects/[^/]+/locations/[^/]+/connectors/[^/]+$`)
	containerPattern = regexp.MustCompile(`^[a-z0-9]([-a-z0-9.]{0,61}[a-z0-9])?$`)
	secretPattern    = regexp.MustCompile(`^(projects/[^/]+/(locations/[^/]+/)?secrets/)?[^/]+$`)
	versionPattern   = regexp.MustCompile(`^[-\w]+$`)
	// systemPath matches where no volume can be mounted (cloud.google.com/run/docs/configuring/services/secrets).
	systemPath = regexp.MustCompile(`^/(dev|proc|sys)(/|$)`)
)

func (r *sentRules) workload(spec doc.Object) {
	at, instance := r.kind.instance, spec.Object(r.kind.instance)
	stage, key := spec.Text("launchStage"), instance.Text("encryptionKey")

	r.If(r.isV2 && !slices.Contains([]string{"", "ALPHA", "BETA", "GA"}, stage), "launchStage", "only ALPHA, BETA, GA are supported.")
	r.If(key != "" && !keyPattern.MatchString(key), at+".encryptionKey", "must conform to projects/*/locations/*/keyRings/*/cryptoKeys/*.")
	r.If(key == "" && instance.Has("encryptionKeyRevocationAction"), at+".encryptionKeyRevocationAction", "encryption_key must be set.")
	r.If(spec.Int("template.parallelism") < 0, "template.parallelism", "must not be negative.")

	account := instance.Text("serviceAccount")
	r.If(strings.Contains(account, "/"), at+".serviceAccount", "Unsupported service account: %s. Give its email address.", account)

	countsByHand := r.isV2 && r.kind == service && spec.Int("scaling.manualInstanceCount") > 0
	r.If(countsByHand && spec.Text("scaling.scalingMode") != "MANUAL", "scaling.scalingMode", "must be set to MANUAL to use a manual instance count.")

	r.network(at+".vpcAccess", instance.Object("vpcAccess"))
	r.containers(at+".containers", instance)
	r.accelerator(at, instance)
	r.reported(spec)
	for i, volume := range instance.Objects("volumes") {
		r.volume(fmt.Sprintf("%s.volumes[%d]", at, i), volume)

		// The source is cloud.google.com/run/docs/configuring/services/cloud-storage-volume-mounts.
		isFirstGeneration := instance["executionEnvironment"] == "EXECUTION_ENVIRONMENT_GEN1"
		r.If(isFirstGeneration && (volume.Has("gcs") || volume.Has("nfs")), at+".executionEnvironment", "Cloud Storage and NFS volumes need the second generation.")
	}
}

func (r *sentRules) network(at string, access doc.Object) {
	connector, interfaces := access.Text("connector"), access.Objects("networkInterfaces")

	r.If(!r.isV2 && access["egress"] == "ALL_TRAFFIC" && connector == "" && len(interfaces) == 0, at, "The annotation vpc-access-egress cannot be set without a connector or network interfaces.")
	r.If(r.isV2 && access.Has("egress") && connector == "" && len(interfaces) == 0, at, "one and only one of connector and network_interfaces must be set.")
	r.If(r.isV2 && connector != "" && !connectorPattern.MatchString(connector), at+".connector", "must be in form projects/*/locations/*/connectors/*.")
	r.If(len(interfaces) > 1, at+".networkInterfaces", "only 1 network interface is supported.")
	for _, attached := range interfaces {
		r.If(!attached.Has("network") && !attached.Has("subnetwork"), at+".networkInterfaces", "at least one of network or subnetwork must be set.")
	}
}

func (r *sentRules) containers(at string, instance doc.Object) {
	containers := instance.Objects("containers")

	var arguments, variables, withPort int
	for i, container := range containers {
		r.container(fmt.Sprintf("%s[%d]", at, i), container, instance)
		arguments += len(container.Texts("args"))
		variables += len(container.Objects("env"))
		withPort += min(1, len(container.Objects("ports")))
	}

	r.If(arguments > 1000, at, "exceeds the limit on args, which is 1000.")
	r.If(variables > 1000, at, "exceeds the limit on EnvVars, which is 1000.")
	r.If(r.kind == service && len(containers) > 1 && withPort == 0, at, "must have exactly one container with an exposed port.")
	r.If(hasCycle(containers), at, "dependency cycle detected.")
}

// hasCycle reports whether some containers wait for each other.
func hasCycle(containers []doc.Object) bool {
	waiting := slices.Clone(containers)
	for range containers {
		unstarted := names(waiting)
		waiting = slices.DeleteFunc(waiting, func(container doc.Object) bool {
			return !slices.ContainsFunc(container.Texts("dependsOn"), func(other string) bool { return slices.Contains(unstarted, other) })
		})
	}
	return len(waiting) > 0
}

func (r *sentRules) container(at string, container, instance doc.Object) {
	name := container.Text("name")
	r.If(name != "" && !containerPattern.MatchString(name), at+".name", "must be a lowercase RFC 1123 subdomain.")
	r.If(r.kind == job && container.Bool("resources.cpuIdle"), at+".resources.cpuIdle", "CPU idle must be set to false for a job.")

	for _, port := range container.Objects("ports") {
		protocol := port.Text("name")
		r.If(protocol != "" && protocol != "http1" && protocol != "h2c", at+".ports.name", "must be 'http1' or 'h2c'.")
		r.If(r.isV2 && protocol != "" && !port.Has("containerPort"), at+".ports.containerPort", "must be between 1 and 65535.")
	}

	for _, variable := range container.Objects("env") {
		r.variable(at+".env", variable)
	}
	for _, mount := range container.Objects("volumeMounts") {
		r.mount(at+".volumeMounts", mount, instance.Objects("volumes"))
	}
	for _, probe := range probeNames {
		if container.Has(probe) {
			r.probe(at+"."+probe, probe, container.Object(probe))
		}
	}
}

func (r *sentRules) variable(at string, variable doc.Object) {
	reserved := map[*kind][]string{service: {"K_SERVICE", "K_REVISION", "K_CONFIGURATION"}, job: {"PORT", "CLOUD_RUN_JOB"}}
	name := variable.Text("name")

	r.If(slices.Contains(reserved[r.kind], name), at, "The following reserved env names were provided: %s. These values are automatically set by the system.", name)
	r.If(len(variable.Text("value")) > 32768, at, "the value of %s is too long: its length cannot exceed 32768.", name)
	if secret := variable.Object("valueSource.secretKeyRef"); secret != nil {
		r.secret(at, secret.Text("secret"))
		r.If(secret.Has("version") && !versionPattern.MatchString(secret.Text("version")), at, "a version may hold only alphanumeric characters, dashes and underscores.")
	}
}

func (r *sentRules) secret(at, name string) {
	r.If(name != "" && !secretPattern.MatchString(name), at, "secret: may only be {secret} or projects/{project}/secrets/{secret}.")
}

func (r *sentRules) probe(at, name string, probe doc.Object) {
	const startup, liveness, readiness = "startupProbe", "livenessProbe", "readinessProbe"
	atMost := func(member string, most int) {
		r.If(probe.Int(member) > most, at+"."+member, "must be a number between 0 and %d.", most)
	}

	r.If(!probe.Has("httpGet") && !probe.Has("tcpSocket") && !probe.Has("grpc"), at, "Exactly one probe action must be specified.")
	r.If(probe.Int("failureThreshold") < 0, at+".failureThreshold", "Must be a positive number.")
	switch name {
	case startup:
		atMost("periodSeconds", 240)
	case liveness:
		r.If(r.kind == job, at, "A job does not support liveness probe.")
		atMost("initialDelaySeconds", 3600)
	case readiness:
		r.If(probe.Has("tcpSocket"), at, "A readiness probe does not support TCP socket.")
		r.If(probe.Has("initialDelaySeconds"), at, "Initial delay is not supported for a readiness probe.")
		atMost("timeoutSeconds", 300)
	}

	for _, action := range []string{"httpGet", "tcpSocket", "grpc"} {
		r.If(probe.Int(action+".port") > 65535, at+"."+action+".port", "must be between 1 and 65535.")
	}
	for _, header := range probe.Objects("httpGet.httpHeaders") {
		r.If(!httpguts.ValidHeaderFieldName(header.Text("name")), at+".httpGet.httpHeaders", "a name must be a valid HTTP header.")
	}
}

func (r *sentRules) volume(at string, volume doc.Object) {
	const chmod = "must be a unix chmod bitmask, from 0 to 511 (octal 0777)."
	isNamedForSQL, hasOtherSource := volume.Text("name") == "cloudsql", volume.Has("secret") || volume.Has("emptyDir") || volume.Has("gcs") || volume.Has("nfs")

	r.If(volume.Has("cloudSqlInstance") && !isNamedForSQL, at+".name", "a Cloud SQL volume must be named 'cloudsql'.")
	r.If(r.isV2 && hasOtherSource && isNamedForSQL, at+".name", "only a Cloud SQL volume may be named 'cloudsql'.")
	r.If(volume.Has("gcs") && !volume.Has("gcs.bucket"), at+".gcs", "Bucket name must be specified.")
	if size := volume.Text("emptyDir.sizeLimit"); size != "" {
		r.If(!quantityPattern.MatchString(size), at+".emptyDir.sizeLimit", "Could not parse Quantity.")
	}
	for _, instance := range volume.Texts("cloudSqlInstance.instances") {
		r.If(instance != "" && strings.Count(instance, ":") < 2, at+".cloudSqlInstance.instances", "must be in the form project:location:instance.")
	}

	r.secret(at+".secret", volume.Text("secret.secret"))
	r.If(volume.Int("secret.defaultMode") > 0o777, at+".secret.defaultMode", chmod)
	for _, item := range volume.Objects("secret.items") {
		r.If(item.Int("mode") > 0o777, at+".secret.items", "mode "+chmod)
		r.If(r.isV2 && !versionPattern.MatchString(item.Text("version")), at+".secret.items", "a version is needed, of only alphanumeric characters, dashes and underscores.")
	}
}

func (r *sentRules) mount(at string, mount doc.Object, volumes []doc.Object) {
	place := mount.Text("mountPath")
	isOfSecret := slices.ContainsFunc(volumes, func(volume doc.Object) bool { return volume["name"] == mount["name"] && volume.Has("secret") })

	r.If(place != "" && (!path.IsAbs(place) || strings.Contains(place, ":")), at+".mountPath", "mount_path must be a valid unix absolute path.")
	r.If(systemPath.MatchString(path.Clean(place)), at+".mountPath", "mount_path is one of the disallowed mount points, which are /dev, /proc, /sys and what is below them.")
	r.If(isOfSecret && mount.Has("subPath"), at, "a secret's volume cannot have sub_path set.")
}

const gpuLimit = "nvidia.com/gpu"

func (r *sentRules) accelerator(at string, instance doc.Object) {
	withGPU := slices.DeleteFunc(slices.Clone(instance.Objects("containers")), func(container doc.Object) bool {
		count, _ := container.Object("resources.limits")[gpuLimit].(string)
		return count == "" || count == "0"
	})
	if len(withGPU) == 0 {
		// The template has no GPU limit, but an accelerator in nodeSelector also counts as a request for a GPU. hashicorp/google's own example
		// of a job with a GPU sets no GPU limit.
		r.If(instance.Bool("gpuZonalRedundancyDisabled") && !instance.Has("nodeSelector.accelerator"), at+".gpuZonalRedundancyDisabled", "a GPU must be requested when GPU redundancy is set.")
		return
	}

	field, limits := at+".containers.resources.limits", withGPU[0].Object("resources.limits")
	r.If(len(withGPU) > 1, field, "a GPU can be set only on one container.")
	r.If(limits[gpuLimit] != "1", field, "nvidia.com/gpu can only be set to 1.")
	r.If(instance["executionEnvironment"] == "EXECUTION_ENVIRONMENT_GEN1", at+".executionEnvironment", "must be set to gen2 when using GPU.")
	r.If(withGPU[0].Bool("resources.cpuIdle"), field, "CPU idle must be disabled when using GPU.")

	cpu, memory := quantity(limits.Text("cpu")), quantity(limits.Text("memory"))
	switch instance.Text("nodeSelector.accelerator") {
	case "nvidia-l4":
		r.If(limits.Has("cpu") && cpu < 4, field, "CPU must be at least 4 when using GPU.")
		r.If(limits.Has("memory") && memory < 16*gibibyte, field, "memory must be at least 16Gi when using GPU.")
	case "nvidia-rtx-pro-6000":
		r.If(limits.Has("cpu") && (cpu < 20 || int(cpu)%2 == 1), field, "CPU must be one of 20.0, 22.0, 24.0, 26.0, 28.0 or 30.0 for this GPU.")
		r.If(limits.Has("memory") && memory < 80*gibibyte, field, "memory must be between 80Gi and the most for its CPUs.")
	}

	if r.kind == job {
		timeout, _ := time.ParseDuration(instance.Text("timeout"))
		r.If(!instance.Bool("gpuZonalRedundancyDisabled"), at+".gpuZonalRedundancyDisabled", "Cloud Run is unable to offer GPU enabled jobs with zonal redundancy.")
		r.If(timeout > time.Hour, at+".timeout", "must be at most one hour when using GPU.")
	}
}
