package lifecycle

import (
	"steady.local/steady/internal/core/plan"
	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/provider/catalog"
)

// Claim returns the instance as owned by a configuration that needed no update. It is for an engine
// that saves each run's configuration.
func Claim(t *catalog.Type, instance Instance, config value.Value) Instance {
	state := withClaimedKeys(t.Fields, instance.State, config)
	applied := plan.Applied{Fields: t.Fields, Config: config, Prior: state, Planned: state, Result: state, Record: instance.Private.Record}
	instance.State, instance.Private.Record = state, applied.NextRecord()
	return instance
}

// withClaimedKeys puts into state the keys that the configuration took up with no update, because the
// cloud had them already. The planner removes only keys that state holds.
func withClaimedKeys(fields schema.Fields, state, written value.Value) value.Value {
	for _, f := range fields {
		if f.Kind == schema.Group && state.Get(f.Name).Exists() {
			state = state.Set(withClaimedKeys(f.Fields, state.Get(f.Name), written.Get(f.Name)), f.Name)
		}
		for key, claimed := range written.Get(f.Name).Members() {
			if f.All == "" || state.Get(f.Name, key).Exists() || !state.Get(f.All, key).Equal(claimed) {
				continue
			}
			if state = state.Set(claimed, f.Name, key); f.Merged != "" {
				state = state.Set(claimed, f.Merged, key)
			}
		}
	}
	return state
}
