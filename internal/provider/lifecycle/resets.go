package lifecycle

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"steady.local/steady/internal/core/plan"
	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/provider/catalog"
	"steady.local/steady/internal/provider/gcp"
)

// Nothing proves that a field which is left out of an update goes back to its default. This file
// sends the documented default where it did not.

// writeResets makes a planned write. An old value that stays may not fit the new ones, so a write
// that Google calls invalid is made once more with its resets spelled out.
func (s target) writeResets(ctx context.Context, applied plan.Applied, c change) (value.Value, error) {
	found, refusal := s.store().write(ctx, c)
	if found.Exists() || !gcp.HasCode(refusal, http.StatusBadRequest) {
		return found, refusal
	}
	spelled, err := s.withProjectNumber(ctx, applied.WithDocumentedDefaults(), c.planned)
	if err != nil || spelled.Equal(c.planned) {
		return found, refusal
	}
	c.planned = spelled
	if found, err = s.store().write(ctx, c); found.IsNull() {
		return found, refusal
	}
	return found, err
}

// resendDefaults sends the documented default for each field that was left out and did not revert.
func (s target) resendDefaults(ctx context.Context, applied plan.Applied, found value.Value) (value.Value, Diagnostics, error) {
	mended, left := applied.UnrevertedResets()
	var diagnostics Diagnostics
	for _, note := range left {
		diagnostics = append(diagnostics, Diagnostic{Warning: true, Path: note.Path, Summary: "Google kept the old value",
			Detail: fmt.Sprintf("It was left out of the request and is still %s. Its default depends on quota, so configure the value that you want.", show(note.From))})
	}
	if mended.Equal(applied.Result) {
		return found, diagnostics, nil
	}
	mended, err := s.withProjectNumber(ctx, mended, applied.Result)
	if err != nil {
		return found, diagnostics, err
	}
	again, err := s.store().write(ctx, change{config: applied.Config, prior: applied.Result, planned: mended})
	return again.Or(found), diagnostics, err
}

// withProjectNumber completes the documented defaults, which are what differs from the original.
func (s target) withProjectNumber(ctx context.Context, mended, original value.Value) (value.Value, error) {
	if text := mended.Text(); strings.Contains(text, catalog.ProjectNumberMark) && !mended.Equal(original) {
		project, err := s.provider.client.Project(ctx, s.ref.Project)
		if err != nil {
			return mended, fmt.Errorf("the default service account's name needs the project's number: %w", err)
		}
		return value.String(strings.Replace(text, catalog.ProjectNumberMark, project.Number, 1)), nil
	}
	for name, member := range mended.Members() {
		member, err := s.withProjectNumber(ctx, member, original.Get(name))
		if err != nil {
			return mended, err
		}
		mended = mended.Set(member, name)
	}
	return mended, nil
}
