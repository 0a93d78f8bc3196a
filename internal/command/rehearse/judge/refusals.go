package judge

import (
	"steady.local/steady/internal/command/planjson"
	"steady.local/steady/internal/command/rehearse/report"
	"steady.local/steady/internal/command/rehearse/scratch"
)

// findRefusals finds what Google would refuse in the apply, and lists what the failed apply kept from being checked.
func findRefusals(e Evidence) Verdict {
	var v Verdict
	if len(e.ApplyFailures) == 0 {
		return v
	}

	for _, f := range e.ApplyFailures {
		switch {
		case f.isStoppedOnPurpose() && isLoss(e.Plan.Resources[f.Address]): // findLosses reports it.
			v.skip(f.Address, "its deletion protection stops the apply")
		case f.isStoppedOnPurpose():
			v.find(report.Finding{
				Kind: report.Refused, Resource: f.Address, Reason: "The change deletes or replaces it, and its deletion protection stops the apply.",
				Fix: "Switch the protection off, and apply that first.",
			})
		case f.isRefusal():
			v.find(report.Finding{Kind: report.Refused, Resource: f.Address, Reason: f.Refusal, Fix: f.cure()})
			for _, message := range f.Further {
				v.find(report.Finding{Kind: report.Refused, Resource: f.Address, Reason: message})
			}
		default:
			v.skip(f.subject(), "the apply failed: "+f.Said)
		}
	}

	for _, address := range e.Unreached() {
		v.skip(address, "the apply stopped before it")
	}
	v.skip("the second plan and the destroy", "the apply failed")
	return v
}

// Unreached returns the new resources of Google's that a failed apply did not try to make.
func (e Evidence) Unreached() []string {
	reached := map[string]bool{}
	for _, r := range e.Resources {
		reached[r.Address] = true
	}
	for _, f := range e.ApplyFailures {
		reached[f.Address] = true
	}

	var addresses []string
	for address, r := range e.Plan.Resources {
		if isGoogles(r.Type) && r.Action() == planjson.Create && !reached[address] {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// WouldBeRefused is the reason that is given for the stub of a refused block, which is stubbed so that the blocks after it can be
// rehearsed.
const WouldBeRefused = "Google would refuse it"

// RefusalsInTheWay returns the blocks that were refused, if that kept the apply from reaching other blocks.
func (e Evidence) RefusalsInTheWay() scratch.Gaps {
	gaps := scratch.NewGaps()
	if len(e.Unreached()) == 0 {
		return gaps
	}

	for _, f := range e.ApplyFailures {
		if f.isRefusal() && e.canStub(f.block()) {
			gaps.Blocks[f.block()] = WouldBeRefused
		}
	}
	return gaps
}

// cure is the advice for a refusal, where there is any.
func (f Failure) cure() string {
	if !f.IsInUse {
		return ""
	}
	return "The engine deletes it before it changes what uses it. Apply create_before_destroy to it first, with a name that changes " +
		"whenever it is replaced. Or take it out of use in one apply, and delete it in the next."
}

func (f Failure) isStoppedOnPurpose() bool { return f.IsProtected && f.Address != "" }

// isRefusal reports whether Google would refuse the resource too.
func (f Failure) isRefusal() bool { return f.Refusal != "" && f.Gap == "" && f.Address != "" }

// unexplained returns the first failure that is no deliberate protection, or else the first of all.
func unexplained(failures []Failure) Failure {
	for _, f := range failures {
		if !f.isStoppedOnPurpose() {
			return f
		}
	}
	return failures[0]
}
