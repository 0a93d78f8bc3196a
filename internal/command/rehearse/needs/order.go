package needs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"steady.local/steady/emulator/journal"
	"steady.local/steady/internal/command/rehearse/report"
)

// race is a resource that needs what any one of some others makes, and waits for none of them.
type race struct {
	resource *Resource
	makers   []*Resource
	need     journal.Need
}

// reportRaces gives one finding for each depends_on to add. It leaves out those that adding another would imply.
func (j *judge) reportRaces() {
	slices.SortFunc(j.races, func(a, b race) int {
		return cmp.Or(cmp.Compare(a.resource.Address, b.resource.Address), cmp.Compare(describe(a.need.Thing), describe(b.need.Thing)))
	})
	var kept []race
	// missing has the blocks that each block should wait for.
	missing := map[string][]string{}
	for _, r := range j.races {
		// One that waits for the resource is the last choice, since depends_on would make a cycle.
		maker := slices.MinFunc(r.makers, func(a, b *Resource) int {
			return cmp.Or(cmp.Compare(waits(a, r.resource), waits(b, r.resource)), cmp.Compare(a.Address, b.Address))
		})
		if !slices.Contains(missing[r.resource.Block], maker.Block) {
			missing[r.resource.Block] = append(missing[r.resource.Block], maker.Block)
			kept = append(kept, race{r.resource, []*Resource{maker}, r.need})
		}
	}
	for _, r := range kept {
		maker := r.makers[0]
		isImplied := slices.ContainsFunc(r.resource.After, func(earlier string) bool { return slices.Contains(missing[earlier], maker.Block) })
		if !isImplied {
			j.Findings = append(j.Findings, r.finding(maker))
		}
	}
}

// waits is 1 if a resource waits for another, and else 0.
func waits(r, other *Resource) int { return min(1, slices.Index(r.After, other.Block)+1) }

func (r race) finding(maker *Resource) report.Finding {
	waiter, awaited := siblings(r.resource.Block, maker.Block)
	f := report.Finding{
		Kind: report.LuckOfOrder, Resource: r.resource.Address, Needs: maker.Address,
		Reason: fmt.Sprintf("It needs %s, and does not wait for %s.", describe(r.need.Thing), maker.Address),
		Fix:    fmt.Sprintf("Add depends_on = [%s] to %s.", awaited, waiter),
	}
	switch {
	case maker.Block == r.resource.Block:
		f.Fix = "Instances of one block cannot wait for each other, so give one of the two a block of its own."
	case waits(maker, r.resource) == 1:
		f.Kind, f.Reason = report.Refused, fmt.Sprintf("It needs %s, but %s is made only after it.", describe(r.need.Thing), maker.Address)
		f.Fix = fmt.Sprintf("Take the reference to it out of %s, and add depends_on = [%s] to %s.", maker.Block, awaited, waiter)
	case r.resource.Data:
		f.Kind, f.Reason = report.Refused, fmt.Sprintf("The plan reads %s, before %s has made it.", describe(r.need.Thing), maker.Address)
	}
	return f
}

// siblings returns the block or module call that has to wait, and how its own module calls the one to wait for.
func siblings(from, to string) (waiter, awaited string) {
	head := func(address string) string {
		if steps := strings.SplitN(address, ".", 3); steps[0] == "module" {
			return "module." + steps[1]
		}
		return address
	}
	for shared := head(from); shared != from && shared == head(to); shared = head(from) {
		waiter, from, to = waiter+shared+".", from[len(shared)+1:], to[len(shared)+1:]
	}
	return waiter + head(from), head(to)
}
