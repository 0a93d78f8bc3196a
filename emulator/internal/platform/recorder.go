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
	// current is the entry of the request, or of the pending work, that is being served. It is nil with no journal.
	current *journal.Entry
	// sources holds the entries that made each thing that still exists.
	sources map[journal.Thing][]*journal.Entry
	// missing holds the needs for which an entry is about to be refused.
	missing map[*journal.Entry][]journal.Need
	// waiting holds the needs that were not met, by the name of what could meet them.
	waiting map[Name][]waiter
	// action is that of the request that is being served, with or without a journal.
	action string
	// depth counts the calls in progress from one service to another.
	depth int
}

// waiter is a need that was not met, at an index of an entry's Needs.
type waiter struct {
	entry *journal.Entry
	index int
	meets func(journal.Thing) bool
}

func newRecorder() recorder {
	return recorder{sources: map[journal.Thing][]*journal.Entry{}, missing: map[*journal.Entry][]journal.Need{}, waiting: map[Name][]waiter{}}
}

// Record serves a request, and gives it an entry.
func (w *World) Record(service *Service, handler *Handler, serve func() (any, error)) (any, error) {
	w.action = handler.Permission[strings.LastIndexByte(handler.Permission, '.')+1:]
	if !w.KeepJournal {
		return serve()
	}
	entry := &journal.Entry{
		Write: handler.Writes, Action: w.action, Object: string(w.Name(service.Name, handler.Object)), Service: service.Name + domain, Fidelity: journal.Generic,
	}
	if handler.Modelled {
		entry.Fidelity = journal.Modelled
	}
	w.add(entry)
	w.current = entry
	reply, err := serve()
	if refused, ok := errors.AsType[*Error](err); ok {
		w.refuse(refused.Code, refused.Error())
	}
	if NotEmulated.Caused(err) {
		entry.Fidelity = journal.NotEmulated
	}
	w.current = nil
	return reply, err
}

// RecordUnserved gives an entry to a request that no method matched.
func (w *World) RecordUnserved(host string, r *Request, refused *Error) {
	if w.KeepJournal {
		w.add(&journal.Entry{
			Write: r.Method != http.MethodGet && r.Method != http.MethodConnect, Action: r.Method, Object: host + r.Path, Service: host,
			Fidelity: journal.NotEmulated, Refusal: &journal.Refusal{Status: refused.Code, Message: refused.Error()},
		})
	}
}

func (w *World) add(entry *journal.Entry) {
	w.entries = append(w.entries, entry)
	entry.Number = len(w.entries)
}

// needed adds a need to the current entry, once.
func (w *World) needed(r requirement, proceed bool) {
	entry := w.current
	if entry == nil || w.depth > 0 || slices.ContainsFunc(entry.Needs, func(other journal.Need) bool { return other.Thing == r.Thing }) {
		return
	}
	// What no write made was there from the start, and then the need depends on no write at all.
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

func (w *World) refuse(status int, message string) {
	if w.current == nil {
		return
	}
	w.current.Refusal = &journal.Refusal{Status: status, Message: message, Missing: w.missing[w.current]}
	delete(w.missing, w.current)
}

// Failed records that the operation of a write that was accepted has failed.
func (w *World) Failed(message string) { w.refuse(http.StatusOK, message) }

// About names the object of the current request, where its path does not.
func (w *World) About(name Name) {
	if w.current != nil && w.depth == 0 {
		w.current.Object = string(name)
	}
}

// Made records that the current request has brought a thing into being.
func (w *World) Made(name Name) { w.made(thing(name)) }

func (w *World) made(made journal.Thing) {
	if w.current == nil {
		return
	}
	w.current.Made = append(w.current.Made, made)
	w.sources[made] = append(w.sources[made], w.current)
	for _, waiter := range w.waiting[Name(made.Name)] {
		if need := &waiter.entry.Needs[waiter.index]; waiter.entry != w.current && waiter.meets(made) {
			need.MetLaterBy = append(slices.Clip(need.MetLaterBy), journal.Source{Entry: w.current.Number, Thing: made})
		}
	}
}

// Unmade records that a thing has gone, so that its makers meet no later need.
func (w *World) Unmade(name Name) { delete(w.sources, thing(name)) }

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
func (w *World) Journal() []journal.Entry {
	entries := make([]journal.Entry, len(w.entries))
	for i, entry := range w.entries {
		entries[i] = *entry
		entries[i].Needs, entries[i].Made = slices.Clone(entry.Needs), slices.Clone(entry.Made)
	}
	return entries
}
