// Package platform is what the emulated services have in common: requests and routes, errors, pages, masks, policies,
// the clock, pending work, the index of what exists, and the needs that cross from one API to another.
package platform

import (
	"hash/fnv"
	"path"
	"strconv"
	"time"

	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/store"
	"steady.local/steady/emulator/journal"
	"steady.local/steady/emulator/settings"
)

// Caller is the identity behind every request.
const Caller = "emulator@example.com"

// Options are the settings of a World that never change.
type Options struct {
	Behavior settings.Behavior
	// Prerequisites makes a request fail if something that it needs from another API is missing.
	Prerequisites bool
	// KeepJournal makes the world record each request.
	KeepJournal bool
	// Assume, if set, says whether a missing thing is to be taken as there.
	Assume func(journal.Need) bool
}

// World is the state that the services share. Its caller serialises all use.
type World struct {
	Options
	Store   *store.Store
	Weather settings.Weather

	services map[string]*Service
	states   map[string]any
	projects *store.Table[string]
	held     *store.Table[bool]
	// heldNames has the last segment of each identity in held.
	heldNames map[string]bool
	now       time.Time
	pending   map[string]task
	index
	recorder
}

// NewWorld returns the world that a store holds, with these services by name.
func NewWorld(s *store.Store, services map[string]*Service, options Options) *World {
	w := &World{
		Options: options, Store: s, services: services, states: map[string]any{}, pending: map[string]task{},
		projects: store.NewTable[string](s, "projects"), held: store.NewTable[bool](s, "held"), heldNames: map[string]bool{},
		index: newIndex(s), recorder: newRecorder(),
	}
	for identity := range w.held.Names("") {
		w.heldNames[path.Base(identity)] = true
	}
	for name, service := range services {
		if service.Open != nil {
			w.states[name] = service.Open(w)
		}
	}
	return w
}

// Now returns the time in whole microseconds, never the same twice: versions and etags are made from it.
func (w *World) Now() time.Time {
	now := time.Now().UTC().Truncate(time.Microsecond)
	if !now.After(w.now) {
		now = w.now.Add(time.Microsecond)
	}
	w.now = now
	return now
}

// Timestamp spells a time as most of Google's APIs do.
func Timestamp(t time.Time) string { return t.Format("2006-01-02T15:04:05.000000Z") }

// Project is a Google Cloud project.
type Project struct {
	ID, Number string
	// Called is whichever of the two the client used.
	Called string
}

// DefaultAccount returns the address of the account that workloads run as when they name none.
func (p Project) DefaultAccount() string { return p.Number + "-compute@developer.gserviceaccount.com" }

// agentDomains holds the service agents that are not at gcp-sa-SERVICE (cloud.google.com/iam/docs/service-agents).
var agentDomains = map[string]string{
	"run": "serverless-robot-prod", "storage": "gs-project-accounts", "compute": "compute-system", "cloudfunctions": "gcf-admin-robot",
	"sqladmin": "gcp-sa-cloud-sql", "composer": "cloudcomposer-accounts", "container": "container-engine-robot", "redis": "cloud-redis",
}

// Agent returns the address of the account with which a service acts in the project.
func (p Project) Agent(service string) string {
	domain, irregular := agentDomains[service]
	if !irregular {
		domain = "gcp-sa-" + service
	}
	return "service-" + p.Number + "@" + domain + ".iam.gserviceaccount.com"
}

const demoID, demoNumber = "demo", "123456789012"

// Project resolves an id or a number. Every id exists; a number has no ID until its id has been used.
func (w *World) Project(called string) Project {
	if called == demoID || called == demoNumber {
		return Project{ID: demoID, Number: demoNumber, Called: called}
	}
	if _, err := strconv.ParseUint(called, 10, 64); err == nil {
		project := Project{Number: called, Called: called}
		if id := w.projects.Get("", called); id != nil {
			project.ID = *id
		}
		return project
	}
	number := ProjectNumber(called)
	if w.projects.Get("", number) == nil {
		w.projects.Put("", number, &called)
	}
	return Project{ID: called, Number: number, Called: called}
}

// ProjectNumber returns the number that a project's id has.
func ProjectNumber(id string) string {
	if id == demoID {
		return demoNumber
	}
	return strconv.FormatUint(200_000_000_000+Hash(id)%800_000_000_000, 10)
}

// Hash returns a number that depends on the text alone.
func Hash(text string) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(text))
	return hash.Sum64()
}

// Remember notes for good that a resource with this identity was made here.
func (w *World) Remember(identity string) {
	if identity != "" && len(identity) < 16*LongestID && !w.Held(identity) {
		w.held.Put("", identity, new(true))
		w.heldNames[path.Base(identity)] = true
	}
}

// Held reports whether an identity was ever remembered.
func (w *World) Held(identity string) bool { return w.held.Get("", identity) != nil }

// HeldName reports whether any identity that was remembered has this last segment.
func (w *World) HeldName(name string) bool { return w.heldNames[name] }

// Denied reports whether the weather withholds a permission.
func (w *World) Denied(permission string) bool {
	for _, pattern := range w.Weather.Deny {
		if matched, _ := path.Match(pattern, permission); matched && permission != "" {
			return true
		}
	}
	return false
}

// TestPermissions returns a reply that lists those of the permissions that the caller has.
func (w *World) TestPermissions(permissions []string) doc.Object {
	var granted []any
	for _, permission := range permissions {
		if !w.Denied(permission) {
			granted = append(granted, permission)
		}
	}
	reply := doc.Object{}
	reply.Put("permissions", granted)
	return reply
}
