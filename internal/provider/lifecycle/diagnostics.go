package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"steady.local/steady/internal/core/plan"
	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/provider/catalog"
	"steady.local/steady/internal/provider/gcp"
)

// Diagnostic is an error or a warning. If it has a Path, the adapter puts that before the Summary,
// in its engine's spelling.
type Diagnostic struct {
	Warning         bool
	Path            schema.Path
	Summary, Detail string
	// ImportID is set when the way out is to import that id; the adapter adds its engine's command.
	ImportID string
	// Interrupted marks the error of a write that was stopped after Google had stored it.
	Interrupted bool
}

// Diagnostics are all that one call has to say.
type Diagnostics []Diagnostic

// Failed reports whether any is an error.
func (diagnostics Diagnostics) Failed() bool {
	return slices.ContainsFunc(diagnostics, func(d Diagnostic) bool { return !d.Warning })
}

func failure(summary string, err error) Diagnostics {
	if err == nil {
		return nil
	}
	return Diagnostics{{Summary: summary, Detail: err.Error()}}
}

func problems(fields schema.Fields, config value.Value) Diagnostics {
	var diagnostics Diagnostics
	for _, problem := range plan.Validate(fields, config) {
		diagnostics = append(diagnostics, Diagnostic{Path: problem.Path, Summary: "invalid value", Detail: sentence(problem.Err.Error())})
	}
	return diagnostics
}

func sentence(text string) string {
	return strings.ToUpper(text[:1]) + strings.TrimSuffix(text[1:], ".") + "."
}

func findings(t *catalog.Type, found ...catalog.Finding) Diagnostics {
	var diagnostics Diagnostics
	for _, f := range found {
		diagnostics = append(diagnostics, Diagnostic{Warning: f.Warning, Path: t.Fields.Path(f.Field, f.Indexes...), Summary: f.Summary, Detail: f.Detail})
	}
	return diagnostics
}

// findingError carries a finding through calls that return errors.
type findingError struct{ catalog.Finding }

func (e findingError) Error() string { return e.Summary }

// callFailure names the resource, Google's reason and the next step.
func (s target) callFailure(verb string, err error) Diagnostics {
	if err == nil {
		return nil
	}
	if found, ok := errors.AsType[findingError](err); ok {
		return findings(s.Type, found.Finding)
	}
	d := Diagnostic{Summary: fmt.Sprintf("Cannot %s %s %q", verb, s.Noun, s.ref.Name), Detail: sentence(err.Error())}
	if _, rollout := errors.AsType[*gcp.RolloutError](err); rollout {
		d.Detail = err.Error()
	}
	if errors.Is(err, gcp.ErrExists) {
		d.ImportID = s.importID()
	}
	if step := s.nextStep(verb, err); step != "" {
		d.Detail += "\n\n" + step
	}
	return Diagnostics{d}
}

func (s target) nextStep(verb string, err error) string {
	_, rollout := errors.AsType[*gcp.RolloutError](err)
	switch {
	case rollout:
		return "Google holds the new settings but could not put them into force. Mend the cause and apply again."
	case errors.Is(err, gcp.ErrExists):
		return "Steady never takes over what it finds. Choose another name, or if it is yours, perhaps from an apply that was killed, import it."
	case errors.Is(err, context.DeadlineExceeded):
		return "The time ran out. Run again, with a longer timeout if it needs one."
	case errors.Is(err, context.Canceled):
		return "It was interrupted. Run again to finish."
	case gcp.HasCode(err, http.StatusUnauthorized):
		return "Renew the provider's credentials and run again."
	case gcp.HasCode(err, http.StatusForbidden):
		return "Check what the provider's identity may do, and that the API is enabled, and run again."
	case gcp.HasCode(err, http.StatusConflict) && verb == "delete" && s.Fields.Named("force_destroy") != nil:
		return "Empty the bucket, or apply force_destroy = true first."
	case gcp.IsNotFound(err) && verb == "update":
		return "It was deleted after the plan was made. Plan again."
	case gcp.IsNotFound(err):
		return "Check the name, the location and the project."
	}
	return "Mend the cause and run again."
}

// notReady warns of a failure that is not Steady's.
func (s target) notReady(cause error) Diagnostics {
	return Diagnostics{{Warning: true, Summary: fmt.Sprintf("The %s %q is not ready", s.Noun, s.ref.Name), Detail: cause.Error()}}
}

// LeftAloneSummary ends the summary of the warning about a setting that has no record.
const LeftAloneSummary = "not configured, and left as it is"

// explain words what the planner noted.
func explain(t *catalog.Type, note plan.Note) Diagnostic {
	d, cost := Diagnostic{Warning: true, Path: note.Path}, note.Path.Field().Cost
	from := show(note.From)
	switch note.Event {
	case plan.Replace:
		d.Summary = "changing it replaces the " + t.Noun
		d.Detail = fmt.Sprintf("Google cannot change it in place from %s to %s. %s", from, show(note.To), t.Loss)
	case plan.Reset:
		d.Summary = "going back to its default"
		to := "what Google chooses"
		if !note.To.IsUnknown() {
			to = show(note.To)
		}
		d.Detail = fmt.Sprintf("It is not in the configuration, so it goes from %s to %s. %s", from, to, cost)
	case plan.LeftAlone:
		d.Summary = LeftAloneSummary
		d.Detail = fmt.Sprintf("It is %s, which is not the default, and Steady has no record of who set it. To keep it, configure it. "+
			"To reset it, apply once with STEADY_UNCONFIGURED=reset and -target on this resource.", from)
	case plan.Presumed:
		d.Summary = "in state but not configured, so it is removed"
		d.Detail = "Steady has no record of who set this key, and hashicorp/google would have kept it. If it is needed, configure it before you apply."
	case plan.Protected:
		d.Summary = LeftAloneSummary
		d.Detail = fmt.Sprintf("It is %s, which is not the default, and Steady has no record of who set it. "+
			"STEADY_UNCONFIGURED=reset spares this setting: to change it, configure the value that you want.", from)
	}
	d.Detail = strings.TrimSpace(d.Detail)
	return d
}

func show(v value.Value) string {
	switch {
	case v.IsUnknown():
		return "a value that is not known yet"
	case v.IsNull():
		return "nothing"
	}
	return brief(v).String()
}

// brief leaves out the members that a reader would take for granted.
func brief(v value.Value) value.Value {
	if v.Kind() != value.ObjectKind {
		return v.Map(brief)
	}
	members := value.Members{}
	for name, member := range v.Members() {
		if !member.IsZero() || member.Kind() == value.BoolKind || member.Kind() == value.NumberKind {
			members[name] = brief(member)
		}
	}
	return value.Object(members)
}

// ShellQuoted makes text one word of a command that a diagnostic suggests.
func ShellQuoted(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
