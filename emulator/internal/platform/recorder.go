package platform

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"steady.local/steady/emulator/journal"
)

// recorder keeps the journal.
type recorder struct {
	entries []*journal.Entry
	// sources maps each thing that exists to the journal entries that made it.
	sources map[journal.Thing][]*journal.Entry
	// missing holds the unmet needs of each request that is about to be refused, by its journal entry.
	missing map[*journal.Entry][]journal.Need
	// waiting holds the unmet needs, under the name of the object whose creation could meet them.
	waiting map[Name][]waiter
}

// trace links a request to its entry in the journal.
type trace struct {
	// entry is nil if no journal is kept, or if nothing is to be recorded.
	entry *journal.Entry
	// action is the verb of the request, such as get or create. It is set with or without a journal.
	action string
	// isInternal is set in a call from one emulated service to another. Such a call's needs are not checked.
	isInternal bool
}

// waiter points to a need that was not met, which is entry.Needs[index]. meets reports whether something that a later write creates would
// have met it.
type waiter struct {
	entry *journal.Entry
	index int
	meets func(journal.Thing) bool
}

func newRecorder() *recorder {
	return &recorder{sources: map[journal.Thing][]*journal.Entry{}, missing: map[*journal.Entry][]journal.Need{}, waiting: map[Name][]waiter{}}
}

// Record serves a request, and records it in a new journal entry. The request gets its own World, which points to that entry.
func (w *World) Record(service *Service, handler *Handler, serve func(*World) (any, error)) (any, error) {
	action := handler.Permission[strings.LastIndexByte(handler.Permission, '.')+1:]
	own := &World{w.cloud, trace{action: action}}
	if !w.KeepJournal {
		return serve(own)
	}

	own.entry = &journal.Entry{
		Request: handler.Permission, Write: handler.Writes, Action: action, Object: string(w.Name(service.Name, handler.Object)), Service: service.Name + domain, Fidelity: journal.Generic,
	}
	if handler.Modelled {
		own.entry.Fidelity = journal.Modelled
	}
	w.add(own.entry)

	reply, err := serve(own)
	if refused, ok := errors.AsType[*Error](err); ok {
		own.refuse(refused.journalled())
	}
	if NotEmulated.Caused(err) {
		own.entry.Fidelity = journal.NotEmulated
		own.entry.Refusal.Kind = journal.Unserved
	}
	return reply, err
}

// Unrecorded returns a World whose effects go into no journal entry. It is used to make up objects that are assumed to exist.
func (w *World) Unrecorded() *World { return &World{w.cloud, trace{isInternal: true}} }

// internal returns the World for a call that the request makes of another service.
func (w *World) internal() *World {
	inner := *w
	inner.isInternal = true
	return &inner
}

// RecordUnserved gives an entry to a request that no method matched.
func (w *World) RecordUnserved(host string, r *Request, refused *Error) {
	if w.KeepJournal {
		w.add(&journal.Entry{
			Write: r.Method != http.MethodGet && r.Method != http.MethodConnect, Action: r.Method, Object: host + r.Path, Service: host,
			Fidelity: journal.NotEmulated, Refusal: &journal.Refusal{Status: refused.Code, Message: refused.Error(), Kind: journal.Unserved},
		})
	}
}

func (r *recorder) add(entry *journal.Entry) {
	r.entries = append(r.entries, entry)
	entry.Number = len(r.entries)
}

// needed adds a need to the request's journal entry, unless the entry has it already. proceed is false if the request is about to be
// refused because of that need.
func (w *World) needed(r requirement, proceed bool) {
	entry := w.entry
	if entry == nil || w.isInternal || slices.ContainsFunc(entry.Needs, func(other journal.Need) bool { return other.Thing == r.Thing }) {
		return
	}

	// MetBy lists the earlier writes that this request depends on. It stays empty if something that no write created, such as an API that is
	// enabled by default, meets the need too.
	if !slices.ContainsFunc(r.metBy, func(source journal.Thing) bool { return len(w.sources[source]) == 0 }) {
		for _, source := range r.metBy {
			for _, maker := range w.sources[source] {
				if maker != entry {
					r.MetBy = append(r.MetBy, journal.Source{Entry: maker.Number, Thing: source})
				}
			}
		}
	}

	if !r.Met {
		for _, name := range r.names {
			w.waiting[name] = append(w.waiting[name], waiter{entry, len(entry.Needs), r.meets})
		}
	}

	if !proceed {
		w.missing[entry] = append(w.missing[entry], r.Need)
	}

	entry.Needs = append(entry.Needs, r.Need)
}

func (w *World) refuse(refusal journal.Refusal) {
	if w.entry == nil {
		return
	}
	refusal.Missing = w.missing[w.entry]
	w.entry.Refusal = &refusal
	delete(w.missing, w.entry)
}

// Failed records that the operation of a write that was accepted has failed.
func (w *World) Failed(message string) {
	w.refuse(journal.Refusal{Status: http.StatusOK, Message: message})
}

// FailedInUse is Failed for the deletion of an object that another one uses.
func (w *World) FailedInUse(message string) {
	w.refuse(journal.Refusal{Status: http.StatusOK, Message: message, IsInUse: true})
}

// About tells the journal which object the request is about, where the request's path does not say.
func (w *World) About(name Name) {
	if w.entry != nil && !w.isInternal {
		w.entry.Object = string(name)
	}
}

// Made records that the request has brought a thing into being.
func (w *World) Made(name Name) { w.made(thing(name)) }

func (w *World) made(made journal.Thing) {
	w.noteBirth(made)
	if w.OnMade != nil {
		w.OnMade(made)
	}
	if w.entry == nil {
		return
	}
	w.entry.Made = append(w.entry.Made, made)
	w.sources[made] = append(w.sources[made], w.entry)
	for _, waiter := range w.waiting[Name(made.Name)] {
		if need := &waiter.entry.Needs[waiter.index]; waiter.entry != w.entry && waiter.meets(made) {
			need.MetLaterBy = append(slices.Clip(need.MetLaterBy), journal.Source{Entry: w.entry.Number, Thing: made})
		}
	}
}

// Unmade records that a thing was deleted, so that the writes which made it no longer count as meeting a later request's need.
func (r *recorder) Unmade(name Name) { delete(r.sources, thing(name)) }

func thing(name Name) journal.Thing {
	kind := journal.Object
	switch name.Service() + " " + name.Collection() {
	case "serviceusage services":
		kind = journal.API
	case "iam serviceAccounts":
		kind = journal.Account
	case "secretmanager versions":
		kind = journal.SecretVersion
	}
	return journal.Thing{Kind: kind, Name: string(name)}
}

// Journal returns a copy of the entries so far.
func (r *recorder) Journal() []journal.Entry {
	entries := make([]journal.Entry, len(r.entries))
	for i, entry := range r.entries {
		entries[i] = *entry
		entries[i].Needs, entries[i].Made = slices.Clone(entry.Needs), slices.Clone(entry.Made)
	}
	return entries
}
