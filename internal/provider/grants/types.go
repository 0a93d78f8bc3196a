package grants

import (
	"strings"

	"steady.local/steady/internal/core/iam"
	"steady.local/steady/internal/core/value"
)

// hashicorp/google names all of its several hundred grant types, and builds their ids, by one pattern. This file parses those names and
// ids.

// ScopeOf splits the name of a grant type into its family and its scope: google_project_iam_member gives google_project and Member. The
// scope is empty for a type that is not a grant.
func ScopeOf(typeName string) (family string, _ iam.Scope) {
	for _, scope := range []iam.Scope{iam.Member, iam.Binding, iam.Whole} {
		if family, isGrant := strings.CutSuffix(typeName, "_iam_"+string(scope)); isGrant {
			return family, scope
		}
	}
	return "", ""
}

// IsGrant reports whether a resource type is a member, a binding or a policy.
func IsGrant(typeName string) bool {
	_, scope := ScopeOf(typeName)
	return scope != ""
}

// ParentID returns a key for the parent of a grant in state. It takes that from the grant's id, which starts with the parent's full name
// however the arguments spell it. It returns "" if the id has another form.
func ParentID(family string, scope iam.Scope, state value.Value) string {
	id, isCut := state.Get("id").Text(), true
	if scope != iam.Whole {
		id, _, isCut = strings.Cut(id, "/"+state.Get("role").Text())
	}

	if id == "" || !isCut {
		return ""
	}
	return family + " " + id
}
