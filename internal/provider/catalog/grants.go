package catalog

import (
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"steady.local/steady/internal/core/iam"
	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/core/value"
)

// Grant is how much of a parent's IAM policy a type owns.
type Grant string

// A Member owns one principal's place in one role, a Binding that role, and a Policy everything.
const (
	Member  Grant = "member"
	Binding Grant = "binding"
	Policy  Grant = "policy"
)

var (
	samePrincipal = sameText(iam.Canonical)
	isPrincipal   = lazyPattern(`^(allUsers|allAuthenticatedUsers|projectOwners|projectReaders|projectWriters|[a-zA-Z]+:.+)$`)
	principals    = checkedBy(func(v value.Value) error {
		members := v.Items()
		if v.Kind() == value.StringKind {
			members = []value.Value{v}
		}
		if i := slices.IndexFunc(members, func(member value.Value) bool { return !isPrincipal(member.Text()) }); i >= 0 {
			return errors.New(members[i].String() + " is not allUsers, allAuthenticatedUsers or a principal with its type, such as user:jo@example.com")
		}
		return nil
	})
)

func grantsOn(parent *Type) []*Type {
	grant := func(kind Grant, doc string, fields ...*schema.Field) *Type {
		t := &Type{
			Name: parent.Name + "_iam_" + string(kind), Noun: parent.Noun + " IAM " + string(kind), Doc: doc,
			API: parent.API, Grant: kind, Parent: parent, NameField: "name", NamedByUser: true, Timeout: 20 * time.Minute,
			ID: parent.ID, Imports: slices.Concat(parent.Imports, []string{"{name}"}),
			Loss: "The old grant is revoked, and a new one can take minutes to work.",
		}
		switch parent.API {
		case Buckets:
			t.NameField, t.ID, t.Imports = "bucket", "b/{name}", []string{"b/{name}", "{name}"}
			t.Fields = schema.Fields{timeouts("create")}
		case ServicesV1:
			const form = "projects/{project}/locations/{location}/services/{name}"
			t.NameField, t.ID, t.Imports = "service", "v1/"+form, slices.Concat([]string{"v1/" + form, form, parent.ID}, runImports, []string{"{name}"})
			fallthrough
		default:
			t.Fields = schema.Fields{project(), region(resetsTo("null"), computed)}
		}
		t.Fields = append(t.Fields, id(),
			text(t.NameField, "The "+parent.Noun+", by its name or its full address.", required, immutable, sameText(path.Base), at(),
				matching(`[^/]$`, "a name")),
			text("etag", "A fingerprint of the policy.", volatile))
		t.Fields = append(t.Fields, fields...)
		return t
	}
	on := " on a " + parent.Noun
	return []*Type{
		grant(Member, "Gives one principal a role"+on+", and leaves all other grants alone.", role(), grantCondition(),
			text("member", "The principal, such as `user:jo@example.com` or `allUsers`.", required, immutable, samePrincipal, principals)),
		grant(Binding, "Decides who has one role"+on+", and leaves other roles alone.", role(), grantCondition(),
			texts("members", "The principals, such as `user:jo@example.com` or `allUsers`.", required, set, samePrincipal, principals)),
		grant(Policy, "Decides the whole IAM policy"+on+". Every other grant is removed.",
			text("policy_data", "The policy, as JSON.", required, sameText(canonicalPolicy), checkedBy(checkPolicy))),
	}
}

func role() *schema.Field {
	return text("role", "The role, such as `roles/viewer`.", required, immutable,
		matching(`^((projects|organizations)/[^/]+/)?roles/\S+$`, "a role such as roles/viewer or projects/PROJECT/roles/NAME"))
}

func grantCondition() *schema.Field {
	return block("condition", "Limits when the grant holds.", schema.Fields{
		text("title", "A short name.", required),
		text("expression", "The condition, in CEL.", required),
		text("description", "What it is for."),
	}, immutable)
}

func checkPolicy(data value.Value) error {
	_, err := iam.Parse(data.Text())
	return err
}

func canonicalPolicy(data string) string {
	policy, err := iam.Parse(data)
	if err != nil {
		return strings.TrimSpace(data)
	}
	return policy.Fingerprint()
}
