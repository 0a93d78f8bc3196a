package lifecycle

import (
	"context"
	"fmt"
	"strings"

	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/provider/catalog"
)

// This file finds out which ids and numbers mean one project.

// learnProjects looks up each project number that may be why a planned value differs from the
// prior one. It reports whether the facts grew.
func (s target) learnProjects(ctx context.Context, fields schema.Fields, next, prior value.Value) (grew bool, err error) {
	for _, f := range fields {
		a, b := next.Get(f.Name), prior.Get(f.Name)
		var learned bool
		var failed error
		switch {
		case !a.Exists() || !b.Exists() || a.Equal(b):
		case f.Type == schema.Block:
			learned, failed = s.learnProjects(ctx, f.Fields, a, b)
		case f.Type == schema.Blocks:
			for i, partner := range f.Match(a, b) {
				inItem, _ := s.learnProjects(ctx, f.Fields, a.At(i), b.At(partner))
				learned = learned || inItem
			}
		case f.Equal != nil && f.Type == schema.String:
			learned, failed = s.learnProject(ctx, f, a.Text(), b.Text())
		}
		if grew = grew || learned; failed != nil {
			err = failed
		}
	}
	return grew, err
}

// learnProject fails only where a wrong guess would replace the resource.
func (s target) learnProject(ctx context.Context, f *schema.Field, texts ...string) (grew bool, err error) {
	for _, text := range texts {
		number, inName := strings.CutPrefix(text, "projects/")
		number, _, _ = strings.Cut(number, "/")
		if !inName && f.Name != "project" && f.Name != "namespace" || !catalog.IsProjectNumber(number) || catalog.IsProjectID(s.codec.Facts[catalog.ProjectIDFact+number]) {
			continue
		}
		project, err := s.provider.client.Project(ctx, number)
		if err != nil && f.Immutable && catalog.IsProjectNumber(texts[0]) != catalog.IsProjectNumber(texts[1]) {
			return grew, fmt.Errorf("cannot tell whether %q and %q are one project, and will not replace on a guess; spell it as before: %w", texts[0], texts[1], err)
		}
		if err == nil {
			s.codec.Facts[catalog.ProjectIDFact+number], grew = project.ID, true
		}
	}
	return grew, nil
}

// projectOf names a bucket's project by its id. Without the right to look that up it takes the
// user's word, or else the number, which is as true.
func (p *Provider) projectOf(ctx context.Context, number, claimed value.Value) value.Value {
	project, err := p.client.Project(ctx, number.Text())
	if err != nil || claimed.Equal(number) {
		return claimed.Or(number)
	}
	return value.String(project.ID)
}
