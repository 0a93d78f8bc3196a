// Package resource serves an API from its discovery document: create, get, list, patch, delete, operations and
// policies. A service adds what the document does not say as hooks on its collections, and as methods of its own.
package resource

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"steady.local/steady/emulator/internal/discovery"
	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
)

// API declares a service. Only its name is required.
type API struct {
	// Name, Modelled, Covers, Paths and Errors are as in platform.Service.
	Name     string
	Modelled bool
	Covers   string
	Paths    *regexp.Regexp
	Errors   platform.ErrorStyle
	// Generic lists the collections of a modelled API whose hooks are not from evidence.
	Generic []string
	// AlwaysEnabled says that a project need not enable the API before it is called.
	AlwaysEnabled bool
	// Permissions is the first word of the API's permissions, and Package its protobuf package less the version, where
	// they are not made from its name.
	Permissions, Package string
	// Every has the hooks for all collections, and Collections those for each, by the name that it has in a path.
	Every       Collection
	Collections map[string]Collection
	// Methods holds the handlers that replace or add to the standard ones, by the end of a method's id, such as
	// secrets.addVersion.
	Methods map[string]Method
	// Resolve returns the stored name for one that is an alias.
	Resolve func(w *platform.World, name platform.Name) platform.Name
	// Operation adjusts an operation, which is about the named resource.
	Operation func(c *Call, operation doc.Object, target platform.Name)
	// Unfinished adjusts a copy of an operation that has not ended.
	Unfinished func(operation doc.Object)
	// EchoesDeleted says that the operation of a deletion responds with the resource, and not with Empty.
	EchoesDeleted bool
}

// Method serves one method of the discovery document.
type Method func(*Call) (any, error)

// Collection holds the hooks for one kind of resource. Each is optional.
type Collection struct {
	// ID returns the id of a new resource, where the request does not hold it in one of the usual places.
	ID func(c *Call, body doc.Object) string
	// Defaults are filled in wherever a write leaves them out.
	Defaults doc.Object
	// Write checks and completes a resource before it is stored. The old body is nil for a create.
	Write func(c *Call, o *platform.Object, old doc.Object) error
	// Created makes what comes into being with a resource.
	Created func(c *Call, o *platform.Object) error
	// View adjusts a copy of a resource for the reply to the current method.
	View func(c *Call, view doc.Object)
	// Delete refuses a deletion, or does what goes with it.
	Delete func(c *Call, o *platform.Object) error
	// Implicit returns the object of a name that exists without having been created, or nil.
	Implicit func(w *platform.World, name platform.Name) *platform.Object
	// NotFound and Exists word those errors.
	NotFound, Exists func(c *Call, name platform.Name) error
}

// Call is a request for one method.
type Call struct {
	*platform.World
	Request *platform.Request
	API     *API
	Table   *discovery.API
	Method  *discovery.Method
	Project platform.Project
	// Target is the resource or the collection that the path names.
	Target platform.Name
	// Sent is the body, decoded.
	Sent doc.Object
	// root is the path up to and including the version.
	root []string
}

// Query returns a parameter of the query.
func (c *Call) Query(name string) string { return c.Request.Query.Get(name) }

// Service returns the service that the declaration describes.
func (a *API) Service() *platform.Service {
	service := &platform.Service{Name: a.Name, Modelled: a.Modelled, Covers: a.Covers, Paths: a.Paths, Errors: a.Errors, Route: a.route, Find: a.implicit}
	if !a.AlwaysEnabled {
		service.Title = func() string { return discovery.Load(a.Name, discovery.Versions(a.Name)[0]).Title }
	}
	return service
}

func (a *API) implicit(w *platform.World, name platform.Name) *platform.Object {
	hook := a.Collections[name.Collection()].Implicit
	if hook == nil || w.Held(string(name)) { // What was held and is not stored has been deleted.
		return nil
	}
	o := hook(w, name)
	if o != nil {
		o.Name, o.Implicit = name, true
	}
	return o
}

// route finds the version in the path, and the method in that version's document.
func (a *API) route(r *platform.Request) *platform.Handler {
	at := slices.IndexFunc(r.Segments[:min(2, len(r.Segments))], func(segment string) bool { return discovery.Load(a.Name, segment) != nil })
	if at < 0 || at == len(r.Segments)-1 {
		return nil
	}
	table := discovery.Load(a.Name, r.Segments[at])
	method, segments := match(table, r)
	if method == nil {
		return nil
	}
	serve := a.method(table, method)
	if serve == nil {
		return nil
	}
	path := segments[at+1:]
	if method.Verb == "" && len(path) > 1 && path[len(path)-1] == method.Name { // Compute Engine spells a custom method as a segment.
		path = path[:len(path)-1]
	}
	if path[0] == "projects" && len(path) > 1 && path[1] != "-" && path[1] != "_" {
		r.Project.Called = path[1]
	}
	relative := string(platform.Name("").Child(path...)[1:])
	action := cmp.Or(map[string]string{"insert": "create", "patch": "update"}[method.Name], method.Name)
	return &platform.Handler{
		Permission: cmp.Or(a.Permissions, a.Name) + "." + lastWord(method.Resource) + "." + action, Object: relative, Modelled: a.models(method),
		Writes: r.Method != http.MethodGet && !r.DryRun() && !slices.Contains([]string{"getIamPolicy", "testIamPermissions", "wait", "getAncestry"}, method.Name),
		Serve: func(w *platform.World, r *platform.Request) (reply any, err error) {
			c := &Call{World: w, Request: r, API: a, Table: table, Method: method, Project: r.Project, Target: w.Name(a.Name, relative), root: segments[:at+1]}
			if a.Resolve != nil {
				c.Target = a.Resolve(w, c.Target)
				w.About(c.Target)
			}
			if c.Sent, err = table.DecodeRequest(method, r.Body); err != nil {
				return nil, err
			}
			return serve(c)
		},
	}
}

// models reports whether a method is written from evidence, which takes a handler of its own or hooks on its collection.
func (a *API) models(m *discovery.Method) bool {
	collection := lastWord(m.Resource)
	_, hooked := a.Collections[collection]
	return a.Modelled && !slices.Contains(a.Generic, collection) && (hooked || a.Methods[collection+"."+m.Name] != nil || collection == "operations")
}

// match returns a request's method, and its path less any custom verb.
func match(table *discovery.API, r *platform.Request) (*discovery.Method, []string) {
	segments, verb := r.CutVerb()
	if verb != "" {
		// Identity-Aware Proxy has one set of policy methods, for resources at any depth.
		if m := cmp.Or(table.Match(r.Method, segments, verb), table.Methods[verb]); m != nil && m.HTTPMethod == r.Method && m.Verb == verb {
			return m, segments
		}
		if customVerb.MatchString(verb) {
			return nil, nil
		}
	}
	return table.Match(r.Method, r.Segments, ""), r.Segments
}

// customVerb tells a method's name from the end of an id that has a colon.
var customVerb = regexp.MustCompile(`^[a-z][A-Za-z]+$`)

func lastWord(id string) string { return id[strings.LastIndexByte(id, '.')+1:] }

// method returns the handler for a method, or nil if it is not emulated.
func (a *API) method(table *discovery.API, m *discovery.Method) Method {
	if own := a.Methods[lastWord(m.Resource)+"."+m.Name]; own != nil {
		return own
	}
	if strings.HasSuffix(strings.ToLower(m.Resource), "operations") {
		return map[string]Method{"get": (*Call).getOperation, "wait": (*Call).getOperation}[m.Name]
	}
	if standard := standardMethods[m.Name]; standard != nil {
		return standard
	}
	if isSetter(table, m) {
		return (*Call).set
	}
	return nil
}

var standardMethods = map[string]Method{
	"create": (*Call).Create, "insert": (*Call).Create, "get": (*Call).Get, "list": (*Call).list, "aggregatedList": (*Call).aggregatedList,
	"patch": (*Call).Update, "update": (*Call).Update, "delete": (*Call).Remove,
	"getIamPolicy": (*Call).getPolicy, "setIamPolicy": (*Call).setPolicy, "testIamPermissions": (*Call).testPermissions,
}

// hooks returns those for a resource: the API's own, and then its collection's.
func (c *Call) hooks(name platform.Name) [2]Collection {
	return [2]Collection{c.API.Every, c.API.Collections[name.Collection()]}
}

// getter returns the method that reads the named resource, or nil.
func (c *Call) getter(name platform.Name) *discovery.Method {
	return c.Table.Match(http.MethodGet, slices.Concat(c.root, strings.Split(name.Relative(), "/")), "")
}

// message returns the name of the message that is the named resource.
func (c *Call) message(name platform.Name) string {
	if get := c.getter(name); get != nil && get.Name == "get" {
		return get.Response
	}
	return c.ownMessage()
}

// Fields returns those of the named resource.
func (c *Call) Fields(name platform.Name) discovery.Message { return c.Table.Message(c.message(name)) }

// ownMessage returns the name of the message that is the current method's resource.
func (c *Call) ownMessage() string {
	if get := c.Table.Sibling(c.Method, "get"); get != nil {
		return get.Response
	}
	if create := c.Table.Sibling(c.Method, "create", "insert"); create != nil {
		return create.Request
	}
	return c.Method.Request
}
