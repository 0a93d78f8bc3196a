package platform

import (
	"regexp"
	"slices"
	"strings"

	"steady.local/steady/emulator/journal"
	"steady.local/steady/emulator/roles"
)

// This file checks a new grant, in strict mode only (see World.IsStrict). The rules are from users' reports, and from
// cloud.google.com/iam/docs/troubleshooting-policies and conditions-overview.

// checkGrant refuses a grant that a write adds to a policy with these bindings.
func (w *World) checkGrant(grant journal.Thing, bindings Bindings) error {
	if !w.Prerequisites {
		return nil
	}

	var r Refusals
	on := Name(grant.Name)
	checkRole(&r, grant.Role, on)
	w.checkMember(&r, grant.Member, on)

	for _, binding := range bindings {
		if binding["role"] == grant.Role && binding.Has("condition") && slices.Contains(binding.Texts("members"), grant.Member) {
			r.If(slices.Contains(primitiveRoles, grant.Role), "", "Conditions can't be set on primitive roles, such as %s.", grant.Role)
			r.If(isEveryone(grant.Member), "", "Conditions are not allowed on public resources: %s cannot have one.", grant.Member)
			r.Add(checkCondition(binding.Text("condition.expression")))
		}
	}
	return r.First()
}

// notInConditions matches what other uses of CEL have and a grant's condition lacks (cloud.google.com/iam/docs/conditions-attribute-reference).
var notInConditions = regexp.MustCompile(`\bresource\.(labels|tags|location|project|name\.(contains|matches))\b`)

func checkCondition(expression string) error {
	const field = "condition.expression"
	bare := Unquoted(expression)
	if unknown := notInConditions.FindString(bare); unknown != "" {
		return Invalid.At(field, "The expression does not compile: a condition has no %s. It has resource.name.startsWith, endsWith and resource.matchTag.", unknown)
	}

	var r Refusals
	operators := strings.Count(bare, "&&") + strings.Count(bare, "||")
	r.If(operators > maxOperators, field, "A condition can have at most %d logic operators. Split it over several grants.", maxOperators)
	r.If(isTimeAsText(expression), field, "The expression does not compile: compare request.time with a whole timestamp, as in timestamp('2030-01-01T00:00:00Z').")
	r.Add(CheckCEL(field, expression))
	return r.First()
}

// isTimeAsText reports whether a condition compares the time of a request with a quoted text, which is of another type.
var isTimeAsText = regexp.MustCompile(`\brequest\.time\s*[<>]=?\s*['"]`).MatchString

// maxOperators is from cloud.google.com/iam/quotas.
const maxOperators = 12

// auditedAs maps a service that takes no audit config to the service whose config covers it.
var auditedAs = map[string]string{"firestore" + domain: "datastore" + domain, "iamcredentials" + domain: "iam" + domain}

// checkAudited refuses a service for which audit logs cannot be configured. The form is from the discovery document's AuditConfig.
func checkAudited(service string) error {
	var r Refusals
	r.If(service != "allServices" && !strings.Contains(service, "."), "service", "%s must be allServices, or a service's host such as storage.googleapis.com.", service)
	r.If(auditedAs[service] != "", "service", "Service %s does not support service level configuration of audit logging. Configure %s.", service, auditedAs[service])
	return r.First()
}

var (
	primitiveRoles = []string{"roles/owner", "roles/editor", "roles/viewer"}
	// takesOwnRolesOnly lists the services for whose resources Google is reported to refuse a role that has no permission of that service.
	takesOwnRolesOnly = []string{"run", "storage", "pubsub", "secretmanager", "cloudfunctions", "artifactregistry", "cloudtasks", "cloudkms", "iam"}
	// notForProjects matches the roles that are granted only above a project, on a billing account or on a bucket.
	notForProjects = regexp.MustCompile(`^roles/(storage\.legacy\w+|billing\.(admin|user|viewer|creator|costsManager)|compute\.xpnAdmin|orgpolicy\.policyAdmin|` +
		`iam\.(organizationRoleAdmin|denyAdmin)|resourcemanager\.(projectCreator|folder(Admin|Creator|Editor|Viewer)|organization(Admin|Viewer)))$`)
	// notForFolders matches the roles that are granted only on an organization or a billing account.
	notForFolders = regexp.MustCompile(`^roles/(billing\.(admin|user|viewer|creator|costsManager)|orgpolicy\.policyAdmin|iam\.organizationRoleAdmin)$`)
)

func isProject(name Name) bool {
	return name.Service() == "cloudresourcemanager" && name.Collection() == "projects"
}

func isEveryone(member string) bool { return member == "allUsers" || member == "allAuthenticatedUsers" }

// checkRole refuses a role that cannot exist, or that cannot be granted on an object.
func checkRole(r *Refusals, role string, on Name) {
	const unsupported = "Role %s is not supported for this resource."
	meant := roles.MeantBy(role)

	r.If(meant != "", "", unsupported+" There is a role %s.", role, meant)
	r.If(roles.CannotBePredefined(role), "", unsupported+" A predefined role is roles/SERVICE.NAME, and a custom one projects/PROJECT/roles/NAME.", role)
	r.If(roles.IsInvented(role), "", unsupported+" Google has no role of that name.", role)
	r.If(slices.Contains(takesOwnRolesOnly, on.Service()) && !roles.FitsService(role, on.Service()), "", unsupported, role)
	r.If(on.Service() == "storage" && slices.Contains(primitiveRoles, role), "", unsupported, role)
	r.If(isProject(on) && notForProjects.MatchString(role), "", unsupported, role)
	r.If(on.Service() == "cloudresourcemanager" && on.Collection() == "folders" && notForFolders.MatchString(role), "", unsupported, role)
	r.If(on.Collection() == "subscriptions" && role == "roles/pubsub.publisher", "", unsupported+" Grant it on the topic.", role)
	r.If(on.Service() == "cloudresourcemanager" && on.Collection() == "organizations" && role == "roles/iam.roleAdmin", "", unsupported+" Grant roles/iam.organizationRoleAdmin.", role)
	r.If(on.Collection() == "billingAccounts" && role == "roles/billing.projectManager", "", unsupported+" Grant it on the project.", role)
	r.If(on.Service() == "compute" && role == "roles/iap.tunnelResourceAccessor", "", unsupported+" Grant it on the project, or on IAP's tunnel to the instance.", role)

	// A project's custom role can be granted only inside that project. A bucket's name does not say which project it is in.
	owner, home := Name("/"+role).In("projects"), on.In("projects")
	isAbove := on.Service() == "cloudresourcemanager" && (on.Collection() == "folders" || on.Collection() == "organizations")
	isElsewhere := home != "" && strings.Trim(home, "0123456789") != "" && owner != home && owner != ProjectNumber(home)
	isForeign := owner != "" && (isAbove || isElsewhere)
	r.If(isForeign, "role", "Role (%s) does not exist in the resource's hierarchy.", role)
}
