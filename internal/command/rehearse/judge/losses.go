package judge

import (
	"cmp"
	"slices"
	"strings"

	"steady.local/steady/internal/command/planjson"
	"steady.local/steady/internal/command/rehearse/report"
	"steady.local/steady/internal/command/review"
	"steady.local/steady/internal/engine/addrs"
)

// findLosses finds what the change replaces or deletes, where that holds data or serves traffic.
func findLosses(e Evidence) Verdict {
	var v Verdict
	for address, resource := range e.Plan.Resources {
		loss, isLost := review.LossOf(resource)
		// A deposed or tainted object was left by an earlier apply that failed on the emulator, so the change is not to blame for its
		// loss.
		isLeftover := resource.Deposed != "" || resource.Reason == "replace_because_tainted"
		// This resource is deleted only because a stub has taken its place.
		isStubbed := e.Blocks[addrs.BlockOf(address)].IsStubbed()
		if isLost && !isLeftover && !isStubbed {
			v.find(describeLoss(address, loss, resource.ForcingAttributes()))
		}
	}
	return v
}

func isLoss(resource planjson.Resource) bool {
	_, isLost := review.LossOf(resource)
	return isLost
}

// findLostStubs finds Google resources that the change deletes, and that were replaced by stubs at the earlier commit. findLosses cannot
// see them, since the plan shows only the deletion of a stub.
func findLostStubs(e Evidence) Verdict {
	var v Verdict
	if e.Earlier == nil {
		return v
	}

	originals := map[addrs.Block]addrs.Block{}
	for address, block := range e.Earlier.Blocks {
		if block.IsStubbed() && address.Mode == addrs.Managed && isGoogles(address.Type) {
			originals[block.Stub] = address
		}
	}

	for address, resource := range e.Plan.Resources {
		stub := addrs.BlockOf(address)
		original, isStub := originals[stub]
		if !isStub || resource.Action() != planjson.Delete {
			continue
		}

		address = strings.Replace(address, stub.Resource.String(), original.Resource.String(), 1)
		resource.Type = original.Type
		loss, isLost := review.LossOf(resource)
		isVacated := slices.ContainsFunc(e.Vacated, func(start string) bool { return strings.HasPrefix(original.String()+".", start) })
		if mayStay := isVacated || e.Earlier.Blocks[original].SetsDeletionPolicy; isLost && !mayStay {
			v.find(describeLoss(address, loss, nil))
		} else {
			v.skip(address, "the change takes it out, and as of "+e.From+" a stub stood in its place")
		}
	}
	return v
}

func describeLoss(address string, loss review.Loss, forcing []string) report.Finding {
	finding := report.Finding{Kind: report.Destructive, Resource: address, Attributes: forcing}
	stake := "It holds data"
	if loss.Kind == review.Downtime {
		stake = "It serves traffic"
	}

	if loss.IsReplaced {
		cause := cmp.Or(strings.Join(forcing, ", "), "replace_triggered_by")
		finding.Reason = stake + ", and the change replaces it. That is forced by " + cause + "."
	} else {
		finding.Reason = stake + ", and the change deletes it."
		finding.Fix = "If it has only a new address, add a moved block."
	}
	return finding
}
