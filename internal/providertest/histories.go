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
	"steady.local/steady/internal/catalog"
	"steady.local/steady/internal/document"
	"steady.local/steady/internal/plan"
	"steady.local/steady/internal/value"
)

// Histories plays so many random histories, or as many as STEADY_HISTORIES says: configurations,
// other writers, imports and faults in any order, under each behaviour of the emulator. They are
// seeded, unless -rapid.seed says otherwise.
func Histories(t *testing.T, open Open, count int) {
	if asked, err := strconv.Atoi(os.Getenv("STEADY_HISTORIES")); err == nil {
		count = asked
	}
	var tables []*table
	for _, resourceType := range catalog.Types() {
		if resourceType.Grant == "" {
			tables = append(tables, tableOf(resourceType))
		}
	}
	settings := map[string]string{"rapid.checks": strconv.Itoa(count/len(tables) + 1), "rapid.nofailfile": "true"}
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		settings["rapid.seed"] = "1"
	}
	for name, setting := range settings {
		if err := flag.Set(name, setting); err != nil {
			t.Fatal(err)
		}
	}
	behaviors := emulator.Behaviors()
	for _, tb := range tables {
		t.Run(tb.Name, func(t *testing.T) {
			t.Parallel()
			rapid.Check(t, func(t *rapid.T) {
				behavior := rapid.SampledFrom(slices.Sorted(maps.Keys(behaviors))).Draw(t, "behavior")
				provider := rapid.SampledFrom(providers).Draw(t, "provider")
				h := &history{world: newWorld(t, open, tb, behaviors[behavior], value.MustParse(provider)), random: t, chosen: map[string]value.Value{}}
				h.play()
			})
		})
	}
}

var providers = []string{`{}`, `{"default_labels": {"one": "default", "unit": ""}}`}

// history is a world, and what has happened in it.
type history struct {
	*world
	random *rapid.T
	// chosen has the configured rows' values. The sidecar is 0 for none, 1 for last, 2 for first.
	chosen  map[string]value.Value
	sidecar int
	config  value.Value
	// others are the changes by other writers that must still be there.
	others []outsider
	// unrecorded holds from an import to the next update. forgotten holds for good once a defaulted
	// setting has been taken out in that time, which is an exception to promise 3.
	unrecorded, forgotten bool
	// imported holds once the record of what the server filled in has been lost.
	imported bool
}

func (h *history) play() {
	h.config = h.base()
	h.apply(h.config)
	moves := []func(){h.reconfigure, h.reconfigure, h.reconfigure, h.reconfigure, h.share, h.drift, h.importAgain}
	for range rapid.IntRange(2, 7).Draw(h.random, "moves") {
		moves[rapid.IntRange(0, len(moves)-1).Draw(h.random, "move")]()
	}
}

// inHistories leaves out stamps, the lock, and rows that would stop a replacement or need a stamp.
func inHistories(s setting) bool {
	f := s.path.Field()
	return f.Kind != plan.Stamp && !needsRevisionName(s) && !slices.Contains([]string{"is_locked", "deletion_protection", "deletion_policy"}, f.Name)
}

func (h *history) compose(chosen map[string]value.Value, sidecar int) value.Value {
	config := h.base()
	for _, s := range h.settings {
		if v, ok := chosen[s.name]; ok {
			config = h.with(config, s, v)
		}
	}
	if _, hasContainers := h.setting("containers.name"); hasContainers && sidecar > 0 {
		config = h.withSidecar(config, sidecar == 2)
	}
	return config
}

// reconfigure changes a few rows at once, perhaps with a fault on the way.
func (h *history) reconfigure() {
	chosen, sidecar := maps.Clone(h.chosen), h.sidecar
	for range rapid.IntRange(1, 4).Draw(h.random, "changes") {
		switch kind := rapid.IntRange(0, 11).Draw(h.random, "kind"); {
		case kind == 11:
			sidecar = rapid.IntRange(0, 2).Draw(h.random, "sidecar")
		case kind > 6 && len(chosen) > 0:
			delete(chosen, rapid.SampledFrom(slices.Sorted(maps.Keys(chosen))).Draw(h.random, "remove"))
		default:
			// Rapid favours small numbers, and a table's first rows are no more important than its last.
			if s := h.settings[rapid.Uint32().Draw(h.random, "row")*2654435761>>8%uint32(len(h.settings))]; inHistories(s) {
				chosen[s.name] = rapid.SampledFrom(s.values).Draw(h.random, s.name)
			}
		}
	}
	config, fresh := h.compose(chosen, sidecar), h.twin()
	if h.unrecorded && config.Get("project").IsNull() && h.config.Get("project").Exists() {
		return // It would stay in its project, where this history could not follow it.
	}
	if _, err := fresh.try(config); err != nil {
		return // The rows do not go together.
	}
	h.random.Logf("apply %s", config)
	h.noteOwnership(config, sidecar)
	before := h.live(h.config)
	h.wire.reset(rapid.IntRange(0, 12).Draw(h.random, "fault at"), rapid.SampledFrom(faults).Draw(h.random, "fault"))
	action := h.apply(config)
	h.wire.reset(0, fault{})
	if action == Replace {
		if !h.differs(config, setting.immutable) {
			h.t.Fatalf("replaced on the way from %s to %s", h.config, config)
		}
		h.others, h.forgotten = nil, false
	} else {
		h.noIdleRevision(before, h.live(config))
	}
	h.unrecorded = h.unrecorded && action == Nothing
	h.chosen, h.sidecar, h.config = chosen, sidecar, config
	h.forgetsHistory(fresh)
}

// differs reports whether any such row has another value in that configuration than in the last.
func (h *history) differs(config value.Value, is func(setting) bool) bool {
	return slices.ContainsFunc(h.settings, func(s setting) bool { return is(s) && !s.in(config).Equal(s.in(h.config)) })
}

// noteOwnership works out what a new configuration takes over from others, and what it drops unrecorded.
func (h *history) noteOwnership(config value.Value, sidecar int) {
	dropped := func(s setting) bool {
		defaulted := s.has(func(f *plan.Field) bool { return f.Kind == plan.Defaulted }) || endsIn(s.name, "run.googleapis.com/ingress")
		return defaulted && s.in(h.config).Exists() && s.in(config).IsNull()
	}
	unseen := func(s setting) bool { return s.path.Field().Name == "force_override" }
	h.forgotten = h.forgotten || h.unrecorded && (h.differs(config, dropped) || h.differs(config, unseen) || sidecar != h.sidecar)
	// With no record, a default that is not the documented one passes for someone's choice.
	resized := sidecar != h.sidecar || h.differs(config, func(s setting) bool { return endsIn(s.name, "limits.cpu") })
	h.forgotten = h.forgotten || h.imported && h.behavior.DefaultMemory != "" && resized
	// The mount that the server added for Cloud SQL stays in its container, whichever comes first or has the port.
	portMoves := sidecar > 0 && h.differs(config, func(s setting) bool { return s.has(func(f *plan.Field) bool { return f.Name == "ports" }) })
	if sql, ok := h.setting("cloud_sql_instance.instances"); ok && (sidecar != h.sidecar || portMoves) {
		h.forgotten = h.forgotten || sql.in(h.config).Exists() && sql.in(config).Exists()
	}
	// A container with a new name is a new container, and what others did to the old one goes.
	if name, ok := h.setting("containers.name"); ok && !name.in(config).Equal(name.in(h.config)) {
		h.forgotten = h.forgotten || slices.ContainsFunc(h.others, func(o outsider) bool { return o.inContainer })
	}
	h.others = slices.DeleteFunc(h.others, func(o outsider) bool {
		s, contested := h.setting(o.row)
		return contested && !s.in(config).IsZero()
	})
}

// noIdleRevision requires promise 2: a revision is made only when the template changes.
func (h *history) noIdleRevision(before, after value.Value) {
	template := func(v value.Value) value.Value { return v.Get("template").Or(v.Get("spec", "template")) }
	if template(before).Equal(template(after)) && !latestRevision(before).Equal(latestRevision(after)) {
		h.t.Fatalf("a revision was made of an unchanged template")
	}
}

func latestRevision(v value.Value) value.Value {
	return v.Get("latestCreatedRevision").Or(v.Get("status", "latestCreatedRevisionName"))
}

// forgetsHistory requires promises 3 and 4: the cloud is a fresh one, plus what others set.
func (h *history) forgetsHistory(fresh *world) {
	if h.forgotten {
		return
	}
	for _, o := range h.others {
		h.must(fresh.edit(h.config, o.apply))
	}
	h.sameAs(fresh, h.config)
}

// share lets someone else set what the configuration does not, which must plan nothing.
func (h *history) share() {
	if len(outsiders[h.API]) == 0 {
		return
	}
	o := outsiders[h.API][rapid.IntRange(0, len(outsiders[h.API])-1).Draw(h.random, "outsider")]
	if s, contested := h.setting(o.row); contested && !s.in(h.config).IsNull() || o.inContainer && h.sidecar > 0 {
		return
	}
	if h.edit(h.config, o.apply) == nil {
		h.others = append(h.others, o)
		h.settled(h.config)
	}
}

// drift lets someone else change what the configuration holds, which must show and be undone.
func (h *history) drift() {
	if len(h.chosen) == 0 || h.API == catalog.DomainMappings {
		return
	}
	s, _ := h.setting(rapid.SampledFrom(slices.Sorted(maps.Keys(h.chosen))).Draw(h.random, "drift"))
	if s.immutable() || !s.reachesCloud() || s.path.Field().Type == plan.Map || s.path.Field().Name == "name" {
		return
	}
	drifted := maps.Clone(h.chosen)
	drifted[s.name] = s.values[(slices.IndexFunc(s.values, h.chosen[s.name].Equal)+1)%len(s.values)]
	codec, before := document.Codec{Fields: h.Fields}, h.live(h.config)
	err := h.edit(h.config, func(live value.Value) value.Value { return codec.Write(h.config, h.compose(drifted, h.sidecar), live) })
	if err != nil {
		return
	}
	matters := !h.essence(before, "").Equal(h.essence(h.live(h.config), ""))
	action := h.apply(h.config)
	if matters && action != Update {
		h.t.Fatalf("after %s drifted to %s, the plan was to %s", s.name, drifted[s.name], action)
	}
	h.unrecorded = h.unrecorded && action == Nothing
	fresh := h.twin()
	fresh.apply(h.config)
	h.forgetsHistory(fresh)
}

// importAgain is left out where the cloud hides a part of the configuration from an import.
func (h *history) importAgain() {
	hidden := h.behavior.DropEmptyRunLabels && h.API != catalog.Buckets || h.behavior.MappingDropsMetadata && h.API == catalog.DomainMappings
	// So is a maximum that the server put into a configured block: it cannot be told from one taken out.
	scaling := h.config.Get("template", "scaling")
	hidden = hidden || h.behavior.MaximumInTemplate && scaling.Exists() && scaling.Get("max_instance_count").IsNull()
	if !hidden && !h.differs(h.base(), setting.hiddenFromImport) {
		h.unrecorded, h.imported = h.reimport(h.config) == Nothing, true
	}
}
