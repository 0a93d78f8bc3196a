package terraform

import (
	"testing"

	"steady.local/steady/internal/catalog"
	"steady.local/steady/internal/providertest"
	"steady.local/steady/internal/value"
)

// An engine plans again in the apply, with its unknowns resolved, and stops if a known value moved.
func TestAPlanHoldsWhenItsUnknownsAreResolved(t *testing.T) {
	for _, resourceType := range catalog.Types() {
		t.Run(resourceType.Name, func(t *testing.T) {
			t.Parallel()
			providertest.EachUnknown(t, open, resourceType, func(opened providertest.Engine, vague, resolved value.Value) {
				e := opened.(*engine)
				first, _ := e.planFrom(e.state, vague)
				second, err := e.planFrom(e.state, resolved)
				if err != nil || len(first.RequiresReplace) > 0 {
					return // The rest is moot.
				}
				if len(second.RequiresReplace) > 0 {
					t.Errorf("only the second plan of %s replaces", vague)
				} else if err := keepsPromises("", e.value(first.PlannedState), e.value(second.PlannedState)); err != nil {
					t.Errorf("%s, resolved to %s: %v", vague, resolved, err)
				}
			})
		})
	}
}
