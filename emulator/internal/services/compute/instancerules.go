package compute

import (
	"cmp"
	"net/netip"
	"path"
	"slices"
	"strings"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
)

// This file has what strict mode refuses in a new virtual machine, and in a template for one. The rules are from the discovery document,
// from cloud.google.com/compute/docs/instances/setting-vm-host-options, and from users' reports.

func checkInstance(c *resource.Call, o *platform.Object) error {
	r := new(platform.Refusals)
	checkProperties(c, r, o.Name, c.Sent)
	checkHardware(c, r, o.Name, c.Sent)

	hostname := c.Sent.Text("hostname")
	r.If(hostname != "" && !domainPattern.MatchString(hostname), "hostname", "must be a fully qualified name of lowercase labels, such as host.example.com.")
	for _, email := range c.Sent.Each("serviceAccounts", "email") {
		r.If(strings.Contains(email, "/") || !c.RequireAccount(email), "serviceAccount.email", "The service account '%s' was not found. Give its email address.", email)
	}

	for _, account := range c.Sent.Objects("serviceAccounts") {
		// hashicorp/google expands the aliases that it knows, and passes on any other (terraform-provider-google's issue 11723).
		for _, scope := range account.Texts("scopes") {
			isScope := strings.HasPrefix(scope, "http") || slices.Contains([]string{"openid", "email", "profile"}, scope)
			r.If(!isScope, "serviceAccount.scopes", "'%s' is not a scope. Give a URL or a known alias, such as cloud-platform.", scope)
		}
	}

	for _, card := range c.Sent.Objects("networkInterfaces") {
		checkInternalAddress(c, r, o.Name, card)
		for _, access := range card.Objects("accessConfigs") {
			checkExternalAddress(c, r, o.Name, access)
		}
	}
	for _, attached := range c.Sent.Objects("disks") {
		checkAttached(c, r, o.Name, attached)
		r.Add(requireDiskKey(c, attached))
	}
	return r.First()
}

// instanceRules has the checks that hold after a change too. Those of a new instance are in checkInstance.
func instanceRules(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	checkAttachedPolicies(c, r, o, "snapshotSchedulePolicy")
	r.If(platform.HasRepeats(o.Body.Each("disks", "deviceName")), "deviceName", "Two disks of an instance cannot have the same device name.")
	r.If(len(o.Body.Texts("tags.items")) > 64, "tags", "An instance can have at most 64 network tags.")
}

func templateRules(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	checkProperties(c, r, o.Name, c.Sent.Object("properties"))
	r.Add(platform.CheckLabels("labels", c.Sent.Object("properties.labels")))
	for _, disk := range c.Sent.Objects("properties.disks") {
		r.If(strings.Contains(disk.Text("initializeParams.diskType"), "/"), "disk.diskType", "must be a name such as pd-ssd in a template, and not a URL.")
	}
}

// checkProperties refuses what is wrong in both an instance and a template.
func checkProperties(c *resource.Call, r *platform.Refusals, name platform.Name, properties doc.Object) {
	checkScheduling(r, properties)
	for _, item := range properties.Objects("metadata.items") {
		r.If(len(item.Text("value")) > 256<<10, "metadata", "The value of '%s' is too large: the limit is 262144 bytes.", item.Text("key"))
	}

	for _, disk := range properties.Objects("disks") {
		checkImage(c, r, name, disk.Text("initializeParams.sourceImage"), disk.Text("initializeParams.diskSizeGb"))
		r.Add(platform.CheckLabels("disk.labels", disk.Object("initializeParams.labels")))
	}

	var subnetworks []string
	for _, card := range properties.Objects("networkInterfaces") {
		checkInterface(c, r, name, card)
		if subnetwork := referenced(c, name, card.Text("subnetwork")); subnetwork != "" && card.Int("vlan") == 0 {
			subnetworks = append(subnetworks, string(subnetwork))
		}
	}
	r.If(platform.HasRepeats(subnetworks), "networkInterfaces.subnetwork", "Subnetworks must be distinct for NICs attached to a VM.")
}

func machineOf(properties doc.Object) Machine {
	machine := Machine{Type: platform.Name(properties.Text("machineType")).ID()}
	for _, disk := range properties.Objects("disks") {
		machine.DiskTypes = append(machine.DiskTypes, platform.Name(disk.Text("initializeParams.diskType")).ID())
		machine.HasLocalDisk = machine.HasLocalDisk || disk["type"] == "SCRATCH"
	}
	for _, gpu := range properties.Objects("guestAccelerators") {
		if gpu.Int("acceleratorCount") > 0 {
			machine.GPUTypes = append(machine.GPUTypes, platform.Name(gpu.Text("acceleratorType")).ID())
		}
	}
	return machine
}

func isPreemptible(scheduling doc.Object) bool {
	return scheduling.Bool("preemptible") || scheduling["provisioningModel"] == "SPOT"
}

const maintenanceField = "scheduling.onHostMaintenance"

func checkScheduling(r *platform.Refusals, properties doc.Object) {
	scheduling := properties.Object("scheduling")
	if !isPreemptible(scheduling) {
		hasGPU := len(machineOf(properties).GPUTypes) > 0
		r.If(hasGPU && scheduling["onHostMaintenance"] != "TERMINATE", maintenanceField, "Instances with guest accelerators do not support live migration: set it to TERMINATE.")

		// The source is cluster-toolkit's pull request 4435.
		isStandard := cmp.Or(scheduling.Text("provisioningModel"), "STANDARD") == "STANDARD"
		isEndless := isStandard && len(scheduling.Present("maxRunDuration", "terminationTime")) == 0
		r.If(isEndless && scheduling.Text("instanceTerminationAction") != "", "scheduling.instanceTerminationAction", "needs the provisioning model SPOT, or a limit on the time that the instance runs.")
		return
	}

	r.If(scheduling.Bool("automaticRestart"), "scheduling.automaticRestart", "Scheduling must have preemptible be false when AutomaticRestart is true.")
	r.If(scheduling["onHostMaintenance"] == "MIGRATE", maintenanceField, "A preemptible instance must have TERMINATE.")
	r.If(scheduling["preemptible"] == false, "scheduling.preemptible", "preemptible=false and provisioning_model=SPOT is contradicting.")
	r.If(scheduling["provisioningModel"] == "STANDARD", "scheduling.provisioningModel", "For preemptible, the only allowed provisioning model is SPOT.")
}

// checkHardware refuses a machine type that does not exist, or that does not fit the rest of a machine. Google takes a template with such
// a type, as hashicorp/google's tests show, so a template is checked only when a managed group uses it.
func checkHardware(c *resource.Call, r *platform.Refusals, name platform.Name, properties doc.Object) {
	machine := machineOf(properties)
	machine.Check(r)

	isConfidential := len(properties.Present("confidentialInstanceConfig.enableConfidentialCompute", "confidentialInstanceConfig.confidentialInstanceType")) > 0
	r.If(isConfidential && !machine.TakesConfidentialVMs(), "confidentialInstanceConfig", "is not supported for the machine type %s.", machine.Type)
	for _, disk := range properties.Objects("disks") {
		checkPerformance(r, path.Base(disk.Text("initializeParams.diskType")), disk.Object("initializeParams"))
		if disk.Bool("boot") {
			checkArchitecture(r, machine.Type, referenced(c, name, disk.Text("initializeParams.sourceImage")))
		}
	}

	machine.checkBandwidth(r, properties.Text("networkPerformanceConfig.totalEgressBandwidthTier"))
	machine.checkPlatform(r, properties.Text("minCpuPlatform"))
	machine.checkLocalDisks(r, len(slices.DeleteFunc(properties.Each("disks", "type"), func(kind string) bool { return kind != "SCRATCH" })))
	r.If(machine.Type == "n1-standard-1" && properties.Int("advancedMachineFeatures.threadsPerCore") > 0, "advancedMachineFeatures.threadsPerCore", "is not supported for a machine with one CPU.")
	r.If(hasOwnGPUs(machine.Type) && properties.Text(maintenanceField) == "MIGRATE", maintenanceField, "The machine type %s has GPUs, and needs TERMINATE.", machine.Type)

	// The rule for E2 is from terraform-infra-common's pull request 935.
	if scheduling := properties.Object("scheduling"); !isPreemptible(scheduling) {
		isLimited := len(scheduling.Present("maxRunDuration", "terminationTime")) > 0
		onMaintenance := scheduling.Text("onHostMaintenance")
		r.If(machine.series() == "e2" && onMaintenance == "TERMINATE" && !isLimited, maintenanceField, "e2 instances do not support TERMINATE unless they are preemptible.")
	}
}

// checkInterface refuses a network interface whose network, subnetwork and secondary ranges do not belong together.
func checkInterface(c *resource.Call, r *platform.Refusals, from platform.Name, card doc.Object) {
	subnetwork, network := referenced(c, from, card.Text("subnetwork")), referenced(c, from, card.Text("network"))
	r.If(IsCustom(c, network) && card.Text("subnetwork") == "", "networkInterfaces.subnetwork", "Subnetwork should be specified for custom subnetmode network.")

	known := made(c, subnetwork)
	if known == nil {
		return
	}
	checkSubnetworkOf(c, r, from, card)
	r.If(isReservedForGoogle(known), "networkInterfaces.subnetwork", "A machine cannot be in a subnetwork with the purpose %s.", known.Text("purpose"))
	for _, name := range card.Each("aliasIpRanges", "subnetworkRangeName") {
		r.If(!slices.Contains(known.Each("secondaryIpRanges", "rangeName"), name), "aliasIpRange.subnetworkRangeName", "The subnetwork has no secondary range '%s'.", name)
	}
}

// checkInternalAddress refuses an internal IP address that a new instance asks for, if it is outside the subnetwork or is taken.
func checkInternalAddress(c *resource.Call, r *platform.Refusals, instance platform.Name, card doc.Object) {
	const field = "networkInterfaces.networkIP"
	subnetwork := referenced(c, instance, card.Text("subnetwork"))
	wanted, _ := netip.ParseAddr(card.Text("networkIP")) // A link to an address is not valid, and is not checked.

	// A reserved address is not checked against the subnetwork's range, since the emulator does not pick its addresses from that range.
	blocks := rangesOf(made(c, subnetwork))
	if !wanted.Is4() || len(blocks) == 0 || reservedAs(c, instance, wanted.String()) != nil {
		return
	}
	r.If(!blocks[0].Contains(wanted), field, "Requested internal IP is outside the subnetwork CIDR range, %s.", blocks[0])
	checkUsable(r, field, blocks[0], wanted)

	for _, other := range inProject(c.World, instance, "instances") {
		isTaken := slices.ContainsFunc(other.Body.Objects("networkInterfaces"), func(theirs doc.Object) bool {
			return theirs["subnetwork"] == link(subnetwork) && theirs["networkIP"] == wanted.String()
		})
		r.If(isTaken, field, "IP '%s' is already being used by '%s'.", wanted, other.Name.Relative())
	}
}

// checkExternalAddress refuses an external IP address that a new instance cannot have.
func checkExternalAddress(c *resource.Call, r *platform.Refusals, instance platform.Name, access doc.Object) {
	const field = "accessConfig.natIp"
	wanted := access.Text("natIP")
	_, err := netip.ParseAddr(wanted)
	r.If(wanted != "" && err != nil, field, "The specified external IP address '%s' was not found. Give the attribute address.", wanted)
	checkOwnNumber(c, r, instance, field, wanted)

	address := reservedAs(c, instance, wanted)
	if address == nil {
		return
	}
	r.If(address.Body["addressType"] == "INTERNAL", field, "The address '%s' is internal.", address.Name.ID())
	r.If(address.Name.In("regions") == "", field, "The address '%s' is global, and an instance needs a regional one.", address.Name.ID())
	r.IfMisplaced(address.Name.In("regions") != regionIn(instance), field, "The specified external IP address was not found in region '%s'.", regionIn(instance))

	tier := access.Text("networkTier")
	r.If(tier != "" && tier != address.Body["networkTier"], "accessConfig.networkTier", "must be that of the address, %s.", address.Body.Text("networkTier"))
	for _, user := range usedBy(c, address) {
		r.If(user != instance, field, "The specified external IP address is already being used by '%s'.", user.Relative())
	}
}

// reservedAs returns the address that was made in a resource's project and has an IP number, or nil.
func reservedAs(c *resource.Call, from platform.Name, number string) *platform.Object {
	for _, address := range inProject(c.World, from, "addresses") {
		if address.Body["address"] == number && !address.Assumed {
			return address
		}
	}
	return nil
}
