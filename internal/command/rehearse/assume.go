package rehearse

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"steady.local/steady/emulator/journal"
	"steady.local/steady/internal/command/planjson"
)

// assumer tells the emulator to treat each missing thing as existing, so that an apply gets as far as it can and all of its needs are
// recorded. There are two exceptions. One is an object that a provider reads only to check that its name is free. The other is the new
// name of a resource that a provider tries to rename by an update, which Google answers with 404.
type assumer struct {
	// unmade holds the resources whose objects do not exist yet, by the action of the requests that must not find them.
	unmade atomic.Pointer[map[string][]planjson.Resource]
}

// expect tells the assumer which plan is about to be applied.
func (a *assumer) expect(plan planjson.Plan) {
	unmade := map[string][]planjson.Resource{}
	for _, resource := range plan.Resources {
		switch action := resource.Action(); {
		case action == planjson.Create || action == planjson.Replace:
			unmade["get"] = append(unmade["get"], resource)
		case action == planjson.Update && resource.OwnID().Exists() && !resource.OwnID().Equal(resource.PriorID()):
			unmade["update"] = append(unmade["update"], resource)
		}
	}
	a.unmade.Store(&unmade)
}

// assume answers the emulator: true lets a request pass as if what it needs were there. A request does not say which resource it is for,
// so this goes by the collection in the object's name and by the resource's id.
func (a *assumer) assume(need journal.Need) bool {
	if need.AddressedBy == "" {
		return true
	}

	id, collection := path.Base(need.Name), strings.ToLower(path.Base(path.Dir(need.Name)))
	return !slices.ContainsFunc((*a.unmade.Load())[need.AddressedBy], func(r planjson.Resource) bool {
		if !isTypeOf(collection, r.ObjectType()) || isElsewhere(need.Name, r) {
			return false
		}
		own := r.OwnID()
		return own.IsUnknown() || path.Base(own.Text()) == id || strings.HasPrefix(id, own.Text()+"@")
	})
}

// placeInName finds the location, the region or the zone in an object's name.
var placeInName = regexp.MustCompile(`/(location|region|zone)s/([^/]+)/`)

// isElsewhere reports whether a resource is known to be in another place than the named object.
func isElsewhere(name string, r planjson.Resource) bool {
	place := placeInName.FindStringSubmatch(name)
	if place == nil || place[2] == "-" {
		return false
	}
	own := r.Change.After.Get(place[1]).Text()
	return own != "" && !strings.EqualFold(path.Base(own), place[2])
}

// isTypeOf reports whether a resource type ends in the singular of a collection. It compares their stems, so that it
// fits roles, addresses and policies alike.
func isTypeOf(collection, resourceType string) bool {
	stem := strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(collection, "s"), "e"), "i")
	return strings.HasSuffix(strings.TrimRight(strings.ReplaceAll(resourceType, "_", ""), "ey"), strings.TrimRight(stem, "ey"))
}
