package generic

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
	"steady.local/steady/emulator/internal/services/compute"
)

// This file has what strict mode refuses in a node pool of Kubernetes Engine. The rules are from its discovery document, from
// cloud.google.com/kubernetes-engine/docs/concepts/node-images, sandbox-pods and how-to/node-pools, and from users' reports.

func nodePoolRules(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	body, old, cluster := o.Body, previous(c, o), configured(c, o.Name.Parent())
	checkAutoscaling(r, body)
	checkNodes(r, body.Object("config"))
	checkNodeLabels(r, body.Object("config"))
	checkKubelet(r, body.Object("config.kubeletConfig"))
	checkNodeZones(r, o.Name, body)
	if body["version"] != old["version"] {
		checkKubernetesVersion(r, "version", body.Text("version"))
	}

	if old == nil {
		checkNewPool(c, r, o)
	}
	if cluster != nil {
		checkPoolInCluster(r, old, body, cluster.Body)
	}
	if old == nil && cluster != nil {
		r.If(isAutopilot(cluster.Body) && c.Sent.Has("nodePool"), "", "Autopilot node pools cannot be accessed or modified.")
		checkPodAddresses(c, r, o, cluster)
	}
}

func checkNewPool(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	config, account := o.Body.Object("config"), o.Body.Text("config.serviceAccount")
	r.If(!clusterName.MatchString(o.Name.ID()), "name", clusterNameRule)
	r.If(config.Bool("spot") && config.Bool("preemptible"), "config.spot", "A node cannot be both spot and preemptible.")
	r.If(config.Int("diskSizeGb") > 0 && config.Int("diskSizeGb") < 12, "config.diskSizeGb", "must be at least 12, which is the size of the nodes' image.")
	r.If(!c.RequireAccount(account), "config.serviceAccount", "Service account %q does not exist.", account)
	r.Add(c.RequireKey(config.Text("bootDiskKmsKey"), c.Project.Agent("compute"), ""))

	for _, key := range config.Object("metadata").Keys() {
		r.If(slices.Contains(reservedMetadata, key), "config.metadata", "The key %s is reserved by Kubernetes Engine.", key)
	}

	series, _, _ := strings.Cut(config.Text("machineType"), "-")
	isCompact := o.Body.Text("placementPolicy.type") == "COMPACT"
	r.If(isCompact && (series == "e2" || series == "n1"), "config.machineType", "The series %s does not support compact placement.", series)
}

const metadataMode = "config.workloadMetadataConfig.mode"

// checkPoolInCluster refuses a setting that a write gives to a pool, if the pool's cluster forbids it.
func checkPoolInCluster(r *platform.Refusals, old, pool, cluster doc.Object) {
	const upgrades = "management.autoUpgrade"
	isServedNow := pool.Text(metadataMode) == "GKE_METADATA" && old.Text(metadataMode) != "GKE_METADATA"
	r.If(isServedNow && !hasWorkloadIdentity(cluster), metadataMode, "GKE_METADATA needs Workload Identity to be enabled on the cluster.")

	isHeldNow := !pool.Bool(upgrades) && (old == nil || old.Bool(upgrades))
	r.If(isHeldNow && isInChannel(cluster), upgrades, "Auto_upgrade cannot be false when the cluster is in a release channel.")

	// A confidential cluster's default pool counts too (terraform-provider-google's issue 13871).
	machine := compute.Machine{Type: pool.Text("config.machineType")}
	isConfidential := cluster.Bool("confidentialNodes.enabled") || pool.Bool("config.confidentialNodes.enabled")
	r.If(isConfidential && !isAutopilot(cluster) && !machine.TakesConfidentialVMs(), "config.machineType", "Confidential nodes are not supported on the machine type %s.", machine.Type)
}

var reservedMetadata = strings.Fields(`cluster-location cluster-name cluster-uid configure-sh containerd-configure-sh enable-os-login gci-ensure-gke-docker
gci-update-strategy instance-template kube-env startup-script user-data windows-startup-script-ps1`)

func checkNodes(r *platform.Refusals, config doc.Object) {
	// The source is terraform-google-kubernetes-engine's pull request 902.
	hasVolumes, hasScratch := config.Int("localSsdCount") > 0, config.Int("ephemeralStorageLocalSsdConfig.localSsdCount") > 0
	r.If(hasVolumes && hasScratch, "config.localSsdCount", "Cannot use local SSDs as volumes when using ephemeral storage backed by local SSDs.")

	machine := compute.Machine{
		Type: config.Text("machineType"), DiskTypes: []string{config.Text("diskType")},
		GPUTypes: config.Each("accelerators", "acceleratorType"), HasLocalDisk: hasVolumes || hasScratch,
	}
	machine.Check(r)
	compute.CheckTags(r, "config.tags", config.Texts("tags"))
	for _, count := range config.Each("accelerators", "acceleratorCount") {
		checkAmong(r, "config.guestAccelerator.count", count, "0", "1", "2", "4", "8", "16")
	}

	image := strings.ToUpper(config.Text("imageType"))
	r.If(slices.Contains([]string{"COS", "UBUNTU", "WINDOWS_LTSC"}, image), "config.imageType", "Node images based on Docker are not supported. Use %s_CONTAINERD.", image)
	r.If(machine.Type == "f1-micro", "config.machineType", "Node pools of f1-micro machines are not supported due to insufficient memory.")

	isSandboxed := strings.EqualFold(cmp.Or(config.Text("sandboxConfig.type"), config.Text("sandboxConfig.sandboxType")), "gvisor")
	r.If(isSandboxed && image != "COS_CONTAINERD", "config.imageType", "GKE Sandbox needs the image COS_CONTAINERD.")
}

var (
	// reservedLabel matches the key of a node's label that users cannot set, such as node-role.kubernetes.io/worker.
	reservedLabel = regexp.MustCompile(`^(node-role\.)?(kubernetes|k8s)\.io/`)
	labelKey      = regexp.MustCompile(`^([-a-z0-9.]+/)?[a-zA-Z0-9]([-\w.]{0,61}[a-zA-Z0-9])?$`)
	labelValue    = regexp.MustCompile(`^([a-zA-Z0-9]([-\w.]{0,61}[a-zA-Z0-9])?)?$`)
)

const labelRule = "must be at most 63 letters, digits, dashes, underscores and dots, with a letter or a digit at each end."

const (
	sandboxKey  = "sandbox.gke.io/runtime"
	sandboxRule = "The key " + sandboxKey + " is managed by GKE and must not be specified. The sandbox config sets it."
)

// checkNodeLabels refuses labels and taints that Kubernetes does not take (kubernetes.io/docs/concepts/overview/working-with-objects/labels).
func checkNodeLabels(r *platform.Refusals, config doc.Object) {
	labels := config.Object("labels")
	for _, key := range labels.Keys() {
		value, _ := labels[key].(string) // A key may have dots, so it is no path.
		r.If(!labelValue.MatchString(value), "config.labels", "The value of %s "+labelRule, key)
		r.If(!labelKey.MatchString(key), "config.labels", "After any domain, the key %s "+labelRule, key)
		r.If(reservedLabel.MatchString(key), "config.labels", "The label %s is in a namespace that Kubernetes reserves.", key)
		r.If(key == sandboxKey, "config.labels", sandboxRule)
	}

	for _, taint := range config.Objects("taints") {
		r.If(!labelKey.MatchString(taint.Text("key")), "config.taint.key", "After any domain, it "+labelRule)
		r.If(!labelValue.MatchString(taint.Text("value")), "config.taint.value", labelRule)
		r.If(taint["key"] == sandboxKey, "config.taint.key", sandboxRule)
	}
	r.Add(platform.CheckLabels("config.resourceLabels", config.Object("resourceLabels")))
}

func checkKubelet(r *platform.Refusals, kubelet doc.Object) {
	const at, lowField, highField = "config.kubeletConfig.", "imageGcLowThresholdPercent", "imageGcHighThresholdPercent"
	processes := wideNumber(kubelet, "podPidsLimit")
	r.If(processes > 0 && (processes < 1024 || processes > 4194304), at+"podPidsLimit", "must be between 1024 and 4194304.")

	low, high := kubelet.Int(lowField), kubelet.Int(highField)
	r.If(high > 0 && low >= high, at+lowField, "must be smaller than the high threshold.")
}

func checkAutoscaling(r *platform.Refusals, pool doc.Object) {
	for _, bounds := range [][2]string{{"autoscaling.minNodeCount", "autoscaling.maxNodeCount"}, {"autoscaling.totalMinNodeCount", "autoscaling.totalMaxNodeCount"}} {
		r.If(pool.Int(bounds[1]) > 0 && pool.Int(bounds[0]) > pool.Int(bounds[1]), bounds[0], "must not be greater than the maximum.")
	}

	isPerZone, isInTotal := pool.Int("autoscaling.maxNodeCount") > 0, pool.Int("autoscaling.totalMaxNodeCount") > 0
	r.If(isPerZone && isInTotal, "autoscaling.totalMaxNodeCount", "The limits for each zone and those in total exclude each other.")
}
