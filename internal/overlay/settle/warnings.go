package settle

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"steady.local/steady/internal/core/value"
)

// The ends of the two warnings' summaries.
const (
	DoesNotSettle = "does not settle"
	StaysInForce  = "stays in force"
)

// Warning is what a plan says about one attribute. It quotes numbers and flags, and no configured text.
type Warning struct {
	// Summary is DoesNotSettle or StaysInForce, and Gist is the Detail in a few words.
	Attribute, Summary, Gist, Detail string
	path                             *tftypes.AttributePath
}

// warnings words a verdict, with one warning for all the keys of a map.
func (c Change) warnings(verdict Verdict) (warnings []Warning) {
	findings := verdict.Findings
	// A replacement's plan starts from nothing, so it differs in every zero. Those say nothing of the cause.
	if isZero := func(f Finding) bool { return f.Shape == Unset }; len(c.Replace) > 0 && slices.ContainsFunc(findings, func(f Finding) bool { return f.Shape != "" && !isZero(f) }) {
		findings = slices.DeleteFunc(slices.Clone(findings), isZero)
	}
	for len(findings) > 0 {
		first := findings[0]
		attribute, _ := first.Path.attribute(c.Schema)
		var added []string
		for len(findings) > 0 && findings[0].Shape == first.Shape && findings[0].Accepted == first.Accepted {
			other, key := findings[0].Path.attribute(c.Schema)
			if !slices.Equal(other, attribute) {
				break
			}
			if findings = findings[1:]; key != "" && first.Shape == Added {
				added = append(added, strconv.Quote(key))
			}
		}
		w := Warning{Attribute: attribute.format(c.Schema), Gist: first.gist(), path: attribute.forEngine(c.Schema)}
		w.Summary, w.Detail = c.describe(first, added, verdict.Quiet)
		warnings = append(warnings, w)
	}
	return warnings
}

func (f Finding) gist() string {
	switch {
	case f.Accepted:
		return "accepted"
	case f.Shape == Other:
		return "tried, and not in force"
	}
	return cmp.Or(string(f.Shape), "removed from the configuration, and kept by the provider")
}

func (c Change) describe(f Finding, addedKeys []string, isQuiet bool) (summary, detail string) {
	kind := f.Path.node(c.Schema).Kind
	isShown := kind == Number || kind == Flag
	if f.Shape == "" {
		detail = "It has left the configuration, but the provider keeps its value"
		if isShown {
			detail += ", which is " + show(f.Have)
		}
		return StaysInForce, detail + ". Steady does not know its default. To end this warning, configure the value that you want."
	}
	if isShown {
		detail = fmt.Sprintf("The plan asks for %s, and the cloud has %s. ", show(f.Want), show(f.Have))
	}
	reason := string(f.Shape)
	if len(addedKeys) > 0 {
		reason += " (" + strings.Join(addedKeys, ", ") + ")"
	}
	switch {
	case f.Accepted:
		detail += "The difference was accepted with `steady accept`, and `steady accept --undo` takes that back."
	case f.Shape == Other:
		return DoesNotSettle, detail + "An apply has tried this value, and it is not in force: " + reason + ". Either Google spells it differently, or the change " +
			"is dropped. Check the resource in the cloud. Then configure the value that it has, or keep the difference with `steady accept ADDRESS`."
	default:
		detail += "An apply has shown that writing it does not help, and the difference is harmless: " + reason + ". To end this warning, configure what the cloud has."
	}
	if isQuiet {
		return DoesNotSettle, detail + " It is not planned until the configuration, the cloud or the provider's release changes."
	}
	return DoesNotSettle, detail + " It is in this plan only because the resource has other changes."
}

func show(v value.Value) string {
	if v.IsNull() {
		return "nothing"
	}
	return v.Text()
}

// diagnostic has the attribute in its summary too, since engines fold warnings with the same one.
func (w Warning) diagnostic() *tfprotov5.Diagnostic {
	return &tfprotov5.Diagnostic{Severity: tfprotov5.DiagnosticSeverityWarning, Summary: w.Attribute + ": " + w.Summary, Detail: w.Detail, Attribute: w.path}
}
