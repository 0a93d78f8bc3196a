package resource

import (
	"context"
	"fmt"
	"strings"

	"steady.local/steady/internal/catalog"
	"steady.local/steady/internal/plan"
	"steady.local/steady/internal/value"
)

// This file works out which project and region a resource is in, and which names mean one project.

var missingPlace = map[string]string{
	"project":  "Set project on the resource or on the provider, or set GOOGLE_PROJECT.",
	"location": "Set location on the resource, or region on the provider, or set GOOGLE_REGION.",
}

func (p *Provider) usualPlace(name string) value.Value {
	if name == "location" {
		return p.region()
	}
	return p.settings.Get(name)
}

// place fills in the project and the location where the configuration has none. A resource stays
// where it is when the provider's change: only its own arguments can move it.
func (p *Provider) place(t *catalog.Type, config value.Value, prior Instance) (value.Value, Diagnostics) {
	var diagnostics Diagnostics
	name := config.Get(t.NameField)
	inName, _ := parseID(t.Imports, name.Text())
	for _, part := range []string{"project", "location"} {
		f, held := t.Fields.Named(part), prior.State.Get(part)
		if f == nil || part == "location" && t.API == catalog.Buckets {
			continue
		}
		chosen, usual := config.Get(part), p.usualPlace(part)
		switch wasOurs := prior.Private.Record != nil && prior.Private.Record.Owned.Get(part).Exists(); {
		case t.Grant != "" && inName[part].Exists():
			chosen = inName[part] // A parent's full address wins, as it does with hashicorp/google.
		case !chosen.IsZero():
		case inName[part].Exists():
			chosen = inName[part]
		case t.Grant != "" && name.IsUnknown():
			chosen = name
		case !held.IsZero() && (!wasOurs || usual.IsZero()):
			chosen = held
			if part == "project" && t.Grant == "" && isProjectID(usual) && isProjectID(held) && !usual.Equal(held) {
				diagnostics = append(diagnostics, Diagnostic{Warning: true, Path: t.Fields.Path(part), Summary: "not the provider's project",
					Detail: fmt.Sprintf("The %s stays in %s, though the provider's project is %s. Set project on it to say which you mean.", t.Noun, held, usual)})
			}
		case usual.IsZero():
			diagnostics = append(diagnostics, Diagnostic{Path: t.Fields.Path(part), Summary: "it is not set", Detail: missingPlace[part]})
		default:
			chosen = usual
		}
		config = config.Set(chosen, part)
	}
	return config, diagnostics
}

// withoutUsualPlace drops a place that is the provider's too. Taking that out of the configuration
// plans nothing, so a claim on it would outlive the configuration.
func (p *Provider) withoutUsualPlace(config value.Value) value.Value {
	for part := range missingPlace {
		if config.Get(part).Equal(p.usualPlace(part)) {
			config = config.Set(value.Null, part)
		}
	}
	return config
}

func isProjectNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func isProjectID(project value.Value) bool {
	return project.Text() != "" && !isProjectNumber(project.Text())
}

// learnProjects looks up each project number that may be why a planned value differs from the
// prior one. It reports whether the facts grew.
func (s subject) learnProjects(ctx context.Context, fields plan.Fields, next, prior value.Value) (grew bool, err error) {
	for _, f := range fields {
		a, b := next.Get(f.Name), prior.Get(f.Name)
		var learned bool
		var failed error
		switch {
		case !a.Exists() || !b.Exists() || a.Equal(b):
		case f.Type == plan.Block:
			learned, failed = s.learnProjects(ctx, f.Fields, a, b)
		case f.Type == plan.Blocks:
			for i, partner := range f.Match(a, b) {
				inItem, _ := s.learnProjects(ctx, f.Fields, a.At(i), b.At(partner))
				learned = learned || inItem
			}
		case f.Equal != nil && f.Type == plan.String:
			learned, failed = s.learnProject(ctx, f, a.Text(), b.Text())
		}
		if grew = grew || learned; failed != nil {
			err = failed
		}
	}
	return grew, err
}

// learnProject fails only where a wrong guess would replace the resource.
func (s subject) learnProject(ctx context.Context, f *plan.Field, texts ...string) (grew bool, err error) {
	for _, text := range texts {
		number, inName := strings.CutPrefix(text, "projects/")
		number, _, _ = strings.Cut(number, "/")
		if !inName && f.Name != "project" && f.Name != "namespace" || !isProjectNumber(number) || isProjectID(value.String(s.codec.Facts[catalog.ProjectIDFact+number])) {
			continue
		}
		project, err := s.provider.client.Project(ctx, number)
		if err != nil && f.Immutable && isProjectNumber(texts[0]) != isProjectNumber(texts[1]) {
			return grew, fmt.Errorf("cannot tell whether %q and %q are one project, and will not replace on a guess; spell it as before: %w", texts[0], texts[1], err)
		}
		if err == nil {
			s.codec.Facts[catalog.ProjectIDFact+number], grew = project.ID, true
		}
	}
	return grew, nil
}
