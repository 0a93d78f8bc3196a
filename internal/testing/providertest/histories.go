package providertest

import (
	"flag"
	"maps"
	"os"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"steady.local/steady/emulator"
	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/provider/catalog/release"
)

// Histories plays so many random histories, or as many as STEADY_HISTORIES says: configurations,
// other writers, imports and faults in any order, under each behaviour of the emulator. They are
// seeded, unless -rapid.seed says otherwise.
func Histories(t *testing.T, open Open, count int) {
	if asked, err := strconv.Atoi(os.Getenv("STEADY_HISTORIES")); err == nil {
		count = asked
	}
	// The types of grant are one implementation, so together they get one type's share.
	groups := map[string][]*table{}
	for _, resourceType := range release.Types() {
		name := resourceType.Name
		if resourceType.Grant != "" {
			name = "grants"
		}
		groups[name] = append(groups[name], tableOf(resourceType))
	}
	settings := map[string]string{"rapid.checks": strconv.Itoa(count/len(groups) + 1), "rapid.nofailfile": "true"}
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		settings["rapid.seed"] = "1"
	}
	for name, setting := range settings {
		if err := flag.Set(name, setting); err != nil {
			t.Fatal(err)
		}
	}
	behaviors := emulator.Behaviors()
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rapid.Check(t, func(t *rapid.T) {
				behavior := rapid.SampledFrom(slices.Sorted(maps.Keys(behaviors))).Draw(t, "behavior")
				provider := rapid.SampledFrom(providers).Draw(t, "provider")
				tb := groups[name][rapid.IntRange(0, len(groups[name])-1).Draw(t, "type")]
				s := story{world: newWorld(t, open, tb, behaviors[behavior], value.MustParse(provider)), random: t, config: tb.base()}
				if s.apply(s.config); tb.Grant == "" {
					(&history{story: s}).play()
				} else {
					(&grantHistory{story: s, parents: map[string]*parent{}}).play()
				}
			})
		})
	}
}

var providers = []string{`{}`, `{"default_labels": {"one": "default", "unit": ""}}`}

// story is what the histories of objects and of grants share: a world, and its configuration.
type story struct {
	*world
	random *rapid.T
	// chosen has the values of the configured rows.
	chosen map[string]value.Value
	config value.Value
}

func (s *story) makeMoves(moves ...func()) {
	for range rapid.IntRange(2, 7).Draw(s.random, "moves") {
		moves[rapid.IntRange(0, len(moves)-1).Draw(s.random, "move")]()
	}
}

// inHistories leaves out stamps, the lock, and rows that would stop a replacement or need a stamp.
func inHistories(s setting) bool {
	f := s.path.Field()
	return f.Kind != schema.Retained && !needsRevisionName(s) && !slices.Contains([]string{"is_locked", "deletion_protection", "deletion_policy"}, f.Name)
}

// changeRows returns the chosen rows with a few set, changed or removed.
func (s *story) changeRows() map[string]value.Value {
	chosen := map[string]value.Value{}
	maps.Copy(chosen, s.chosen)
	for range rapid.IntRange(1, 4).Draw(s.random, "changes") {
		if rapid.IntRange(0, 10).Draw(s.random, "kind") > 6 && len(chosen) > 0 {
			delete(chosen, rapid.SampledFrom(slices.Sorted(maps.Keys(chosen))).Draw(s.random, "remove"))
			continue
		}
		// Rapid favours small numbers, and a table's first rows are no more important than its last.
		if row := s.settings[rapid.Uint32().Draw(s.random, "row")*2654435761>>8%uint32(len(s.settings))]; inHistories(row) {
			chosen[row.name] = rapid.SampledFrom(row.values).Draw(s.random, row.name)
		}
	}
	return chosen
}

func (s *story) withRows(chosen map[string]value.Value) value.Value {
	config := s.base()
	for _, row := range s.settings {
		if v, ok := chosen[row.name]; ok {
			config = s.with(config, row, v)
		}
	}
	return config
}

// moveTo applies a configuration, perhaps with a fault on the way, and requires promise 2 of a replacement.
func (s *story) moveTo(config value.Value) Action {
	s.random.Logf("apply %s", config)
	s.wire.reset(rapid.IntRange(0, 12).Draw(s.random, "fault at"), rapid.SampledFrom(faults).Draw(s.random, "fault"))
	action := s.apply(config)
	s.wire.reset(0, fault{})
	if action == Replace && !s.differs(config, setting.immutable) {
		s.t.Fatalf("replaced on the way from %s to %s", s.config, config)
	}
	return action
}

// differs reports whether any such row has another value in that configuration than in the last.
func (s *story) differs(config value.Value, is func(setting) bool) bool {
	return slices.ContainsFunc(s.settings, func(row setting) bool { return is(row) && !row.in(config).Equal(row.in(s.config)) })
}

// dropsProject reports whether a configuration stops naming the project. That is a defaulted
// setting, so with no record the resource stays, and no fresh one is like it.
func (s *story) dropsProject(config value.Value) bool {
	return config.Get("project").IsNull() && s.config.Get("project").Exists()
}
