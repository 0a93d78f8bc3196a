package needs

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"steady.local/steady/emulator/journal"
	"steady.local/steady/internal/command/rehearse/report"
	"steady.local/steady/internal/engine/addrs"
)

// When a resource needs something that no other resource makes, that is normally assumed to exist outside the configuration. This file
// finds the cases in which it cannot exist.

// leafAPIs are the APIs that are off in a new project, and that no other API is known to switch on.
var leafAPIs = []string{"secretmanager", "cloudscheduler", "cloudtasks", "eventarc", "run", "redis", "spanner", "vpcaccess", "workflows", "composer"}

// baseAPIs are off in a new project too, and other APIs may switch them on. So one is known to be off only if nothing enables any API.
var baseAPIs = []string{"compute", "container", "dns", "artifactregistry", "cloudfunctions", "cloudbuild"}

// isMissing reports whether something that a resource needs, and that no resource makes, would be missing on Google too.
func (j *judge) isMissing(need journal.Need, r *Resource) bool {
	// An apply that broke off may not have reached the resource that makes it.
	mayComeLater := j.Unfinished && (!isConnection(need) || j.hasType("google_service_networking_connection"))
	if mayComeLater || r.Data || j.waitsForOpaque(r) {
		return false
	}

	parent := path.Dir(path.Dir(need.Name))
	switch need.Kind {
	case journal.Grant:
		return !j.HasStubbedGrants && j.lacksGrant(need)
	case journal.API:
		_, project, _ := parts(need.Name)
		api := strings.TrimSuffix(path.Base(need.Name), ".googleapis.com")
		isOff := slices.Contains(leafAPIs, api) || (slices.Contains(baseAPIs, api) && !j.hasType("google_project_service"))
		return isOff && j.isCreated("cloudresourcemanager.googleapis.com/projects/"+project)
	case journal.SecretVersion:
		// The secret's version is missing only if the configuration adds no version at all. If it adds one, a higher number may come from
		// earlier applies of this same configuration.
		return j.isCreated(parent) && len(j.of(parent+"/versions/1", false)) == 0
	case journal.Object:
		if isConnection(need) {
			_, network, _ := strings.Cut(parent, "/")
			return j.isCreated("compute.googleapis.com/" + network)
		}
		if isRevision(need) || isDefaultService(need) {
			return j.isCreated(parent)
		}
		return strings.HasPrefix(parent, "storage.googleapis.com/buckets/") && need.AddressedBy == "" && j.isCreated(parent)
	}
	return false
}

func isConnection(need journal.Need) bool { return strings.HasPrefix(need.Name, "servicenetworking.") }

func isRevision(need journal.Need) bool {
	return strings.HasPrefix(need.Name, "run.") && path.Base(path.Dir(need.Name)) == "revisions"
}

func isDefaultService(need journal.Need) bool {
	return strings.HasPrefix(need.Name, "appengine.") && strings.HasSuffix(need.Name, "/services/default") && need.AddressedBy == ""
}

func (j *judge) hasType(resourceType string) bool {
	return slices.ContainsFunc(j.Resources, func(r Resource) bool { return r.Type == resourceType })
}

func (j *judge) waitsForOpaque(r *Resource) bool {
	if r.IsOrderUnknown {
		return slices.ContainsFunc(j.Resources, func(other Resource) bool { return other.Opaque })
	}
	return slices.ContainsFunc(r.After, func(block addrs.Block) bool { return j.blocks[block] != nil && j.blocks[block].Opaque })
}

// isInEmptyRepository reports whether a workload's image is in a repository that this apply makes, and that nothing in
// the configuration may push to.
func (j *judge) isInEmptyRepository(need journal.Need, r *Resource) bool {
	isImage := need.Kind == journal.Object && strings.HasPrefix(need.Name, "artifactregistry.") && strings.HasPrefix(r.Type, "google_cloud_run_")
	isEmpty := func(repository *Resource) bool {
		mode := repository.Values.Get("mode").Text()
		return repository.Created && !repository.Opaque && (mode == "" || mode == "STANDARD_REPOSITORY")
	}
	return isImage && !j.waitsForOpaque(r) && slices.ContainsFunc(j.of(need.Name, false), isEmpty)
}

func (j *judge) noteEmptyRepository(need journal.Need, r *Resource) {
	repository := j.of(need.Name, false)[0].Address
	j.Notes = append(j.Notes, report.Finding{
		Kind: report.Refused, Resource: r.Address, Cause: need.Name,
		Reason: "Its image is in " + repository + ", which is new and so empty. This fails only the first apply.",
		Fix:    "Apply the repository first, with -target, and push the image.",
	})
}

// isCreated reports whether this apply makes an object, so that nobody else can have put anything in it.
func (j *judge) isCreated(name string) bool {
	return slices.ContainsFunc(j.of(name, false), func(r *Resource) bool { return r.Created && !r.Opaque })
}

// isManaged reports whether the configuration made an object, in this apply or an earlier one.
func (j *judge) isManaged(name string) bool {
	return slices.ContainsFunc(j.of(name, false), func(r *Resource) bool { return !r.Imported && !r.Opaque })
}

// lacksGrant reports whether a grant that no resource makes cannot have been made elsewhere either.
func (j *judge) lacksGrant(need journal.Need) bool {
	email := strings.TrimPrefix(need.Member, "serviceAccount:")
	if j.mayInherit(need, email) {
		return false
	}

	_, domain, _ := strings.Cut(email, "@")
	account := "iam.googleapis.com/projects/" + strings.TrimSuffix(domain, ".iam.gserviceaccount.com") + "/serviceAccounts/" + email
	if j.isCreated(account) {
		return true // Nothing is granted to an account before it exists.
	}

	// Cloud Storage's agent needs a role on the project for Eventarc alone. Nobody will have granted it before Eventarc was on.
	_, project, belowProject := parts(need.Name)
	if domain == storageAgentDomain && belowProject == "" && project != "" {
		return j.isCreated(apiOf("eventarc.googleapis.com/projects/" + project))
	}
	if !j.isManaged(need.Name) {
		return false
	}

	// This configuration made the object. If it also made the account, nobody else will have granted the role. An account from elsewhere,
	// such as another team's, may already have a role on the whole project, so nothing is reported for it. The exception is an account that
	// Google makes, which starts with no role on the objects that a configuration creates.
	startsWithNoRole := slices.Contains(rolelessDomains, domain) || strings.HasPrefix(domain, "gcp-sa-")
	if path.Base(path.Dir(need.Name)) == "cryptoKeys" && googlesAccount.MatchString(strings.ToLower(need.Member)) {
		return true // Each service's guide has its agent granted the role on the key itself.
	}
	if strings.HasPrefix(domain, "gcp-sa-pubsub.") {
		// Google's guides have Pub/Sub's agent granted its roles once, on the whole project. Nobody will have before Pub/Sub was on.
		return j.isCreated(apiOf("pubsub.googleapis.com/projects/" + project))
	}
	return j.isManaged(account) || (startsWithNoRole && belowProject != "")
}

const storageAgentDomain = "gs-project-accounts.iam.gserviceaccount.com"

// rolelessDomains have accounts that Google makes with no role on a user's objects, as do the domains that start with gcp-sa-. The
// agents in other domains, such as Cloud Run's, start with wide roles on their project.
var rolelessDomains = []string{"developer.gserviceaccount.com", storageAgentDomain, "storage-transfer-service.iam.gserviceaccount.com"}

// projectNumber matches the number in the address of an account that Google makes.
var projectNumber = regexp.MustCompile(`\d{9,}`)

// mayInherit reports whether the configuration may give a member a permission in a way that the emulator does not simulate. It may grant
// a role on a folder or an organisation, grant one to a set of principals, grant a service agent's role, or add the member to a group. It
// may also name the member with the real project number, which differs from the emulator's.
func (j *judge) mayInherit(need journal.Need, email string) bool {
	for grant := range j.grantsMade {
		if mayMeet(grant, need) {
			return true
		}
	}
	return slices.ContainsFunc(j.Resources, func(r Resource) bool {
		return r.Type == "google_cloud_identity_group_membership" && strings.EqualFold(r.Values.Get("preferred_member_key").At(0).Get("id").Text(), email)
	})
}

// mayMeet reports whether a grant may meet a need on Google, though it did not on the emulator.
func mayMeet(grant journal.Thing, need journal.Need) bool {
	_, project, _ := parts(need.Name)
	isAbove := strings.Contains(grant.Name, "/folders/") || strings.Contains(grant.Name, "/organizations/")
	covers := isAbove || grant.Name == need.Name || grant.Name == "cloudresourcemanager.googleapis.com/projects/"+project
	if !covers {
		return false
	}

	if strings.EqualFold(grant.Member, need.Member) {
		return isAbove || strings.HasSuffix(strings.ToLower(grant.Role), "serviceagent")
	}
	isRenumbered := strings.EqualFold(projectNumber.ReplaceAllString(grant.Member, "N"), projectNumber.ReplaceAllString(need.Member, "N"))
	isForSet := grant.Role == need.Role && strings.HasPrefix(grant.Member, "principalSet://cloudresourcemanager.")
	return isRenumbered || isForSet
}

// isRevoked reports whether the change removes every grant that met a need, and gives the member no new grant on the same object or its
// project.
func (j *judge) isRevoked(need journal.Need, sources []journal.Source) bool {
	if need.Kind != journal.Grant || len(sources) == 0 || j.Unfinished {
		return false
	}

	// A grant counts as revoked only if the change wrote to its policy. One that is merely forgotten, by a removed block, stays in force.
	for _, source := range sources {
		rewrites := func(entry journal.Entry) bool {
			return entry.Action == "setIamPolicy" && entry.Object == source.Thing.Name
		}
		if source.Entry > j.Planned || len(j.ofGrant(source.Thing)) > 0 || !slices.ContainsFunc(j.Entries[j.Applied:], rewrites) {
			return false
		}
	}

	_, project, _ := parts(need.Name)
	for grant, entry := range j.grantsMade {
		if entry > j.Planned && strings.EqualFold(grant.Member, need.Member) && (grant.Name == need.Name || path.Base(grant.Name) == project) {
			return false
		}
	}
	return !j.mayInherit(need, strings.TrimPrefix(need.Member, "serviceAccount:"))
}

// isOutdated reports whether a need for a grant, which a request of an earlier apply had, no longer applies because the change has
// updated the resource. That is so if the update had needs for grants of its own, which replace the earlier ones. It is also so if the
// resource no longer names the object that the grant was on. An update of labels alone does neither.
func (j *judge) isOutdated(earlier journal.Entry, need journal.Need, r *Resource) bool {
	isNamed := strings.Contains(r.Values.String(), path.Base(need.Name))
	return slices.ContainsFunc(j.Entries[j.Applied:], func(entry journal.Entry) bool {
		isUpdate := entry.Write && entry.Refusal == nil && entry.Action == "update" && entry.Object == earlier.Object
		needsGrants := slices.ContainsFunc(entry.Needs, func(other journal.Need) bool { return other.Kind == journal.Grant })
		return isUpdate && (needsGrants || !isNamed)
	})
}

// grantTypes has the resource type that grants a role on an object, by the object's collection.
var grantTypes = map[string]string{
	"secrets": "google_secret_manager_secret_iam_member", "topics": "google_pubsub_topic_iam_member", "projects": "google_project_iam_member",
	"cryptoKeys": "google_kms_crypto_key_iam_member", "tables": "google_bigquery_table_iam_member", "buckets": "google_storage_bucket_iam_member",
}

func (j *judge) reportMissing(need journal.Need, r *Resource) {
	// An object that a resource manages is named by that resource's address, since that is what the user will write in the fix.
	called := func(name string) string {
		if found := j.of(name, false); len(found) == 1 {
			return found[0].Address
		}
		return describe(journal.Thing{Name: name})
	}

	j.reported[need.Thing] = true
	f := report.Finding{Kind: report.Refused, Resource: r.Address, Cause: describe(need.Thing)}
	parent := path.Dir(path.Dir(need.Name))
	const andWait = ", and put that in depends_on."

	switch {
	case need.Kind == journal.Grant:
		f.Reason = fmt.Sprintf("Permission denied: %s lacks %s on %s.", strings.TrimPrefix(need.Member, "serviceAccount:"), need.Permission, called(need.Name))
		f.Fix = "Grant it " + need.Role + " with a " + grantTypes[path.Base(path.Dir(need.Name))] + andWait
	case need.Kind == journal.API:
		f.Reason, f.Fix = "Its project is new, and nothing enables "+describe(need.Thing)+".", "Add a google_project_service"+andWait
	case isConnection(need):
		f.Reason, f.Fix = "Its network is new, and has no private services connection.", "Add a google_service_networking_connection"+andWait
	case isDefaultService(need):
		f.Reason, f.Fix = "Its application is new, and its first service must be the one named default.", "Add a version of that service"+andWait
	case isRevision(need):
		f.Reason = "Its traffic goes to the revision " + path.Base(need.Name) + ", which a new service does not have. This fails only the first apply."
		f.Fix = "Deploy that revision first, or send the traffic to the latest one."
		j.Notes = append(j.Notes, f)
		return
	default:
		key := lack{r, need.Kind}
		j.lacks[key] = append(j.lacks[key], called(parent))
		return
	}
	j.Findings = append(j.Findings, f)
}

// lack is a resource's need for content, such as a secret's value or a bucket's object, in something that this apply creates. People and
// pipelines often add such content by hand, to keep it out of state.
type lack struct {
	resource *Resource
	kind     journal.Kind
}

// noteLacks adds one note for each resource that reads new secrets with no version, and one for each that needs an object from a new,
// empty bucket.
func (j *judge) noteLacks() {
	const mostNamed = 3
	for l, holders := range j.lacks {
		holders = slices.Compact(slices.Sorted(slices.Values(holders)))
		named := strings.Join(holders[:min(len(holders), mostNamed)], ", ")
		if len(holders) > mostNamed {
			named += fmt.Sprintf(" and %d more", len(holders)-mostNamed)
		}

		note := report.Finding{Kind: report.Refused, Resource: l.resource.Address, Cause: named}
		if l.kind == journal.SecretVersion {
			note.Reason = "It reads secrets that are new and have no version: " + named + ". This fails only the first apply."
			note.Fix = "Apply the secrets first, with -target, and give each a value with `gcloud secrets versions add`."
		} else {
			note.Reason = "It needs an object in a bucket that is new and so empty: " + named + ". This fails only the first apply."
			note.Fix = "Apply the bucket first, with -target, and upload the object."
		}
		j.Notes = append(j.Notes, note)
	}
}
