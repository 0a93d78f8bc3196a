package platform

import (
	"cmp"
	"regexp"
	"strings"
)

// This file checks the member of a new grant, in strict mode only. The rules are from users' reports, unless a comment names a document.

// poolMember finds a workload identity pool in a principal, with its project and what follows it.
var poolMember = regexp.MustCompile(`^principal(?:Set)?://iam\.googleapis\.com/(projects/([^/]+)/locations/global/workloadIdentityPools/[^/]+)(/.*)?$`)

// checkMember refuses a member whose address does not fit its type, or whose workload identity pool is missing.
func (w *World) checkMember(r *Refusals, member string, on Name) {
	kind, address, _ := strings.Cut(member, ":")
	isAccount := strings.HasSuffix(address, ".gserviceaccount.com")
	isWorkload := strings.Contains(address, ".id.goog[") || strings.Contains(address, ".id.goog:/")
	isAddress := strings.Count(address, "@") == 1 && !strings.Contains(address, "/") && !strings.HasPrefix(address, "@")

	r.If(isEveryone(member) && isProject(on), "member", "Policy members of type allUsers and allAuthenticatedUsers cannot be added to a project's policy.")
	r.If((kind == "user" || kind == "group") && isAccount, "member", "Principal %s is of type \"serviceAccount\". It should appear as \"serviceAccount:%[1]s\".", address)
	r.If((kind == "user" || kind == "group") && !isAddress && !isWorkload, "member", "The member %s has no email address.", member)
	r.If(kind == "serviceAccount" && !isWorkload && (!isAddress || strings.HasSuffix(address, "@gmail.com")), "member", "Invalid service account (%s).", address)

	if kind == "serviceAccount" {
		r.Add(checkAccountAddress(address))
	}
	w.checkFederated(r, member)
}

// impossibleAddresses match what users build from a project's id where its number belongs, and misspelt domains
// (cloud.google.com/iam/docs/service-account-types, service-agents).
var impossibleAddresses = []struct {
	pattern *regexp.Regexp
	cure    string
}{
	{regexp.MustCompile(`^[^@]*[^\d@][^@]*(-compute@developer|@cloudbuild|@cloudservices)\.gserviceaccount\.com$`), "It starts with the project's number, and not its id."},
	{regexp.MustCompile(`^service-([^\d@]|\d{1,5}[^\d@])*\d{0,5}@(gcp-sa-[-\w]+|serverless-robot-prod|gs-project-accounts|compute-system|container-engine-robot|gcf-admin-robot)\.iam\.`), "A service agent has the project's number, and not its id."},
	{regexp.MustCompile(`@(\.?iam|[a-z]+[-\d][-\w]*)\.gserviceaccount\.com$|\.iam\.gserviceaccounts\.com$`), "An address ends in @PROJECT.iam.gserviceaccount.com."},
	{regexp.MustCompile(`^(cloud-storage-analytics|cloud-logs)@google\.com$`), "That address is a group's, so write group: before it."},
	{regexp.MustCompile(`@gcp-sa-(loadbalancing|serverless-neg)\.`), "A load balancer calls Cloud Run with no account. Grant the role to allUsers, or to IAP's agent."},
}

// agentAboveProjects matches the service agent of a folder, an organization or a billing account, which has no project's number.
var agentAboveProjects = regexp.MustCompile(`^service-(folder|org|billing)-[^@]+@gcp-sa-`)

func checkAccountAddress(address string) error {
	if agentAboveProjects.MatchString(address) {
		return nil
	}

	var r Refusals
	for _, impossible := range impossibleAddresses {
		r.If(impossible.pattern.MatchString(address), "member", "Service account %s does not exist. %s", address, impossible.cure)
	}
	if meant := agentMeantBy(address); meant != "" {
		r.Add(Invalid.At("member", "Service account %s does not exist. That service's agent is %s.", address, meant))
	}
	return r.First()
}

var regularAgent = regexp.MustCompile(`^service-(\d+)@gcp-sa-([-a-z]+)\.iam\.gserviceaccount\.com$`)

// productNames maps other words for a service to the name of its API.
var productNames = map[string]string{
	"cloudrun": "run", "cloud-run": "run", "gcs": "storage", "cloudstorage": "storage", "cloudsql": "sqladmin", "sql": "sqladmin",
	"functions": "cloudfunctions", "gke": "container", "scheduler": "cloudscheduler", "tasks": "cloudtasks", "kms": "cloudkms",
}

// agentMeantBy corrects an address that is made up from a product's name after the pattern of most service agents, such as
// service-1@gcp-sa-cloudrun.iam.gserviceaccount.com. It returns "" for any other address.
func agentMeantBy(address string) string {
	parts := regularAgent.FindStringSubmatch(address)
	if parts == nil {
		return ""
	}

	service := cmp.Or(productNames[parts[2]], parts[2])
	if meant := (Project{Number: parts[1]}).Agent(service); meant != address {
		return meant
	}
	return ""
}

// federated matches how a member from an identity pool starts (cloud.google.com/iam/docs/principal-identifiers).
var federated = regexp.MustCompile(`^principal(Set)?://iam\.googleapis\.com/((projects|organizations|folders|locations)/)?`)

// checkFederated refuses a malformed member from an identity pool, and one whose pool is missing.
func (w *World) checkFederated(r *Refusals, member string) {
	kind, address, _ := strings.Cut(member, ":")
	start := federated.FindStringSubmatch(member)
	r.If(start != nil && start[2] == "", "member", "The member %s must have its pool's full name, which starts with projects/NUMBER.", member)

	if pool, account, isWhole := strings.Cut(address, "["); kind == "serviceAccount" && strings.HasSuffix(pool, gkePoolSuffix) {
		r.If(!isWhole || !strings.Contains(account, "/") || !strings.HasSuffix(account, "]"), "member", "The member %s must end in [NAMESPACE/ACCOUNT].", member)
		r.If(!w.Require(w.GKEPool(strings.TrimSuffix(pool, gkePoolSuffix))), "member", "Identity Pool does not exist (%s).", pool)
	}
	if pool := poolMember.FindStringSubmatch(member); pool != nil {
		r.If(strings.Trim(pool[2], "0123456789") != "", "member", "The member %s must name its pool's project by number.", member)
		r.If(pool[3] == "" || strings.HasPrefix(pool[3], "/providers/"), "member", "The member %s is of an unknown type: the pool is followed by /subject/, /group/, /attribute.NAME/ or /*.", member)
		r.If(kind == "principal" && (strings.HasPrefix(pool[3], "/attribute.") || pool[3] == "/*"), "member", "The member %s is a set, so it starts with principalSet://.", member)
		r.If(kind == "principalSet" && strings.HasPrefix(pool[3], "/subject/"), "member", "The member %s is one identity, so it starts with principal://.", member)

		r.If(!w.Require(w.Name("iam", pool[1])), "member", "Identity Pool does not exist (%s).", pool[1])
	}
}

const gkePoolSuffix = ".svc.id.goog"

// GKEPool returns the name of the identity pool that a project gets with its first cluster that has Workload Identity.
func (w *World) GKEPool(project string) Name {
	return w.Name("iam", "projects/"+project).Child("locations", "global", "workloadIdentityPools", project+gkePoolSuffix)
}
