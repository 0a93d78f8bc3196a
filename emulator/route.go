package emulator

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"steady.local/steady/emulator/internal/discovery"
	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/services/run"
	"steady.local/steady/emulator/internal/services/storage"
)

// regionalPrefix and a region, at the start of a path, stand for the host REGION-run.googleapis.com.
const regionalPrefix = "/regions/"

// route is a parsed platform.Route. The table is made once, and serves every emulator in the process.
type route struct {
	method, verb, permission string
	segments                 []string
	handle                   func(*Emulator, *platform.Request) (any, error)
}

var routes = sync.OnceValue(func() []route {
	return slices.Concat(
		mount(run.Routes(), func(e *Emulator) *run.Cloud { return e.run }),
		mount(storage.Routes(), func(e *Emulator) *storage.Cloud { return e.storage }),
		mount(projectRoutes, func(e *Emulator) *platform.World { return e.world }),
	)
})

func mount[S any](declared []platform.Route[S], service func(*Emulator) S) []route {
	mounted := make([]route, len(declared))
	for i, d := range declared {
		method, path, _ := strings.Cut(d.Pattern, " /")
		path, verb, _ := strings.Cut(path, ":")
		mounted[i] = route{method, verb, d.Permission, strings.Split(path, "/"), func(e *Emulator, r *platform.Request) (any, error) {
			return d.Handle(service(e), r)
		}}
	}
	return mounted
}

// call is a request on its way through the emulator.
type call struct {
	platform.Request
	method, path, project string
	// route is nil for a method that is not emulated.
	route      *route
	isStorage  bool
	retryAfter time.Duration
}

// parse routes a request by its path. The host matters only for naming a region.
func parse(r *http.Request) *call {
	c := &call{Request: platform.Request{Query: r.URL.Query(), Header: r.Header}, method: r.Method, path: r.URL.EscapedPath()}
	if region, _, found := strings.Cut(cmp.Or(r.Host, r.URL.Host), "-run."); found {
		c.Location = region
	}
	if rest, found := strings.CutPrefix(c.path, regionalPrefix); found {
		c.Location, rest, _ = strings.Cut(rest, "/")
		c.path = "/" + rest
	}
	segments, verb := strings.Split(strings.Trim(c.path, "/"), "/"), ""
	c.isStorage = slices.Contains([]string{"storage", "upload", "download"}, segments[0])
	if last := len(segments) - 1; !c.isStorage && !strings.HasSuffix(c.path, "/projects/"+segments[last]) {
		segments[last], verb, _ = strings.Cut(segments[last], ":")
	}
	if !c.isStorage { // parameters are protobuf fields too
		for name, values := range c.Query {
			c.Query[discovery.JSONName(name)] = values
		}
	}
	c.project = c.Query.Get("project")
	all := routes()
	for i := range all {
		if candidate := &all[i]; candidate.method == r.Method && candidate.verb == verb && slices.EqualFunc(candidate.segments, segments, matches) {
			c.bind(candidate, segments)
			break
		}
	}
	return c
}

func matches(pattern, segment string) bool {
	return pattern == segment || (pattern[0] == '{' && segment != "")
}

func (c *call) bind(to *route, segments []string) {
	c.route = to
	for i, pattern := range to.segments {
		text, _ := url.PathUnescape(segments[i]) // EscapedPath is always valid
		switch pattern {
		case "{project}":
			c.project = text
		case "{location}":
			c.Location = text
		case "{name}":
			c.Name = text
		case "{child}":
			c.Child = text
		}
	}
}

// writes reports whether a call can change the cloud.
func (c *call) writes() bool {
	return c.method != http.MethodGet && c.route.verb != "wait" && c.route.verb != "testIamPermissions" && (c.isStorage || !c.DryRun())
}
