package pulumi

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"

	pulumiresource "github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"steady.local/steady/internal/provider/catalog"
	"steady.local/steady/internal/provider/catalog/release"
	"steady.local/steady/internal/provider/lifecycle"
)

// message words a diagnostic in Pulumi's terms, with no secret in it.
func (c *call) message(d lifecycle.Diagnostic) string {
	text := d.Summary
	if d.Detail != "" {
		text += ". " + d.Detail
	}
	text = reword(c.encoder.texts.redact(text))
	if len(d.Path) > 0 {
		text = c.place(c.properties.spell(d.Path)) + ": " + text
	}
	if d.ImportID != "" && c.urn != "" {
		text += fmt.Sprintf("\n\n  pulumi import %s %s %s", c.token(), lifecycle.ShellQuoted(c.urn.Name()), lifecycle.ShellQuoted(c.encoder.texts.redact(d.ImportID)))
	}
	return text
}

// place words a path. Only a map's key can be a secret in it.
func (c *call) place(path pulumiresource.PropertyPath) string {
	if key, ok := path[len(path)-1].(string); ok && len(path) > 1 && c.encoder.texts[key] {
		path = path[:len(path)-1]
	}
	return path.String()
}

// rowNameOrQuoted finds what may be a row's name: a word in snake case, or a member of a JSON object.
// It takes in any other quoted text whole, since that is the user's.
var rowNameOrQuoted = regexp.MustCompile(`\b[a-z][a-z0-9]*(_[a-z0-9]+)+\b|"(\\.|[^"\\])*":?`)

var pulumiNames = sync.OnceValue(func() map[string]string {
	names := map[string]string{}
	var add func(properties)
	add = func(all properties) {
		for _, p := range all {
			if !p.output || names[p.Name] == "" {
				names[p.Name] = p.name
			}
			add(p.members)
		}
	}
	add(settings())
	for _, t := range release.Types() {
		add(propertiesOf(t.Fields, false))
	}
	return names
})

var terraformWords = strings.NewReplacer(" -target ", " --target ", "`"+catalog.AttributionLabel+"`", "`"+attributionLabel+"`")

// reword puts a description or a message into Pulumi's terms.
func reword(text string) string {
	return rowNameOrQuoted.ReplaceAllStringFunc(terraformWords.Replace(text), func(found string) string {
		name := found
		if member, isMember := strings.CutSuffix(found, `":`); isMember && strings.Contains(member, "_") {
			name = member[1:]
		}
		return strings.Replace(found, name, cmp.Or(pulumiNames()[name], name), 1)
	})
}
