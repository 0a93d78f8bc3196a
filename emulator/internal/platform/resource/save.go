package resource

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"steady.local/steady/emulator/internal/discovery"
	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
)

// Save completes an object and, unless the request is a dry run, stores it. The old body is nil for a create.
func (c *Call) Save(o *platform.Object, old doc.Object) error {
	err := c.complete(o, old)
	if err == nil && !c.Request.DryRun() {
		c.Put(o)
	}
	return err
}

func (c *Call) complete(o *platform.Object, old doc.Object) error {
	message := c.message(o.Name)
	c.Table.Tidy(message, o.Body, c.API.Modelled)
	c.addServerFields(o, c.Table.Message(message), old)

	// The checks go on after a refusal, so that the journal has each of the request's faults.
	var r platform.Refusals
	for _, hooks := range c.hooks(o.Name) {
		o.Body.Fill(hooks.Defaults)
		if hooks.Write != nil && r.First() == nil {
			r.Add(hooks.Write(c, o, old))
		}
	}

	if rules := c.API.Rules[o.Name.Collection()]; rules != nil && c.IsStrict() && !o.Assumed {
		rules(c, &r, o)
	}
	return r.First()
}

// readyStates are the names that APIs give to a resource that can be used, likeliest first.
var readyStates = []string{"ACTIVE", "READY", "RUNNING", "ENABLED", "RUNNABLE", "AVAILABLE", "SUCCEEDED", "CREATED"}

// addServerFields fills in the fields that mean the same in every API (google.aip.dev/148 and 216).
func (c *Call) addServerFields(o *platform.Object, fields discovery.Message, old doc.Object) {
	now := c.Now()
	values := map[string]string{
		"createTime": cmp.Or(old.Text("createTime"), platform.Timestamp(now)), "updateTime": platform.Timestamp(now),
		"uid": cmp.Or(old.Text("uid"), uuid.NewString()), "etag": strconv.FormatInt(now.UnixMicro(), 16), "kind": fields["kind"].Constant,
	}

	// Replies normally have the resource's full name. But if the client sent a short name, as it does for a log sink, they keep it short.
	// That exception does not apply if the method takes the id in a parameter of its own, such as secretId, or returns an operation.
	get, name := c.getter(o.Name), o.Body.Text("name")
	short := name != "" && !strings.Contains(name, "/") && !strings.HasSuffix(c.Method.Response, "Operation") && !slices.ContainsFunc(c.Method.Parameters, namesID)

	if get != nil && get.FullNames && !short {
		values["name"] = cmp.Or(old.Text("name"), c.spell(o.Name))
		values["selfLink"] = "https://" + c.API.Name + ".googleapis.com/" + c.Table.Version + "/" + o.Name.Relative()
	} else if name == "" && get != nil {
		values["name"] = o.Name.ID()
	}

	for name, value := range values {
		if fields[name].Type == "string" && value != "" {
			o.Body[name] = value
		}
	}

	for _, name := range []string{"state", "status", "lifecycleState"} {
		states := fields[name].Enumeration()
		if at := slices.IndexFunc(readyStates, func(state string) bool { return slices.Contains(states, state) }); at >= 0 {
			o.Body.Default(name, readyStates[at])
		}
	}
}

// spell formats a resource's name for a reply.
func (c *Call) spell(name platform.Name) string {
	if name.Collection() == c.API.SlashedIDs {
		return strings.ReplaceAll(name.Relative(), "%2F", "/")
	}
	return name.Relative()
}
