package roles

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

// MeantBy returns the known role that a name is a misspelling of, or "". A name that is not close to any known role is no mistake, since
// Google may have added it.
func MeantBy(name string) string {
	t := load()
	if IsKnown(name) || !strings.HasPrefix(name, Prefix) {
		return ""
	}

	meant, least := "", maxTypos+1
	for _, known := range slices.Sorted(maps.Keys(t.roles)) {
		if typos := t.typosBetween(name, known); typos < least {
			meant, least = known, typos
		}
	}
	return meant
}

const maxTypos = 2

// typosBetween counts the typing mistakes that separate a name from a known role. It returns more than maxTypos if the name could well be
// a different role.
func (t table) typosBetween(name, known string) int {
	service, title, _ := strings.Cut(strings.TrimPrefix(name, Prefix), ".")
	knownService, knownTitle, _ := strings.Cut(strings.TrimPrefix(known, Prefix), ".")
	isNewVersion := strings.HasPrefix(title, knownTitle) && strings.ContainsAny(title[len(knownTitle):], "0123456789")

	switch {
	case strings.EqualFold(name, known):
		return 0
	case !t.complete[knownService] || isNewVersion:
		return maxTypos + 1
	case service == knownService:
		return levenshtein.Distance(strings.ToLower(title), strings.ToLower(knownTitle), nil)
	case title == knownTitle && isSlipFor(service, knownService):
		return 1
	}
	return maxTypos + 1
}

// isSlipFor reports whether a word is a service's name with "cloud" added or left out, or with one letter wrong. One wrong letter counts
// only in a long name, since short names of different services are often that close.
func isSlipFor(word, service string) bool {
	return word == "cloud"+service || "cloud"+word == service || (len(service) > 6 && levenshtein.Distance(word, service, nil) == 1)
}

// lacksService reports whether a name looks like a predefined role with no service in it, such as roles/invoker. Only the basic roles have
// that form.
func lacksService(name string) bool {
	_, isBasic := basicRoles[name]
	return strings.HasPrefix(name, Prefix) && !strings.Contains(name, ".") && !isBasic && !IsKnown(name)
}

// notPredefined matches a permission that is written as a role, and a custom role that is written as a predefined one.
var notPredefined = regexp.MustCompile(`^roles/(custom\.|\w+\.\w+s\.(get|list|create|update|delete|access\w*|actAs|use|invoke|publish|consume|connect|enqueue|signBlob|signJwt|getAccessToken|[gs]etIamPolicy)$)`)

// CannotBePredefined reports whether a name starts as a predefined role's does, and has a form that none has.
func CannotBePredefined(name string) bool {
	return lacksService(name) || notPredefined.MatchString(name)
}

// PermissionMeantBy corrects a permission whose collection is written in the singular or in the wrong case, such as run.service.get for
// run.services.get. It returns "" for any other name.
func PermissionMeantBy(name string) string {
	given := strings.TrimSuffix(name, verbOf(name))
	if !strings.HasSuffix(given, ".") {
		return ""
	}

	plural := strings.TrimSuffix(given, ".") + "s."
	for known := range load().asked {
		collection := strings.TrimSuffix(known, verbOf(known))
		isAlike := strings.EqualFold(collection, given) || strings.EqualFold(collection, plural)
		if isAlike && collection != given {
			return collection + verbOf(name)
		}
	}
	return ""
}
