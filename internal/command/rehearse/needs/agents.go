package needs

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"steady.local/steady/emulator"
	"steady.local/steady/emulator/journal"
	"steady.local/steady/internal/command/rehearse/report"
	"steady.local/steady/internal/engine/addrs"
)

// Google makes some accounts when an API is enabled. They always exist on the emulator, so the journal shows no need for one. If the
// configuration enables the API, this file checks that a grant to such an account waits for that (GoogleCloudPlatform/emblem's pull 165,
// tezos-on-gke's issue 45).

// googlesAccount finds the project's number and the domain in the member of an account that Google makes.
var googlesAccount = regexp.MustCompile(`^serviceaccount:(?:service-|bq-)?(\d+)(?:-compute)?@(?:gcp-sa-)?([-a-z]+)\.(?:iam\.)?gserviceaccount\.com$`)

// domainAPIs has the API of each domain that is not the API's own name (cloud.google.com/iam/docs/service-agents).
var domainAPIs = map[string]string{
	"developer": "compute", "compute-system": "compute", "serverless-robot-prod": "run", "gcf-admin-robot": "cloudfunctions",
	"container-engine-robot": "container", "cloudcomposer-accounts": "composer", "cloud-redis": "redis", "cloud-sql": "sqladmin",
	"dataflow-service-producer-prod": "dataflow", "dataproc-accounts": "dataproc", "service-networking": "servicenetworking",
}

// judgeAgents checks the grants of one resource.
func (j *judge) judgeAgents(grant *Resource) {
	if !grant.Created || !grant.isGrant() || slices.ContainsFunc(grant.After, mayMakeAgent) || j.waitsForOpaque(grant) {
		return
	}

	for _, roleAndMember := range grant.grants() {
		account := googlesAccount.FindStringSubmatch(roleAndMember[1])
		if account == nil {
			continue
		}

		if project := j.bareProject(account[1]); project != nil {
			j.Findings = append(j.Findings, report.Finding{
				Kind: report.Refused, Resource: grant.Address, Cause: project.Address,
				Reason: "Its member is an account that Google makes with an API, and nothing enables any in the new project " + project.Address + ".",
				Fix:    "Add a google_project_service, and put it in depends_on.",
			})
			return
		}

		host := cmp.Or(domainAPIs[account[2]], account[2]) + ".googleapis.com"
		for _, candidate := range j.objects[host] {
			project := path.Base(candidate.Values.Get("project").Text())
			api := "serviceusage.googleapis.com/projects/" + project + "/services/" + host
			if candidate.Created && emulator.ProjectNumber(project) == account[1] && !j.inUse[api] {
				j.races = append(j.races, race{grant, []*Resource{candidate.Resource}, journal.Need{Thing: journal.Thing{Kind: journal.API, Name: api}}})
			}
		}
	}
}

// bareProject returns the resource that creates the project with a number, if nothing enables an API there. hashicorp/google enables
// Compute Engine itself where it has to delete the default network.
func (j *judge) bareProject(number string) *Resource {
	if j.hasType("google_project_service") {
		return nil
	}

	at := slices.IndexFunc(j.Resources, func(r Resource) bool {
		return r.Type == "google_project" && r.Created && r.Values.Get("number").Text() == number && r.Values.Get("auto_create_network").True()
	})
	if at < 0 {
		return nil
	}
	return &j.Resources[at]
}

// mayMakeAgent reports whether one of Google's accounts may exist once a block is done. Any API may bring others with it.
func mayMakeAgent(block addrs.Block) bool {
	return AsksForAccount(block) || strings.HasPrefix(block.Type, "google_project_service")
}

// AsksForAccount reports whether a block is a data source that reads an account. Google makes some of its agents when they are first read.
func AsksForAccount(block addrs.Block) bool {
	return block.Mode == addrs.Data && strings.HasSuffix(block.Type, "_account")
}
