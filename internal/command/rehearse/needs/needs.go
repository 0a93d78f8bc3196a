// Package needs finds the resources that need something which is missing, or which they do not wait for. It reads the emulator's journal
// and the engine's state. The emulator lets each request pass as if it had what it needs, so the findings do not depend on the order in
// which the engine happened to work.
package needs

import (
	"path"
	"slices"
	"strings"

	"steady.local/steady/emulator/journal"
	"steady.local/steady/internal/command/rehearse/report"
	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/engine/addrs"
)

// Resource is an instance in state.
type Resource struct {
	Address, Type string
	Block         addrs.Block
	Data          bool
	Values        value.Value
	// After has every block that the resource waits for, directly or not.
	After []addrs.Block
	// RefersTo has the blocks that a data source of the root module refers to. State does not say what a data source waits for.
	RefersTo []addrs.Block
	// Created says that this apply created the resource, and that a real apply would too. It is false for an imported one.
	Created bool
	// Updated says that this apply changed it in place.
	Updated bool
	// Refused says that Google refused to make it, so that it is not in state.
	Refused bool
	// IsOrderUnknown says that After may lack some blocks. Only state has them all, so that is so for some refused resources.
	IsOrderUnknown bool
	// Imported says that an import block names the resource, so that on Google it exists already.
	Imported bool
	// Opaque says that a real apply would do more than the rehearsal saw: the resource has a provisioner, or is the stub of something that
	// can grant a role or add content.
	Opaque bool
}

// Apply is a plan and its apply, after whatever was applied first.
type Apply struct {
	Entries []journal.Entry
	// Planned and Applied are the lengths that the journal had when the plan and the apply started.
	Planned, Applied int
	Resources        []Resource
	// Unfinished says that the apply failed, and that something which is missing may just not have been created yet.
	Unfinished bool
	// HasStubbedGrants says that the configuration has grants that did not run.
	HasStubbedGrants bool
	// IsMadeUp reports whether a project or a place may be one that the rehearsal made up. It is nil if none is.
	IsMadeUp func(string) bool
}

// Verdict is what Judge finds. Its findings do not have a file and a line yet.
type Verdict struct {
	Findings, Notes      []report.Finding
	Assumed, AssumedAPIs []string
	// Fidelity says how each resource was served, by address, where that is known.
	Fidelity map[string]journal.Fidelity
}

type judge struct {
	Apply
	owners
	blocks map[addrs.Block]*Resource
	// grantsMade has all that the journal's writes granted, each with the number of the last write that did.
	grantsMade map[journal.Thing]int
	// objectsMade has the names of the objects that the journal's writes made, by their last segment.
	objectsMade map[string][]string
	// inUse holds the APIs that serve objects made outside the configuration. Those APIs must be enabled already.
	inUse map[string]bool
	races []race
	// lacks maps each resource's need for content to the new, empty secrets or buckets in which it looked for that content.
	lacks map[lack][]string
	// reported holds the needs that already have a finding.
	reported map[journal.Thing]bool
	Verdict
}

// Judge finds the needs that nothing meets, and those that are met in time only if the engine happens to pick the right order.
func Judge(apply Apply) Verdict {
	j := &judge{
		Apply: apply, owners: newOwners(apply.Resources), blocks: map[addrs.Block]*Resource{}, grantsMade: map[journal.Thing]int{},
		objectsMade: map[string][]string{},
		lacks:       map[lack][]string{}, inUse: map[string]bool{}, reported: map[journal.Thing]bool{}, Verdict: Verdict{Fidelity: map[string]journal.Fidelity{}},
	}

	for i, r := range apply.Resources {
		j.blocks[r.Block] = &apply.Resources[i]
	}

	for _, entry := range apply.Entries {
		j.learn(entry)
	}

	for _, entry := range apply.Entries {
		for _, need := range entry.Needs {
			for _, r := range j.consumers(entry, need) {
				j.judgeNeed(entry, need, r)
			}
		}
	}

	for _, entry := range apply.Entries {
		j.judgeProject(entry)
	}

	for i := range j.Resources {
		j.judgeAgents(&j.Resources[i])
	}

	j.reportRaces()
	j.noteLacks()
	for _, thing := range journal.Assumptions(apply.Entries[apply.Planned:]) {
		if thing.Kind == journal.API && !j.reported[thing] {
			j.AssumedAPIs = append(j.AssumedAPIs, thing.Name[strings.LastIndexByte(thing.Name, '/')+1:])
		} else if !j.reported[thing] {
			j.Assumed = append(j.Assumed, describe(thing))
		}
	}
	return j.Verdict
}

// learn notes what a request made, how faithfully it was served, and which APIs it shows to be enabled already.
func (j *judge) learn(entry journal.Entry) {
	served := j.of(entry.Object, false)
	for _, made := range entry.Made {
		switch made.Kind {
		case journal.Grant:
			j.grantsMade[made] = entry.Number
			served = append(served, j.ofGrant(made)...)
		case journal.API:
			served = append(served, j.of(made.Name, false)...)
		case journal.Object:
			j.objectsMade[path.Base(made.Name)] = append(j.objectsMade[path.Base(made.Name)], made.Name)
		}
	}

	for _, r := range served {
		if entry.Write && j.Fidelity[r.Address] != journal.Modelled {
			j.Fidelity[r.Address] = entry.Fidelity
		}
	}

	for _, need := range entry.Needs {
		if need.Assumed && need.Kind != journal.API && need.Kind != journal.Grant && len(need.MetLaterBy) == 0 {
			j.inUse[apiOf(need.Name)] = true
		}
	}

	for _, r := range served {
		if r.Imported {
			j.inUse[apiOf(entry.Object)] = true
		}
	}
}

// apiOf returns the name of the API that serves an object, in the object's project.
func apiOf(name string) string {
	service, project, _ := parts(name)
	return "serviceusage.googleapis.com/projects/" + project + "/services/" + service + ".googleapis.com"
}

// consumers returns the resources on whose behalf a request had a need. There may be several, since hashicorp/google merges grants into
// one write of a policy.
func (j *judge) consumers(entry journal.Entry, need journal.Need) (found []*Resource) {
	// In an apply, resources read their own objects too. Only a read of what nothing makes is sure to be a data source's.
	isRead := !entry.Write && entry.Number > j.Planned && need.AddressedBy != ""
	isNeverMade := need.Assumed && len(need.MetLaterBy) == 0

	switch {
	case isRead && (entry.Number <= j.Applied || isNeverMade):
		return j.of(need.Name, true)
	case entry.Refusal != nil && entry.Action == "create":
		return slices.DeleteFunc(j.of(entry.Object, false), func(r *Resource) bool { return !r.Refused })
	case !entry.Write || entry.Refusal != nil || entry.Action == "delete":
		return nil
	case entry.Fidelity == journal.Generic && entry.Action == "update":
		// Some resources are stored inside another resource's object, as a NAT is inside its router. An update of the router may then have been
		// made for the NAT, so a resource that may have such parts is left out.
		return slices.DeleteFunc(j.of(entry.Object, false), func(r *Resource) bool { return !r.Updated || j.hasParts(r) })
	case entry.Fidelity == journal.Generic && isSetter(entry):
		// hashicorp/google sets some links, such as a backend service's security policy, with a request of their own, also after a create.
		return slices.DeleteFunc(j.of(entry.Object, false), func(r *Resource) bool { return (!r.Created && !r.Updated) || j.hasParts(r) })
	case entry.Fidelity == journal.Generic && entry.Action != "create" && entry.Action != "setIamPolicy":
		return nil // Nothing says which resource called any other method.
	case entry.Action != "setIamPolicy":
		return j.of(entry.Object, false)
	}

	for _, grant := range entry.Made {
		isAbout := need.Kind == journal.API || need.Name == grant.Name || strings.HasSuffix(need.Name, "/"+grant.Role) ||
			strings.HasSuffix(need.Name, "/serviceAccounts/"+strings.TrimPrefix(grant.Member, "serviceAccount:")) || isPoolOf(grant.Member, need)
		if grant.Kind == journal.Grant && isAbout {
			found = append(found, j.ofGrant(grant)...)
		}
	}
	return found
}

// isSetter reports whether a request sets one field of its object, as setSecurityPolicy and setUrlMap do.
func isSetter(entry journal.Entry) bool {
	return strings.HasPrefix(entry.Action, "set") && entry.Action != "setIamPolicy"
}

// isPoolOf reports whether a need is for the identity pool that a member is in.
func isPoolOf(member string, need journal.Need) bool {
	pool := path.Base(need.Name)
	isNamed := strings.Contains(member, "/workloadIdentityPools/"+pool+"/") || strings.HasPrefix(member, "serviceAccount:"+pool+"[")
	return isNamed && path.Base(path.Dir(need.Name)) == "workloadIdentityPools"
}

// hasParts reports whether the configuration has a type whose name extends this resource's, as google_compute_router_nat extends
// google_compute_router.
func (j *judge) hasParts(r *Resource) bool {
	return slices.ContainsFunc(j.Resources, func(other Resource) bool { return strings.HasPrefix(other.Type, r.Type+"_") && !other.isGrant() })
}

// mayComeOnWith lists, for an API, the others that may enable it as a side effect of being enabled. It is a cautious guess, since Google
// does not publish which do.
var mayComeOnWith = map[string][]string{
	"compute":          {"container", "composer", "dataflow", "dataproc"},
	"pubsub":           {"run", "cloudfunctions", "cloudbuild", "container", "eventarc"},
	"artifactregistry": {"run", "cloudfunctions", "cloudbuild", "container"},
}

// mayBeOn reports whether an API may be enabled already when a resource's turn comes, whatever else enables it.
func (j *judge) mayBeOn(api string, r *Resource) bool {
	services, host := path.Split(api)
	return j.inUse[api] || slices.ContainsFunc(mayComeOnWith[strings.TrimSuffix(host, ".googleapis.com")], func(other string) bool {
		return slices.ContainsFunc(j.of(services+other+".googleapis.com", false), func(maker *Resource) bool { return slices.Contains(r.After, maker.Block) })
	})
}

// judgeNeed reports one need of a resource as missing, notes it as a race, or finds nothing wrong with it.
func (j *judge) judgeNeed(entry journal.Entry, need journal.Need, r *Resource) {
	wasAlwaysThere := need.Met && len(need.MetBy) == 0
	if r.Imported || wasAlwaysThere || (need.Kind == journal.API && j.mayBeOn(need.Name, r)) {
		return
	}

	sources := slices.Concat(need.MetBy, need.MetLaterBy)
	if isFromEarlierApply := entry.Number <= j.Planned; isFromEarlierApply {
		if j.isRevoked(need, sources) && !r.Created && !j.isOutdated(entry, need, r) {
			j.reportMissing(need, r)
		}
		return
	}
	if j.isRevoked(need, sources) || (len(sources) == 0 && j.isMissing(need, r)) {
		j.reportMissing(need, r)
		return
	}

	if meant := j.namesake(entry, need, r); meant != "" && len(sources) == 0 && !j.waitsForOpaque(r) {
		j.reportNamesake(need, meant, r)
		return
	}
	if j.isInEmptyRepository(need, r) {
		j.noteEmptyRepository(need, r)
		return
	}
	if makers := j.unawaitedMakers(need, sources, r); len(makers) > 0 && !r.IsOrderUnknown {
		j.races = append(j.races, race{r, makers, need})
	}
}

// unawaitedMakers returns the resources that make what r needs, if r waits for none of them. It returns nil if r is sure to come after
// one.
func (j *judge) unawaitedMakers(need journal.Need, sources []journal.Source, r *Resource) []*Resource {
	var makers []*Resource
	for _, source := range sources {
		owners, isEarlier := j.makers(source), source.Entry <= j.Planned
		// If no resource is known to have made the thing that met the need, there is no telling whether it comes in time, so nothing is
		// reported. The exception is a grant from an earlier apply: it has no resource because the change removed that resource.
		isRemovedGrant := isEarlier && need.Kind == journal.Grant
		if len(owners) == 0 && !isRemovedGrant {
			return nil
		}

		for _, maker := range owners {
			existsAlready := maker.Imported || (isEarlier && !maker.Created)
			if maker == r || existsAlready || r.waitsFor(maker) {
				return nil
			}
		}
		makers = append(makers, owners...)
	}
	return makers
}

// makers returns the resources whose write met a need.
func (j *judge) makers(source journal.Source) []*Resource {
	switch thing := source.Thing; thing.Kind {
	case journal.Grant:
		return j.ofGrant(thing)
	case journal.API:
		return j.of(thing.Name, false)
	}
	return j.of(j.Entries[source.Entry-1].Object, false)
}

// describe names a thing for people.
func describe(thing journal.Thing) string {
	_, relative, _ := strings.Cut(thing.Name, "/")
	last := relative[strings.LastIndexByte(relative, '/')+1:]
	switch thing.Kind {
	case journal.API:
		return "the API " + last
	case journal.Account:
		return "the service account " + last
	case journal.Grant:
		return thing.Role + " for " + strings.TrimPrefix(thing.Member, "serviceAccount:") + " on " + relative
	}
	return relative
}
