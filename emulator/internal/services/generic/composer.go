package generic

import (
	"fmt"
	"path"
	"regexp"
	"strings"
	"time"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
	"steady.local/steady/emulator/internal/services/compute"
)

var composer = &resource.API{
	Name: "composer", Rules: map[string]resource.Rules{"environments": environmentRules},
	Methods: map[string]resource.Method{"environments.patch": patchEnvironment},
	Collections: map[string]resource.Collection{"environments": {
		// hashicorp/google crashes on an environment with no softwareConfig.
		Defaults: doc.Object{"config": doc.Object{"softwareConfig": doc.Object{"imageVersion": "composer-3-airflow-2"}}},
		Write:    writeEnvironment,
	}},
}

// capitalStep matches the start of a step of an update mask that is in upper case.
var capitalStep = regexp.MustCompile(`\.[A-Z]`)

// patchEnvironment is the standard update, for masks such as hashicorp/google's config.WorkloadsConfig.
func patchEnvironment(c *resource.Call) (any, error) {
	for i, mask := range c.Request.Query["updateMask"] {
		if !strings.HasPrefix(mask, "config.softwareConfig.") { // There, a step may be the name of a variable.
			c.Request.Query["updateMask"][i] = capitalStep.ReplaceAllStringFunc(mask, strings.ToLower)
		}
	}
	return c.Update()
}

// writeEnvironment names an environment's bucket and its web server. Neither is made.
func writeEnvironment(_ *resource.Call, o *platform.Object, _ doc.Object) error {
	region, id := o.Name.In("locations"), platform.Hash(string(o.Name))
	o.Body.Default("storageConfig.bucket", fmt.Sprintf("%s-%08x-bucket", region, uint32(id)))
	o.Body.Set("config.dagGcsPrefix", "gs://"+strings.TrimPrefix(o.Body.Text("storageConfig.bucket"), "gs://")+"/dags")
	o.Body.Set("config.airflowUri", fmt.Sprintf("https://%016x-dot-%s.composer.googleusercontent.com", id, region))

	if strings.HasPrefix(o.Body.Text("config.softwareConfig.imageVersion"), "composer-3") {
		o.Body.Default("config.nodeConfig.composerInternalIpv4CidrBlock", "100.64.128.0/20")
	}
	return nil
}

// environmentRules refuses an environment whose settings do not fit, by the discovery document and users' reports.
func environmentRules(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	config := o.Body.Object("config")
	checkWorkloads(r, config.Object("workloadsConfig"), config.Text("softwareConfig.imageVersion"))
	checkComposerWindow(r, config.Object("maintenanceWindow"))
	for _, key := range config.Object("softwareConfig.airflowConfigOverrides").Keys() {
		r.If(!strings.Contains(key, "-"), "airflowConfigOverrides", "The key %s must be a section and a property, joined by a hyphen.", key)
	}
	if c.Stored(o.Name) != nil {
		return
	}

	// An environment must name its account (magic-modules' pull request 14006).
	account := config.Text("nodeConfig.serviceAccount")
	r.If(account == "", "nodeConfig.serviceAccount", "is required: an environment no longer runs as the default account unless it names it.")
	r.If(!c.RequireAccount(path.Base(account)), "nodeConfig.serviceAccount", "Service account %q does not exist.", account)

	r.Add(platform.CheckRegion("region", o.Name.In("locations")))
	checkComposerVersion(r, config)
	checkComposerNetwork(c, r, o.Name, config.Object("nodeConfig"))
}

// retiredComposer matches the versions of Composer 2 before 2.9, with which no environment can be created (terraform-provider-google's
// issue 20248).
var retiredComposer = regexp.MustCompile(`^composer-2\.[0-8]\.`)

// composerOneSettings are the settings that only Composer 1 has (terraform-provider-google's issue 13879).
var composerOneSettings = []string{
	"nodeCount", "nodeConfig.location", "nodeConfig.machineType", "nodeConfig.ipAllocationPolicy.useIpAliases", "privateEnvironmentConfig.webServerIpv4CidrBlock",
}

func checkComposerVersion(r *platform.Refusals, config doc.Object) {
	const field = "softwareConfig.imageVersion"
	version := config.Text(field)
	r.If(retiredComposer.MatchString(version), field, "Unsupported image version for new environment: %s has been retired.", version)

	for _, setting := range config.Present(composerOneSettings...) {
		r.If(!strings.HasPrefix(version, "composer-1"), setting, "is not supported for Cloud Composer environments in versions 2.0.0 and newer.")
	}
}

func checkComposerNetwork(c *resource.Call, r *platform.Refusals, name platform.Name, nodes doc.Object) {
	vpc, subnetwork := nodes.Text("network"), nodes.Text("subnetwork")
	r.Add(requireNetwork(c, name, vpc))
	compute.CheckTags(r, "nodeConfig.tags", nodes.Texts("tags"))

	region := platform.Name("/" + subnetwork).In("regions")
	r.If(vpc != "" && subnetwork == "" && compute.IsCustom(c, network(c, name, vpc)), "nodeConfig.subnetwork", "must be given for a network in custom subnet mode.")
	r.If(vpc == "" && subnetwork != "", "nodeConfig.network", "must be given along with a subnetwork.")
	r.IfMisplaced(region != "" && region != name.In("locations"), "nodeConfig.subnetwork", "must be in the environment's region.")

	checkSecondaryRanges(r, requireSubnetwork(c, r, "nodeConfig.subnetwork", name, subnetwork), nodes, podRange, serviceRange)
}

// checkWorkloads refuses a component with less than 1 GB of memory for each CPU, or more than its version allows
// (cloud.google.com/composer/docs/composer-3/scale-environments, and cal-itp/data-infra's pull 4228 for Composer 2).
func checkWorkloads(r *platform.Refusals, workloads doc.Object, version string) {
	mostPerCPU := 8.0
	if strings.HasPrefix(version, "composer-2") {
		mostPerCPU = 6.5
	}

	least, most := workloads.Int("worker.minCount"), workloads.Int("worker.maxCount")
	r.If(most > 0 && least > most, "worker.minCount", "must not be greater than the maximum.")

	for _, component := range []string{"scheduler", "webServer", "worker", "triggerer", "dagProcessor"} {
		cpus, memory := resource.Number(workloads, component+".cpu"), resource.Number(workloads, component+".memoryGb")
		r.If(cpus > 0 && memory > 0 && (memory < cpus || memory > mostPerCPU*cpus), component+".memoryGb", "must be 1 to %g GB for each CPU.", mostPerCPU)
	}
}

// checkComposerWindow refuses a maintenance window of less than 12 hours a week, or in spans of less than four.
func checkComposerWindow(r *platform.Refusals, window doc.Object) {
	start, badStart := time.Parse(time.RFC3339, window.Text("startTime"))
	end, badEnd := time.Parse(time.RFC3339, window.Text("endTime"))
	if badStart != nil || badEnd != nil {
		return
	}

	days, hours := 7, end.Sub(start).Hours()
	if rule := weeklyRule.FindStringSubmatch(window.Text("recurrence")); rule != nil {
		days = strings.Count(rule[1], ",") + 1
	}
	r.If(hours < 4 || float64(days)*hours < 12, "maintenanceWindow", "must cover at least 12 hours a week, in spans of at least 4 hours.")
}
