package providertest

import (
	"maps"
	"slices"

	"pgregory.net/rapid"

	"steady.local/steady/internal/core/apimap"
	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/provider/catalog"
)

// history is what has happened to a type that is one API object.
type history struct {
	story
	// sidecar is 0 for none, 1 for last, 2 for first.
	sidecar int
	// reversed lists the volumes backwards.
	reversed bool
	// others are the changes by other writers that must still be there.
	others []outsider
	// unrecorded holds from an import to the next update, and imported until a replacement.
	unrecorded, imported bool
}

func (h *history) play() {
	h.makeMoves(h.reconfigure, h.reconfigure, h.reconfigure, h.reconfigure, h.share, h.drift, h.importAgain)
}

func (h *history) compose(chosen map[string]value.Value, sidecar int, reversed bool) value.Value {
	config := h.withRows(chosen)
	if name, hasVolumes := h.setting("volumes.name"); hasVolumes && reversed && name.in(config).Exists() {
		volumes := slices.Clone(config.Get(name.list()...).Items())
		slices.Reverse(volumes)
		config = config.Set(value.List(volumes...), name.list()...)
	}
	if _, hasContainers := h.setting("containers.name"); hasContainers && sidecar > 0 {
		config = h.withSidecar(config, sidecar == 2)
	}
	return config
}

func (h *history) reconfigure() {
	chosen, sidecar, reversed := h.changeRows(), h.sidecar, rapid.Bool().Draw(h.random, "reversed")
	if rapid.IntRange(0, 4).Draw(h.random, "rearrange") == 4 {
		sidecar = rapid.IntRange(0, 2).Draw(h.random, "sidecar")
	}
	config, fresh := h.compose(chosen, sidecar, reversed), h.twin()
	if h.unrecorded && h.dropsProject(config) {
		return
	}
	if _, err := fresh.try(config); err != nil {
		return // The rows do not go together.
	}
	h.noteOwnership(config, sidecar)
	before := h.live(h.config)
	action := h.moveTo(config)
	if action == Replace {
		h.others, h.imported, h.unowned = nil, false, nil
	} else {
		h.noIdleRevision(before, h.live(config))
	}
	h.unrecorded = h.unrecorded && action == Nothing
	h.chosen, h.sidecar, h.reversed, h.config = chosen, sidecar, reversed, config
	h.forgetsHistory(fresh)
}

// noteOwnership works out what a new configuration takes over from others, and whether it meets
// promise 3's exception for defaulted settings that Steady has no record of.
func (h *history) noteOwnership(config value.Value, sidecar int) {
	dropped := func(s setting) bool { return s.defaulted() && s.in(h.config).Exists() && s.in(config).IsNull() }
	moved := sidecar != h.sidecar
	// With no record of what the server filled in, a default that is not the documented one is such a setting.
	resized := moved || h.differs(config, func(s setting) bool { return endsIn(s.name, "limits.cpu") })
	if h.unrecorded && (moved || h.differs(config, dropped)) || h.imported && h.behavior.DefaultMemory != "" && resized {
		h.unowned = h.defaultedMembers()
	}
	// A container with a new name is a new container, and what others did to the old one goes.
	if name, ok := h.setting("containers.name"); ok && !name.in(config).Equal(name.in(h.config)) &&
		slices.ContainsFunc(h.others, func(o outsider) bool { return o.inContainer }) {
		h.others = slices.DeleteFunc(h.others, func(o outsider) bool { return o.inContainer })
		h.unowned = append(h.unowned, "memory")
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
	for _, o := range h.others {
		if !slices.Contains(h.unowned, o.member()) {
			h.must(fresh.edit(h.config, o.apply))
		}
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
	if len(h.chosen) == 0 || h.NoUpdate {
		return
	}
	s, _ := h.setting(rapid.SampledFrom(slices.Sorted(maps.Keys(h.chosen))).Draw(h.random, "drift"))
	if s.immutable() || !s.reachesCloud() || s.path.Field().Type == schema.Map || s.path.Field().Name == "name" {
		return
	}
	drifted := maps.Clone(h.chosen)
	drifted[s.name] = s.values[(slices.IndexFunc(s.values, h.chosen[s.name].Equal)+1)%len(s.values)]
	codec, before := apimap.Codec{Fields: h.Fields}, h.live(h.config)
	err := h.edit(h.config, func(live value.Value) value.Value {
		return codec.Write(h.config, h.compose(drifted, h.sidecar, h.reversed), live)
	})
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

// importAgain requires that the apply after an import writes nothing, unless the cloud does not
// show the import what the configuration holds. The promises hold either way.
func (h *history) importAgain() {
	hidden := h.behavior.DropEmptyRunLabels && h.API != catalog.Buckets || h.behavior.MappingDropsMetadata && h.NoUpdate ||
		h.differs(h.base(), setting.hiddenFromImport)
	var action Action
	if hidden {
		h.must(h.engine.Import(h.importID(h.config)))
		action = h.apply(h.config)
	} else {
		action = h.reimport(h.config)
	}
	h.unrecorded, h.imported = action == Nothing, true
	fresh := h.twin()
	fresh.apply(h.config)
	h.forgetsHistory(fresh)
}
