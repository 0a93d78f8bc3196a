package run

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
)

// This file checks the containers of a template.

// imagePattern is the grammar of a reference (github.com/distribution/reference), which Cloud Run's refusal quotes.
var imagePattern = regexp.MustCompile(`^([-.A-Za-z0-9]+(:\d+)?/)?` + imageWord + `(/` + imageWord + `)*(:\w[-.\w]{0,127})?(@[a-z0-9]+:[0-9a-fA-F]+)?$`)

const imageWord = `[a-z0-9]+((\.|__?|-+)[a-z0-9]+)*`

func checkContainers(k *kind, instance doc.Object) error {
	containers, field, ports := instance.Objects("containers"), k.instance+".containers", 0
	if len(containers) == 0 || len(containers) > 10 {
		return platform.Invalid.At(field, "must contain at least one container, and at most 10.")
	}
	if platform.HasRepeats(names(containers)) {
		return platform.Invalid.At(field, "container names must be unique.")
	}

	for i, container := range containers {
		at := fmt.Sprintf("%s[%d]", field, i)
		if !container.Has("image") && !container.Has("sourceCode") {
			return platform.Invalid.At(at+".image", "must be specified.")
		}
		if image := container.Text("image"); image != "" && !imagePattern.MatchString(image) {
			return platform.Invalid.At(at+".image", "Expected an image path like [host/]repo-path[:tag and/or @digest], but obtained %s.", image)
		}
		if err := checkProbeActions(at, container); err != nil {
			return err
		}
		if k == job { // Each container can have one (terraform-provider-google's test cloudRunJobWithDependsOn).
			ports = 0
		}

		ports += len(container.Objects("ports"))
		if ports > 1 {
			return platform.Invalid.At(at+".ports", "only one port can be exposed.")
		}
		if port := portOf(container); port < 1 || port > 65535 {
			return platform.Invalid.At(at+".ports", "the port must be between 1 and 65535.")
		}

		for _, other := range container.Texts("dependsOn") {
			if !slices.Contains(names(containers), other) {
				return platform.Invalid.At(at+".dependsOn", "container %q does not exist.", other)
			}
		}

		// In a service, the container that receives requests must not set the variable PORT, but a sidecar may
		// (GoogleCloudPlatform/cloud-run-samples, multi-container/hello-nginx-sample).
		serves := k == service && (len(containers) == 1 || container.Has("ports"))
		if err := platform.FirstRefusal(checkEnv(serves, at+".env", container), checkLimits(at+".resources.limits", container.Object("resources.limits"))); err != nil {
			return err
		}
	}

	return nil
}

// checkProbeActions refuses a probe with two actions. They are one oneof in google/cloud/run/v2/k8s.min.proto,
// so no request can carry both.
func checkProbeActions(at string, container doc.Object) error {
	for _, name := range probeNames {
		probe := container.Object(name)
		actions := slices.DeleteFunc([]string{"httpGet", "tcpSocket", "grpc"}, func(action string) bool { return !probe.Has(action) })
		if len(actions) > 1 {
			return platform.Invalid.At(at+"."+name, "exactly one of httpGet, tcpSocket or grpc must be specified.")
		}
	}
	return nil
}

// checkProbes refuses a probe whose timeout is above its period, but only in a v1 write. Users report that gcloud, which uses v1, meets
// this refusal on services that v2 accepted, and hashicorp/google's v2 tests pass with a timeout of 5 and a period of 1.
func checkProbes(ch change, instance doc.Object) error {
	for i, container := range instance.Objects("containers") {
		for _, name := range probeNames {
			if probe := container.Object(name); ch.knative != nil && probe.Int("timeoutSeconds") > probe.Int("periodSeconds") {
				return platform.Invalid.At(fmt.Sprintf("%s.containers[%d].%s.timeoutSeconds", ch.kind.instance, i, name), "must be less than period_seconds.")
			}
		}
	}
	return nil
}

// checkEnv checks the names of a container's variables. Two may share a name unless one of them refers to a secret (Google's API
// reference, v1's Container.env).
func checkEnv(serves bool, field string, container doc.Object) error {
	uses := map[string]int{}
	for _, name := range names(container.Objects("env")) {
		uses[name]++
	}

	for _, variable := range container.Objects("env") {
		switch name := variable.Text("name"); {
		case name == "":
			return platform.Invalid.At(field, "every variable needs a name.")
		case name == "PORT" && serves:
			return platform.Invalid.At(field, "The following reserved env names were provided: PORT. These values are automatically set by the system.")
		case uses[name] > 1 && variable.Has("valueSource"):
			return platform.Invalid.At(field, "variable %q refers to a secret, so its name must be unique in the container.", name)
		case variable.Has("value") && variable.Has("valueSource"):
			return platform.Invalid.At(field, "variable %q has both a value and a value source.", name)
		}
	}

	return nil
}

// memoryRange returns the least and the most memory that goes with a number of CPUs
// (cloud.google.com/run/docs/configuring/services/memory-limits).
func memoryRange(cpu float64) (least, most float64) {
	switch {
	case cpu < 0.5:
		return 0, 512 * mebibyte
	case cpu < 1:
		return 0, gibibyte
	case cpu < 4:
		return 0, cpu * 4 * gibibyte
	case cpu < 6:
		return 2 * gibibyte, cpu * 4 * gibibyte
	}
	return 4 * gibibyte, cpu * 4 * gibibyte
}

// checkLimits refuses a container's CPU or memory limit that Cloud Run does not offer
// (cloud.google.com/run/docs/configuring/services/cpu).
func checkLimits(field string, limits doc.Object) error {
	for _, key := range limits.Keys() {
		if key != "cpu" && key != "memory" && key != "nvidia.com/gpu" { // See ResourceRequirements in Google's API reference.
			return platform.Invalid.At(field, "%q is not supported: the only keys are cpu, memory and nvidia.com/gpu.", key)
		}
		if text, _ := limits[key].(string); !quantityPattern.MatchString(text) {
			return platform.Invalid.At(field, "%q is not a quantity, for %s.", text, key)
		}
	}

	cpu := quantity(limits.Text("cpu"))
	if (cpu < 0.08 || cpu > 1) && !slices.Contains([]float64{2, 4, 6, 8}, cpu) && limits["nvidia.com/gpu"] == nil {
		return platform.Invalid.At(field+".cpu", "Invalid value specified for cpu. It must be between 0.08 and 1, or one of 2, 4, 6 and 8.")
	}
	if least, most := memoryRange(cpu); limits.Has("memory") && quantity(limits.Text("memory")) < least {
		return memoryError(field, cpu, least, most)
	}
	return nil
}

func memoryError(field string, cpu, least, most float64) error {
	return platform.Invalid.At(field+".memory", "Invalid value specified for memory. For %g CPU, memory must be between %gMi and %gMi inclusive.", cpu, max(128, least/mebibyte), most/mebibyte)
}

// totalLimit adds up a limit over the containers. Only memory can be absent, and it then counts as its default.
func totalLimit(instance doc.Object, name string) float64 {
	thousandths := 0.0
	for _, container := range instance.Objects("containers") {
		thousandths += 1000 * quantity(cmp.Or(container.Object("resources.limits").Text(name), "512Mi"))
	}
	return thousandths / 1000
}

// checkSize refuses an instance whose total CPU or memory does not fit its billing mode or its execution environment. It checks nothing
// if a container's own limits are refused, since the totals then mean nothing.
func checkSize(k *kind, instance doc.Object) error {
	containers := instance.Objects("containers")
	hasBadLimits := func(container doc.Object) bool { return checkLimits("", container.Object("resources.limits")) != nil }
	if len(containers) == 0 || slices.ContainsFunc(containers, hasBadLimits) {
		return nil
	}

	field, cpu, memory := k.instance+".containers.resources.limits", totalLimit(instance, "cpu"), totalLimit(instance, "memory")
	unthrottled, gen2 := !containers[mainContainer(containers)].Bool("resources.cpuIdle"), instance["executionEnvironment"] == generation2
	const badMemory, badCPU = "Invalid value specified for memory. Total memory < 512 Mi", "Invalid value specified for cpu. Total cpu < 1"

	var r platform.Refusals
	// The source is cloud.google.com/run/docs/about-execution-environments.
	r.If(k == job && !gen2, k.instance+".executionEnvironment", "Jobs support only the second generation execution environment (gen2).")

	r.If(unthrottled && memory < 512*mebibyte, field+".memory", badMemory+" is not supported with cpu always allocated (unthrottled).")
	r.If(unthrottled && cpu < 1, field+".cpu", badCPU+" is not supported with cpu always allocated (unthrottled).")
	r.If(gen2 && memory < 512*mebibyte, field+".memory", badMemory+" is not supported with gen2 execution environment.")
	r.If(gen2 && cpu < 1, field+".cpu", badCPU+" is not supported with gen2 execution environment.")

	// The source is terraform-provider-google issue 24581.
	r.If(cpu < 1 && instance.Int("maxInstanceRequestConcurrency") > 1, field+".cpu", badCPU+" is not supported with concurrency > 1.")
	if least, most := memoryRange(cpu); memory < 128*mebibyte || memory > most {
		r.Add(memoryError(field, cpu, least, most))
	}
	return r.First()
}
