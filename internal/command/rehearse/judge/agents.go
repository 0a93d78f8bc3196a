package judge

import (
	"cmp"
	"regexp"
	"slices"

	"steady.local/steady/internal/command/rehearse/needs"
	"steady.local/steady/internal/command/rehearse/report"
	"steady.local/steady/internal/engine/addrs"
)

// This file adds a note on a grant to a service agent that Google may not have made yet. Every agent exists on the emulator.

// agentMember finds a service agent's address in a member, with its project's number and the first part of its domain.
var agentMember = regexp.MustCompile(`^serviceAccount:(service-(\d+)@(?:gcp-sa-([-a-z]+)|gs-project-accounts)\.iam\.gserviceaccount\.com)$`)

// madeAtFirstUse lists the agents that enabling an API does not make (cloud-foundation-fabric's pull 1149, and terraform-provider-google's
// issue 9730 for Cloud Storage).
var madeAtFirstUse = []string{"artifactregistry", "cloud-sql", "iap", "secretmanager", storageAgent}

// storageAgent stands for Cloud Storage's agent, whose domain does not name its service.
const storageAgent = "storage"

type serviceAgent struct{ address, projectNumber, service string }

func noteUnmadeAgents(e Evidence) Verdict {
	var v Verdict
	for _, grant := range e.Resources {
		if !grant.Created || slices.ContainsFunc(grant.After, mayWaitForAgent) {
			continue
		}

		for _, agent := range agentsOf(grant) {
			if why := e.whyUnmade(agent); why != "" {
				reason := "Google may not have made " + agent.address + " yet, since " + why + ", so a first apply may fail."
				v.Notes = append(v.Notes, report.Finding{Kind: report.LuckOfOrder, Resource: grant.Address, Reason: reason, Fix: agent.cure(), Cause: reason})
			}
		}
	}
	return v
}

// mayWaitForAgent reports whether a block makes an agent, or gives Google the time to.
func mayWaitForAgent(block addrs.Block) bool {
	return needs.AsksForAccount(block) || block.Type == "time_sleep" || block.Type == "google_project_service_identity"
}

// agentsOf returns the service agents among a grant's members.
func agentsOf(grant needs.Resource) (agents []serviceAgent) {
	for _, member := range append(grant.Values.Get("members").Texts(), grant.Values.Get("member").Text()) {
		if match := agentMember.FindStringSubmatch(member); match != nil {
			agents = append(agents, serviceAgent{match[1], match[2], cmp.Or(match[3], storageAgent)})
		}
	}
	return agents
}

// whyUnmade returns the reason why an agent may not exist yet, or "" if there is none.
func (e Evidence) whyUnmade(agent serviceAgent) string {
	isNew := slices.ContainsFunc(e.Resources, func(r needs.Resource) bool {
		isItsProject := r.Type == "google_project" && r.Values.Get("number").Text() == agent.projectNumber
		isItsAPI := r.Type == "google_project_service" && r.Values.Get("service").Text() == agent.service+".googleapis.com"
		return r.Created && (isItsProject || isItsAPI)
	})

	switch {
	case e.From == "" && slices.Contains(madeAtFirstUse, agent.service):
		return "it does that only when the agent is first asked for"
	case isNew:
		return "its project or its API is new"
	}
	return ""
}

func (a serviceAgent) cure() string {
	if a.service == storageAgent {
		return "Take the address from the data source google_storage_project_service_account, which makes the agent."
	}
	return "Take the address from a google_project_service_identity, which makes the agent."
}
