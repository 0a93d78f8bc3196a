package judge

import (
	"fmt"
	"slices"
	"strings"

	"steady.local/steady/internal/command/rehearse/needs"
	"steady.local/steady/internal/command/rehearse/report"
	"steady.local/steady/internal/engine/addrs"
)

// findUnmetNeeds reports the resources that need something which is missing, or which exists in time only if the engine happens to create
// it first.
func findUnmetNeeds(e Evidence) Verdict {
	findings := slices.Clone(e.Needs.Findings)
	for i, f := range findings {
		if f.Waiter != "" && e.wouldMakeCycle(f) {
			findings[i].Waiter, findings[i].Awaited = "", ""
			findings[i].Fix = fmt.Sprintf("A depends_on between the modules would make a cycle. Put %s in the depends_on of an output, or pass on one of "+
				"its attributes, so that %s reads a value that waits for it.", addrs.BlockOf(f.Needs), addrs.BlockOf(f.Resource))
		}
	}
	return Verdict{Findings: findings, Notes: e.Needs.Notes}
}

// wouldMakeCycle reports whether the depends_on that a finding advises would make a cycle. A depends_on that involves a module applies to
// all of the module's resources. So if A is to wait for B, there is a cycle if any resource in B already waits for one in A.
func (e Evidence) wouldMakeCycle(f report.Finding) bool {
	steps := strings.Split(f.Waiter, ".")
	awaited := strings.Join(append(steps[:len(steps)-2], f.Awaited), ".")
	isIn := func(block addrs.Block, whole string) bool { return strings.HasPrefix(block.String()+".", whole+".") }

	return slices.ContainsFunc(e.Resources, func(r needs.Resource) bool {
		return isIn(r.Block, awaited) && slices.ContainsFunc(r.After, func(earlier addrs.Block) bool { return isIn(earlier, f.Waiter) })
	})
}

// lostARace reports whether a resource may have been created before something that it needs. If so, its later behaviour on the emulator is
// no evidence of what Google would do.
func (e Evidence) lostARace(address string) bool {
	block := addrs.BlockOf(address)
	return slices.ContainsFunc(e.Needs.Findings, func(f report.Finding) bool {
		return f.Needs != "" && addrs.BlockOf(f.Resource) == block
	})
}

// isUnawaited reports whether another resource uses a resource and does not wait for it. The engine then destroys the two in either order,
// and the missing depends_on, which is reported already, cures that too.
func (e Evidence) isUnawaited(address string) bool {
	block := addrs.BlockOf(address)
	return slices.ContainsFunc(e.Needs.Findings, func(f report.Finding) bool {
		return f.Needs != "" && addrs.BlockOf(f.Needs) == block
	})
}
