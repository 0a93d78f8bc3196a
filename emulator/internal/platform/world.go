// Package platform is what the emulated services have in common: requests, routes, errors, pages, projects and time.
package platform

import (
	"cmp"
	"hash/fnv"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"

	"steady.local/steady/emulator/internal/platform/store"
	"steady.local/steady/emulator/settings"
)

// Caller is the identity behind every request.
const Caller = "emulator@example.com"

// Request is a routed request.
type Request struct {
	// Project, Location, Name and Child come from the route's pattern. Failing that, Project comes from the
	// query and Location from the regional endpoint.
	Project               Project
	Location, Name, Child string

	Query  url.Values
	Header http.Header
	Body   []byte
	// Sleep lets other requests run for a while, or until the client leaves.
	Sleep func(time.Duration)
}

// Flag reports whether a query parameter is true.
func (r *Request) Flag(name string) bool {
	on, _ := strconv.ParseBool(cmp.Or(r.Query.Get(name), "false")) // CheckFlags has seen it
	return on
}

// DryRun reports whether a Cloud Run write is only to be checked, in v2's words or v1's.
func (r *Request) DryRun() bool { return r.Flag("validateOnly") || r.Query.Get("dryRun") != "" }

var flags = []string{
	"allowMissing", "forceNewRevision", "showDeleted", "validateOnly",
	"enableObjectRetention", "returnPartialSuccess", "softDeleted", "versions",
}

// CheckFlags refuses a value that discovery does not allow, lest a misspelt dry run be taken for a write.
func (r *Request) CheckFlags() error {
	for _, name := range flags {
		if text := r.Query.Get(name); text != "" {
			if _, err := strconv.ParseBool(text); err != nil {
				return Invalid.At(name, "%q is neither true nor false.", text)
			}
		}
	}
	if text := r.Query.Get("dryRun"); text != "" && !strings.EqualFold(text, "all") {
		return Invalid.At("dryRun", "%q is not supported: the only value is all.", text)
	}
	return nil
}

// Route gives a handler of the service S its method and path, such as "GET /b/{name}", and the permission it needs.
// A handler returns a document, Media, or nil for no content.
type Route[S any] struct {
	Pattern    string
	Permission string
	Handle     func(S, *Request) (any, error)
}

// Media is a reply that is not JSON.
type Media struct {
	ContentType string
	Content     []byte
}

// Project is a Google Cloud project.
type Project struct {
	ID, Number string
	// Called is whichever of the two the client used.
	Called string
}

// World is the state that the services share.
type World struct {
	Store    *store.Store
	Behavior settings.Behavior
	Weather  settings.Weather

	projects *store.Table[string]
	held     *store.Table[bool]
	// heldNames has the last segment of each identity in held.
	heldNames map[string]bool
	now       time.Time
}

// NewWorld returns the world that a store holds.
func NewWorld(s *store.Store, behavior settings.Behavior) *World {
	w := &World{
		Store: s, Behavior: behavior, heldNames: map[string]bool{},
		projects: store.NewTable[string](s, "projects"), held: store.NewTable[bool](s, "held"),
	}
	for identity := range w.held.Names("") {
		w.heldNames[path.Base(identity)] = true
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
	number := strconv.FormatUint(200_000_000_000+Hash(called)%800_000_000_000, 10)
	if w.projects.Get("", number) == nil {
		w.projects.Put("", number, &called)
	}
	return Project{ID: called, Number: number, Called: called}
}

// Hash returns a number that depends on the text alone.
func Hash(text string) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(text))
	return hash.Sum64()
}

// Remember notes for good that a resource with this identity was made here.
func (w *World) Remember(identity string) {
	if !w.Held(identity) {
		w.held.Put("", identity, new(true))
		w.heldNames[path.Base(identity)] = true
	}
}

// HeldName reports whether any identity that was remembered has this last segment.
func (w *World) HeldName(name string) bool { return w.heldNames[name] }

// Held reports whether an identity was ever remembered.
func (w *World) Held(identity string) bool { return w.held.Get("", identity) != nil }

// Denied reports whether the weather withholds a permission.
func (w *World) Denied(permission string) bool {
	for _, pattern := range w.Weather.Deny {
		if matched, _ := path.Match(pattern, permission); matched && permission != "" {
			return true
		}
	}
	return false
}

// Granted returns those of the permissions that the caller has.
func (w *World) Granted(permissions []string) []any {
	var granted []any
	for _, permission := range permissions {
		if !w.Denied(permission) {
			granted = append(granted, permission)
		}
	}
	return granted
}
