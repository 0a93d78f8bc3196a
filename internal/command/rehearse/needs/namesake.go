package needs

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"steady.local/steady/emulator/journal"
	"steady.local/steady/internal/command/rehearse/report"
)

// Google looks a short name up in the project and the region of the resource that uses it. This file finds a resource that depends on an
// object, but whose request names an object of the same name in another place. That missing object is a mistake, and is not assumed to
// exist.

// namesake looks for the object that a resource probably meant, when the one that its request names does not exist. It returns the name
// of an object that has the same short name, is in another place, and is made by a resource that r depends on. It returns "" if there is
// none.
func (j *judge) namesake(entry journal.Entry, need journal.Need, r *Resource) string {
	if need.Kind != journal.Object {
		return ""
	}

	for _, other := range j.objectsMade[path.Base(need.Name)] {
		isUsedToo := slices.ContainsFunc(entry.Needs, func(also journal.Need) bool { return also.Name == other })
		isAwaited := slices.ContainsFunc(j.of(other, false), func(maker *Resource) bool {
			return !maker.Imported && (r.waitsFor(maker) || slices.Contains(r.RefersTo, maker.Block))
		})
		// A grant's type says which collection its parent is in, and users pick the wrong one, such as a job's for a service.
		isSibling := entry.Action == "setIamPolicy" && path.Dir(path.Dir(other)) == path.Dir(path.Dir(need.Name))
		isAlike := kindOf(other) == kindOf(need.Name) || isSibling
		if other != need.Name && isAlike && isAwaited && !isUsedToo && !j.mayBeOne(other, need.Name) {
			return other
		}
	}
	return ""
}

// mayBeOne reports whether two names could be the same in a real apply, where the real projects and locations are known.
func (j *judge) mayBeOne(a, b string) bool {
	first, second := strings.Split(a, "/"), strings.Split(b, "/")
	if len(first) != len(second) {
		return false
	}

	for i := range first {
		if first[i] != second[i] && !j.isUnknown(first, i) && !j.isUnknown(second, i) {
			return false
		}
	}
	return true
}

// isUnknown reports whether a segment of a name could stand for any project or location in a real apply. That is so for a made-up value.
// It is also so for a project number, since only Google knows which project has that number.
func (j *judge) isUnknown(segments []string, at int) bool {
	isProjectNumber := at > 0 && segments[at-1] == "projects" && strings.Trim(segments[at], "0123456789") == ""
	return isProjectNumber || (j.IsMadeUp != nil && j.IsMadeUp(segments[at]))
}

// kindOf returns an object's service and collection. If the object lies within another, as a version does within its secret, the third
// item is the id of that outer object. Otherwise the third item is empty.
func kindOf(name string) [3]string {
	service, _, _ := parts(name)
	collection, owner := path.Base(path.Dir(name)), path.Dir(path.Dir(name))
	if collection == "httpHealthChecks" || collection == "httpsHealthChecks" {
		collection = "healthChecks" // A target pool looks for the name of any kind of check among the HTTP ones.
	}

	isInPlace := path.Base(owner) == "global" || slices.Contains([]string{"projects", "locations", "regions", "zones"}, path.Base(path.Dir(owner)))
	if isInPlace {
		return [3]string{service, collection}
	}
	return [3]string{service, collection, path.Base(owner)}
}

func (j *judge) reportNamesake(need journal.Need, meant string, r *Resource) {
	j.reported[need.Thing] = true
	j.Findings = append(j.Findings, report.Finding{
		Kind: report.Refused, Resource: r.Address, Cause: need.Name,
		Reason: fmt.Sprintf("It asks for %s, which nothing makes. What it waits for is %s.", describe(need.Thing), describe(journal.Thing{Name: meant})),
		Fix:    "Give both the same project, the same region and the same type, or make both global. Where an id is taken, give that in place of the name.",
	})
}
