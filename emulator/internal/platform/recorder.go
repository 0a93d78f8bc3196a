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
	// depth counts the calls in progress from one service to another.
	depth int
}

// Record serves a request, and gives it an entry if it writes or if it needed something that was not there.
func (w *World) Record(service *Service, handler *Handler, serve func() (any, error)) (any, error) {
	if !w.KeepJournal {
		return serve()
	}
	entry := &journal.Entry{
		Write: handler.Writes, Action: handler.Permission[strings.LastIndexByte(handler.Permission, '.')+1:],
		Object: string(w.Name(service.Name, handler.Object)), Service: service.Name + domain, Modelled: service.Modelled,
	}
	w.current = entry
	reply, err := serve()
	refused, _ := errors.AsType[*Error](err)
	if refused != nil {
		w.refuse(refused.Code, refused.Error())
	}
	w.current = nil
	if entry.Write || NotEmulated.Caused(err) || slices.ContainsFunc(entry.Needs, func(need journal.Need) bool { return !need.Met }) {
		w.entries = append(w.entries, entry)
		entry.Number = len(w.entries)
	}
	return reply, err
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
