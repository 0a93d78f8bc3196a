package terraform

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"

	"steady.local/steady/internal/adapter/terraform/handover"
	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/provider/catalog"
	"steady.local/steady/internal/provider/lifecycle"
)

// This file is the provider's side of `steady record`: during that command's plan, it offers each
// resource the record that its configuration amounts to.

// RecordTask is the hand-over's task in `steady record`.
const RecordTask = "record"

// RecordReport goes with each offer. An offer with no private state has nothing to store.
type RecordReport struct {
	// NeedsApply is set if only an apply can bring the record up to date.
	NeedsApply   bool
	Unattributed []lifecycle.Unattributed
}

// recorder is a Server that makes offers.
type recorder struct {
	*Server
	session handover.Session
	// written holds configurations by writtenKey. A plan gets one with ignored changes put in, which
	// would claim what is only ignored. Just before each plan, the engine validates it as written.
	written sync.Map
	// reports holds each plan's report by handover.Key, until the call that made it ends.
	reports sync.Map
}

// Recording returns the server itself, or during the plan of `steady record` one that also makes offers.
// It is called once, before the server is configured.
func (s *Server) Recording() Provider {
	r := &recorder{Server: s, session: handover.Current(s.host.Getenv)}
	if !r.session.Collects(RecordTask) {
		return s
	}
	s.host.OnPlan = func(report lifecycle.Report) {
		r.reports.Store(handover.Key{Type: report.Type.Name, ID: report.ID}, report)
	}
	return r
}

// Standalone is Recording for a process with no overlay around it, which has to see to the storing too.
func (s *Server) Standalone() tfprotov5.ProviderServer {
	if session := handover.Current(s.host.Getenv); session.Folder != "" {
		return standalone{s.Recording(), session}
	}
	return s
}

type standalone struct {
	Provider
	session handover.Session
}

func (s standalone) ReadResource(ctx context.Context, r *tfprotov5.ReadResourceRequest) (*tfprotov5.ReadResourceResponse, error) {
	return s.session.ReadResource(ctx, r, s.Provider.ReadResource)
}

// writtenKey tells the configurations of one provider block apart.
type writtenKey struct{ typeName, name, role, member, condition, location, project string }

func writtenKeyOf(t *catalog.Type, config value.Value) writtenKey {
	text := func(path ...string) string { return config.Get(path...).Text() }
	return writtenKey{t.Name, text(t.NameField), text("role"), text("member"), text("condition", "title"), text("location"), text("project")}
}

// asWritten finds the configuration behind a plan's, whose location and project may come from ignore_changes.
func (r *recorder) asWritten(t *catalog.Type, config value.Value) (value.Value, bool) {
	key := writtenKeyOf(t, config)
	for _, place := range [][2]string{{key.location, key.project}, {key.location, ""}, {"", key.project}, {}} {
		key.location, key.project = place[0], place[1]
		if written, found := r.written.Load(key); found {
			return written.(value.Value), true
		}
	}
	return value.Null, false
}

func (r *recorder) ValidateResourceTypeConfig(ctx context.Context, request *tfprotov5.ValidateResourceTypeConfigRequest) (*tfprotov5.ValidateResourceTypeConfigResponse, error) {
	c := r.resourceCall(request.TypeName)
	if config := c.value(request.Config); c.ok() {
		r.written.Store(writtenKeyOf(c.Type, config), config)
	}
	return r.Server.ValidateResourceTypeConfig(ctx, request)
}

func (r *recorder) PlanResourceChange(ctx context.Context, request *tfprotov5.PlanResourceChangeRequest) (*tfprotov5.PlanResourceChangeResponse, error) {
	response, err := r.Server.PlanResourceChange(ctx, request)
	key := handover.KeyOf(request.TypeName, request.PriorState)
	report, planned := r.reports.LoadAndDelete(key)
	if err != nil || !planned || key.ID == "" {
		return response, err
	}
	offer, err := r.offer(report.(lifecycle.Report), r.resourceCall(request.TypeName).value(request.Config))
	return response, errors.Join(err, r.session.Offer(key, offer))
}

func (r *recorder) offer(planned lifecycle.Report, config value.Value) (offer handover.Offer, err error) {
	written, possible := r.asWritten(planned.Type, config)
	private := planned.Private
	if possible {
		private, possible = r.provider.Load().StartRecord(planned, written)
	}
	if next := private.Bytes(); !slices.Equal(next, planned.Private.Bytes()) {
		err = json.Unmarshal(next, &offer.Private)
	}
	report, reportErr := json.Marshal(RecordReport{NeedsApply: !possible, Unattributed: planned.Unattributed()})
	offer.Report = report
	return offer, errors.Join(err, reportErr)
}

// suggestRecord points the first warning about an unattributed setting to `steady record`, until a record is kept.
func suggestRecord(prior lifecycle.Instance, diagnostics lifecycle.Diagnostics) lifecycle.Diagnostics {
	first := slices.IndexFunc(diagnostics, func(d lifecycle.Diagnostic) bool { return d.Summary == lifecycle.LeftAloneSummary })
	if first >= 0 && !prior.Private.Record.HasSeenApply() {
		diagnostics[first].Detail += "\n\nRun `steady record` to list all such settings, and so that what leaves the configuration from now on is reset."
	}
	return diagnostics
}
