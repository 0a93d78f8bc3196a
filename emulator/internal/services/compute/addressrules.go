package compute

import (
	"cmp"
	"net/netip"
	"slices"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/resource"
)

// This file has what strict mode refuses in a reserved address or range. The rules are from the discovery document, from
// cloud.google.com/vpc/docs/configure-private-services-access and configure-private-service-connect-apis, and from users' reports.

// checkOwnNumber refuses an external IP number that is reserved in another project (terraform-provider-google's issue 1977).
func checkOwnNumber(c *resource.Call, r *platform.Refusals, from platform.Name, field, number string) {
	holder := platform.Name(c.Noted(holderOf(number)).Text("name"))
	isForeign := made(c, holder) != nil && projectOf(holder) != projectOf(from) && reservedAs(c, from, number) == nil
	r.If(isForeign, field, "The specified IP address is not allocated to the project: it is reserved in %s.", holder.In("projects"))
}

func addressRules(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	body, isInternal := o.Body, o.Body["addressType"] == "INTERNAL"
	subnetwork := referenced(c, o.Name, body.Text("subnetwork"))

	r.If(!isInternal && subnetwork != "" && body["ipVersion"] != "IPV6", "subnetwork", "An external address cannot have a subnetwork. Set the address type to INTERNAL.")

	// The sources are m-lab/terraform-support's pull 46, and terraform-provider-google's issue 19268.
	isRegionalV6 := body["ipVersion"] == "IPV6" && o.Name.In("regions") != ""
	r.If(isRegionalV6 && len(body.Present("subnetwork", "ipCollection")) == 0, "subnetwork", "A regional IPv6 address comes from a subnetwork, so it must name one.")
	r.If(isRegionalV6 && !isInternal && !body.Has("ipv6EndpointType"), "ipv6EndpointType", "must be VM or NETLB for an external IPv6 address.")

	if body["purpose"] == "VPC_PEERING" {
		r.If(!isInternal, "addressType", "An address for VPC_PEERING must be INTERNAL.")
		r.If(!body.Has("prefixLength") || !body.Has("network"), "prefixLength", "An address for VPC_PEERING needs a prefix length and a network.")
	}
	checkScope(r, "subnetwork", o.Name, subnetwork)
	checkPurpose(c, r, o)
	r.If(isReservedForGoogle(made(c, subnetwork)), "subnetwork", "An address cannot be in a subnetwork with the purpose %s.", made(c, subnetwork).Text("purpose"))

	// A global internal address must name its network (terraform-google-address's issue 34).
	isGlobal := o.Name.In("regions") == ""
	r.If(isGlobal && isInternal && body.Text("network") == "", "network", "The field must be specified for reserving internal IP Addresses.")

	wanted, err := netip.ParseAddr(c.Sent.Text("address"))
	r.If(err != nil && c.Sent.Text("address") != "", "address", "must be an IP address, with no mask.")
	if blocks := rangesOf(made(c, subnetwork)); wanted.Is4() && len(blocks) > 0 {
		isInside := slices.ContainsFunc(blocks, func(block netip.Prefix) bool { return block.Contains(wanted) })
		r.If(!isInside, "address", "Requested internal IP address is outside the subnetwork's CIDR range, %s.", blocks[0])
		checkUsable(r, "address", blocks[0], wanted)
	}

	if isInternal && wanted.IsValid() {
		checkPlace(c, r, o, wanted)
	}
}

// checkPlace refuses an internal address or range that asks for a place which is taken.
func checkPlace(c *resource.Call, r *platform.Refusals, o *platform.Object, wanted netip.Addr) {
	if o.Body.Has("subnetwork") {
		for _, other := range siblings(c, o) {
			isSame := other.Body["subnetwork"] == o.Body["subnetwork"] && other.Body["address"] == o.Body["address"]
			r.If(isSame, "address", "IP '%s' is already being used by '%s'.", wanted, other.Name.Relative())
		}
	}
	if o.Name.In("regions") != "" {
		return
	}

	network := referenced(c, o.Name, o.Body.Text("network"))
	block := netip.PrefixFrom(wanted, cmp.Or(o.Body.Int("prefixLength"), wanted.BitLen()))
	r.If(block.IsValid() && block != block.Masked(), "address", "must be the first address of its range, %s.", block.Masked())
	if other := Overlapping(c.World, network, block, ""); other != nil {
		r.Add(platform.Invalid.At("address", "The range %s overlaps with the subnetwork '%s'.", block, other.Name.ID()))
	}
	if other := allocatedAround(c, network, block, o.Name); other != nil {
		r.Add(platform.Invalid.At("address", "The range %s overlaps with the reserved range '%s'.", block, other.Name.ID()))
	}
}

// checkPurpose refuses an address whose purpose does not fit its type, its scope or its other settings.
func checkPurpose(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	body, purpose := o.Body, o.Body.Text("purpose")
	isGlobal, isInternal := o.Name.In("regions") == "", body["addressType"] == "INTERNAL"
	isForGoogleAPIs := purpose == "PRIVATE_SERVICE_CONNECT"

	r.If(!isGlobal && (isForGoogleAPIs || purpose == "VPC_PEERING"), "purpose", "%s is only for a global address.", purpose)
	r.If(!isInternal && (isForGoogleAPIs || purpose == "SHARED_LOADBALANCER_VIP"), "addressType", "An address for %s must be INTERNAL.", purpose)
	r.If(isForGoogleAPIs && c.Stored(o.Name) == nil && c.Sent.Text("address") == "", "address", "must be specified for the purpose %s.", purpose)
	r.If((isGlobal || isInternal) && body["networkTier"] == "STANDARD", "networkTier", "STANDARD is only for a regional external address.")
	r.If(body.Has("network") && body.Has("subnetwork"), "network", "The field cannot be specified with subnetwork address.")
	r.If(body.Has("network") && !isInternal, "network", "An external address cannot have a network. Set the address type to INTERNAL.")
}

// allocatedAround returns a range for private services in a network that overlaps a block, or nil. It leaves out a range whose place the
// emulator has picked, since Google would have picked a free one.
func allocatedAround(c *resource.Call, network platform.Name, block netip.Prefix, except platform.Name) *platform.Object {
	for _, other := range inProject(c.World, network, "addresses") {
		isAllocated := other.Body["purpose"] == "VPC_PEERING" && other.Body["network"] == link(network) && other.Name != except
		first, _ := netip.ParseAddr(other.Body.Text("address")) // One that is not valid overlaps nothing.
		if isAllocated && other.Body["address"] != pickAddress(other) && netip.PrefixFrom(first, other.Body.Int("prefixLength")).Overlaps(block) {
			return other
		}
	}
	return nil
}
