package resource

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
)

// Lookup returns the named object for the current request to read or change, or the error that says it is missing.
func (c *Call) Lookup(name platform.Name) (*platform.Object, error) {
	if o := c.Find(name); o != nil {
		c.Addresses(o)
		return new(*o), nil
	}
	if c.isSingleton(name) {
		return &platform.Object{Name: name, Body: doc.Object{"name": name.Relative()}, Implicit: true}, nil
	}
	if c.Assumed(name, string(name)) {
		return c.assume(name), nil
	}
	return nil, c.NotFound(name)
}

// isSingleton reports whether a resource can be changed and neither made nor deleted, as settings are. Such a one
// always exists (google.aip.dev/156).
func (c *Call) isSingleton(name platform.Name) bool {
	get := c.getter(name)
	return get != nil && get.Name == "get" && c.Table.Sibling(get, "create", "insert", "delete") == nil && c.Table.Sibling(get, "patch") != nil
}

// assume stores an object with default values. A hook that refuses such a bare object is overruled.
func (c *Call) assume(name platform.Name) *platform.Object {
	o := &platform.Object{Name: name, Body: doc.Object{}, Implicit: true, Assumed: true}
	c.Unrecorded(func() {
		_ = c.complete(o, nil)
		c.Put(o)
	})
	return new(*o)
}

// NotFound returns the error for a missing resource.
func (c *Call) NotFound(name platform.Name) error {
	err := platform.NotFound.Errorf("Resource '%s' was not found", name.Relative()) // Config Connector's eventarcchannel log
	for _, hooks := range c.hooks(name) {
		if hooks.NotFound != nil {
			err = hooks.NotFound(c, name)
		}
	}
	if platform.NotFound.Caused(err) {
		return platform.Absent(string(name), "%v", err)
	}
	return err
}

// View returns a resource as the current method shows it.
func (c *Call) View(o *platform.Object) doc.Object {
	view := o.Body
	for _, hooks := range c.hooks(o.Name) {
		if hooks.View != nil {
			view = view.Clone()
			hooks.View(c, view)
		}
	}
	return view
}

// Get is the standard method.
func (c *Call) Get() (any, error) {
	o, err := c.Lookup(c.Target)
	if err != nil {
		return nil, err
	}
	return c.View(o), nil
}

// list takes "-" for every parent (google.aip.dev/159).
func (c *Call) list() (any, error) {
	above, _, wildcard := strings.Cut(string(c.Target), "/-/")
	if !wildcard {
		if err := c.checkParent(c.Target.Child("-")); err != nil {
			return nil, err
		}
		return c.Page(c.List(c.Target))
	}
	var all []*platform.Object
	wanted := strings.Split(string(c.Target), "/")
	for _, collection := range c.Collections(platform.Name(above)) {
		if slices.EqualFunc(wanted, strings.Split(string(collection), "/"), func(a, b string) bool { return a == b || a == "-" }) {
			all = append(all, c.List(collection)...)
		}
	}
	return c.Page(all)
}

// Page answers a list method with those of the objects that its filter and its page select, in the order of their names.
func (c *Call) Page(all []*platform.Object) (any, error) {
	return c.PageBy(all, func(o *platform.Object) string { return string(o.Name) })
}

// PageBy is Page, in the order of a key.
func (c *Call) PageBy(all []*platform.Object, key func(*platform.Object) string) (any, error) {
	all, err := c.filter(all)
	if err != nil {
		return nil, err
	}
	paging := platform.StandardPaging
	if slices.Contains(c.Method.Parameters, "maxResults") {
		paging.SizeParameter, paging.Default = "maxResults", 500
	}
	page, next, err := platform.Page(c.World, c.Request, paging, all, key)
	if platform.Internal.Caused(err) { // Clients would retry a 500.
		return nil, platform.Invalid.At("pageToken", "is not valid.")
	}
	response := c.Table.Message(c.Method.Response)
	reply := platform.ListReply(c.listMember(), page, next, c.View)
	reply.Put("kind", response["kind"].Constant)
	if response["totalSize"].Type == "int32" {
		reply.Put("totalSize", len(all))
	}
	return reply, err
}

// listMember returns the field of a list's reply that holds the resources.
func (c *Call) listMember() string {
	response := c.Table.Message(c.Method.Response)
	for name, field := range response {
		if field.Type == "["+c.ownMessage()+"]" {
			return name
		}
	}
	if _, ok := response["items"]; ok {
		return "items"
	}
	return c.Target.ID()
}

// aggregatedList is Compute Engine's list across regions and zones.
func (c *Call) aggregatedList() (any, error) {
	project, items := c.Target.Parent(), doc.Object{}
	for _, collection := range c.Collections(project) {
		if collection.ID() != c.Target.ID() {
			continue
		}
		all, err := c.filter(c.List(collection))
		if err != nil {
			return nil, err
		}
		slices.SortFunc(all, func(a, b *platform.Object) int { return strings.Compare(string(a.Name), string(b.Name)) })
		items[strings.TrimPrefix(string(collection.Dir()), string(project)+"/")] = doc.Object{collection.ID(): doc.Map(all, c.View)}
	}
	return doc.Object{"items": items}, nil
}

// filterTerm matches the first comparison of a filter: a field, an operator, and a value with or without quotes.
var filterTerm = regexp.MustCompile(`^[\s(]*(?:AND\b)?[\s(]*([\w.]+)\s*(=|:|\beq\b)\s*(?:"([^"]*)"|([^\s()"*]+))[\s)]*`)

// filter applies comparisons that must all hold (google.aip.dev/160). Any other filter is not emulated.
func (c *Call) filter(all []*platform.Object) ([]*platform.Object, error) {
	for rest := strings.TrimSpace(c.Query("filter")); rest != ""; {
		term := filterTerm.FindStringSubmatch(rest)
		if term == nil {
			return nil, platform.NotEmulated.Errorf("The filter %q is not emulated: only comparisons by = and :, joined by AND, are.", c.Query("filter"))
		}
		rest = rest[len(term[0]):]
		steps, ok := c.Table.Resolve(c.ownMessage(), term[1])
		if !ok {
			return nil, platform.NotEmulated.Errorf("Filtering by %q is not emulated.", term[1])
		}
		all = slices.DeleteFunc(all, func(o *platform.Object) bool {
			value := o.Body.Get(strings.Join(steps, "."))
			text, _ := value.(string)
			if flag, isFlag := value.(bool); isFlag {
				text = strconv.FormatBool(flag)
			}
			return text != term[3]+term[4] && (term[2] != ":" || !strings.Contains(text, term[3]+term[4]))
		})
	}
	return all, nil
}
