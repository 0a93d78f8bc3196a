package run

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
)

// change is a create or an update, from either version of the API.
type change struct {
	place
	kind *kind
	name string
	// current is nil for a create.
	current *workload
	// spec is the whole new specification in v2's shape. knative is the request's body if it came through v1, and otherwise nil.
	spec, knative         doc.Object
	masked, force, dryRun bool
}

// write checks a change and, unless it is a dry run, stores it and starts its rollout.
// It returns the workload as it would then be, and whether anything changed.
func (c *Cloud) write(ch change) (w *workload, changed bool, err error) {
	name := c.fullName(ch.place, ch.kind.collection, ch.name)
	c.About(name)
	if w, err = c.draft(ch); err != nil {
		return nil, false, err
	}

	var old doc.Object
	if ch.current != nil {
		old = ch.current.Spec
	}

	var r platform.Refusals
	if c.Prerequisites {
		r.Add(checkSent(ch))
	}
	networkOf := func(subnetwork string) string { return c.networkOf(ch, subnetwork) }
	defaulter{ch.kind, ch.Project, c.Behavior, networkOf}.fill(ch.spec, old)
	r.Add(c.check(ch))
	if err := r.First(); err != nil {
		return nil, false, err
	}

	w.Spec = ch.spec
	newTemplate := c.updateKnative(w, ch) || ch.force || (c.Behavior.RetryFailedSpec && w.Failure != nil)

	// A PATCH that changes nothing is finished at once, with no new generation (Config Connector, runworkerpool-customaudiences).
	repeated := !newTemplate && doc.Equal(old, w.Spec) && (ch.knative == nil || doc.Equal(ch.current.knative(), w.Knative))
	if repeated && (ch.masked || !c.Behavior.UnchangedWriteCounts) {
		return ch.current, false, nil
	}

	if newTemplate {
		if err := c.checkRevisionName(w, ch); err != nil {
			return nil, false, err
		}
	}

	if ch.current != nil && !ch.dryRun {
		c.Finish(ch.current.Operation)
		spec, knative, v1Template := w.Spec, w.Knative, w.V1Template
		w = ch.current
		w.Spec, w.Knative, w.V1Template = spec, knative, v1Template
	}

	c.beginGeneration(w)
	if ch.current == nil {
		w.Created = w.Updated
	}
	if ch.dryRun {
		return w, true, nil
	}
	if ch.current == nil {
		c.Made(name)
	}

	if newTemplate {
		w.Blocked = c.requireTemplate(w)
	}

	c.Remember(w.UID)
	c.Remember(w.revisionParent())
	if newTemplate && ch.kind != job {
		c.addRevision(w)
	}

	c.assumeRevisions(w)
	c.start(w)
	return w, true, nil
}

// draft checks that a write may go ahead, and returns the copy of the workload that the write will change.
func (c *Cloud) draft(ch change) (*workload, error) {
	if ch.current != nil {
		if !ch.current.Deleted.IsZero() {
			return nil, platform.Aborted.Errorf("Resource '%s' is being deleted.", ch.name)
		}
		return new(*ch.current), nil
	}

	if err := checkName(ch); err != nil {
		return nil, err
	}

	parent := ch.key(ch.kind.collection)
	gone := c.deleted.Get(parent, ch.name)

	// For a while after a deletion, a create of the same name can get 409 although a read says 404 (reported in the repository
	// masasuzu/clrnd).
	lingers := gone != nil && c.Weather.NameLinger > 0 && time.Since(gone.Deleted) < c.Weather.OperationTime+c.Weather.NameLinger
	taken := c.workloads.Get(parent, ch.name)
	if lingers || (taken != nil && !taken.Assumed) {
		return nil, platform.Exists.Errorf("Resource '%s' already exists.", ch.name)
	}
	if most := c.Weather.Quotas.Resources; most > 0 && c.workloads.Count(parent) >= most {
		return nil, platform.Exhausted.Errorf("Quota exceeded: at most %d %s are allowed in a project and region.", most, ch.kind.collection)
	}

	w := &workload{place: ch.place, Collection: ch.kind.collection, Name: ch.name, UID: uuid.NewString()}
	if taken != nil { // It replaces an assumed one, on which access may have been granted.
		w.Policy, w.Revisions = taken.Policy, taken.Revisions
	}
	return w, nil
}

func (c *Cloud) check(ch change) error {
	err := platform.FirstRefusal(validate(ch.kind, ch.name, ch.spec), checkProbes(ch, ch.spec.Object(ch.kind.instance)), c.checkSurroundings(ch))
	if err != nil {
		return err
	}
	if err := c.RequireActAs(ch.spec.Text(ch.kind.instance + ".serviceAccount")); err != nil {
		return err
	}

	// In a request, the launch stage allows preview features. In a reply, it says whether any is in use (Google's API reference,
	// launchStage).
	declared := ch.spec.Text("launchStage")
	ch.spec["launchStage"] = "GA"

	// hashicorp/google's tests declare BETA beside a readiness probe, and settle. Nothing shows that the probe still needs it.
	hasReadinessProbe := slices.ContainsFunc(ch.spec.Objects(ch.kind.instance+".containers"), func(container doc.Object) bool { return container.Has("readinessProbe") })
	if c.IsStrict() && hasReadinessProbe && declared == "BETA" {
		ch.spec["launchStage"] = "BETA"
	}

	if preview := c.Behavior.PreviewField; preview != "" && ch.spec.Has(preview) {
		if declared != "BETA" && declared != "ALPHA" {
			return platform.FailedPrecondition.Errorf("The feature '%s' is not supported in the declared launch stage on resource %s. The launch stage annotation should be specified at least as BETA.", preview, ch.name)
		}
		ch.spec["launchStage"] = "BETA"
	}
	return nil
}

// updateKnative brings a draft's v1 form up to date with its new spec. It reports whether the template changed, since only then is a
// revision made (gcp-local, run-traffic).
func (c *Cloud) updateKnative(w *workload, ch change) bool {
	if ch.knative != nil {
		w.Knative = completeKnative(ch.knative, w.Spec)
		changed := ch.current == nil || !doc.Equal(ch.current.knative().Get("spec.template"), w.Knative.Get("spec.template"))
		w.V1Template = w.V1Template || changed
		if !changed {
			w.Spec["template"] = ch.current.Spec["template"] // The old template stays whole, with the settings that v1 cannot express.
		}
		return changed
	}

	changed := ch.current == nil || !doc.Equal(ch.current.Spec["template"], w.Spec["template"]) ||
		(c.Behavior.LossyRoundTrip && w.V1Template && !ch.masked) // The source is terraform-provider-google issue 13410.
	if w.Knative != nil {
		w.Knative = carryKnative(w.Knative, w.Spec, changed)
	}

	w.V1Template = w.V1Template && !changed
	return changed
}

// checkRevisionName refuses a revision name that a different template already has (terraform-provider-google issues 9438 and 14569).
func (c *Cloud) checkRevisionName(w *workload, ch change) error {
	name := w.Spec.Text("template.revision")
	used := c.revisions.Get(w.revisionParent(), name)
	if used != nil && (name == ch.current.Spec.Text("template.revision") || !doc.Equal(used.Template, w.Spec["template"])) {
		return platform.Exists.Errorf("Revision named '%s' with different configuration already exists.", name)
	}
	return nil
}

// addRevision records a new revision. If the template does not name it, it gets a name such as app-00002-xyz, whose number counts the
// workload's revisions and not its generations. That name is not written back into the template (gcp-local, run-traffic).
func (c *Cloud) addRevision(w *workload) {
	name := w.Spec.Text("template.revision")
	if c.revisions.Get(w.revisionParent(), name) == nil {
		w.Revisions++
		if name == "" {
			name = fmt.Sprintf("%s-%05d-%s", w.Name, w.Revisions, letters(w.Operation, 3))
		}
		c.revisions.Put(w.revisionParent(), name, &revision{
			Name: name, Owner: w.Name, UID: uuid.NewString(), Number: w.Revisions, Created: w.Updated,
			Template: w.Spec.Object("template"), Knative: w.Knative.Object("spec.template"),
		})
	}

	c.Remember(w.key("revisions") + "/" + name)
	w.LatestCreated = name
}

// letters returns lower-case letters that depend on the seed alone.
func letters(seed string, count int) string {
	var text strings.Builder
	for n := platform.Hash(seed); text.Len() < count; n /= 26 {
		text.WriteByte(byte('a' + n%26))
	}
	return text.String()
}

// beginGeneration raises the workload's generation, and notes the time and the operation of the write.
func (c *Cloud) beginGeneration(w *workload) {
	w.Generation++
	w.Updated = c.Now()
	w.Version, w.Operation, w.Pending = w.Updated, uuid.NewString(), true
}

// start stores the changed workload, and schedules the end of its rollout.
func (c *Cloud) start(w *workload) {
	c.workloads.Put(w.parent(), w.Name, w)
	c.saveOperation(w.Operation, w)
	c.Schedule(w.Operation, func() { c.settle(w) })
}

// remove starts a workload's deletion. Like an update, that raises the workload's generation (Config Connector, runservicebasic).
func (c *Cloud) remove(w *workload, dryRun bool) (*workload, error) {
	if !w.Deleted.IsZero() {
		return nil, platform.Aborted.Errorf("Resource '%s' is being deleted.", w.Name)
	}
	if dryRun {
		return w, nil
	}

	c.Finish(w.Operation)
	c.beginGeneration(w)
	w.Deleted = w.Updated
	c.start(w)
	return w, nil
}
