package run

import (
	"slices"
	"strings"

	"github.com/google/uuid"

	"steady.local/steady/emulator/internal/discovery"
	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
)

// Google documents no page sizes for these lists.
var v2Paging = platform.Paging{SizeParameter: "pageSize", TokenParameter: "pageToken", Default: 100, Maximum: 1000}

func (k *kind) get(c *Cloud, r *platform.Request) (any, error) {
	w, err := c.find(k, r)
	if err != nil {
		return nil, err
	}
	return c.view(w, r.Project), nil
}

func (k *kind) list(c *Cloud, r *platform.Request) (any, error) {
	if err := checkRegion(r.Location); err != nil { // discovery: the wildcard is not supported
		return nil, err
	}
	parent := placeOf(r).key(k.collection)
	all := c.workloads.List(parent)
	if r.Flag("showDeleted") {
		all = append(all, c.deleted.List(parent)...)
	}
	page, next, err := platform.Page(c.World, r, v2Paging, all, func(w *workload) string { return newestFirst(w.Created) })
	return v2List(k.collection, page, next, func(w *workload) doc.Object { return c.view(w, r.Project) }), err
}

func views[T any](page []T, view func(T) doc.Object) []any {
	items := make([]any, len(page))
	for i, item := range page {
		items[i] = view(item)
	}
	return items
}

func v2List[T any](member string, page []T, next string, view func(T) doc.Object) doc.Object {
	reply := doc.Object{}
	reply.Put(member, views(page, view))
	reply.Put("nextPageToken", next)
	return reply
}

func (k *kind) create(c *Cloud, r *platform.Request) (any, error) {
	spec, err := discovery.Decode("v2."+k.message, r.Body)
	if err != nil {
		return nil, err
	}
	if spec.Has("name") && k == pool { // magic-modules strips it, as forbidden
		return nil, platform.Invalid.At("workerPool.name", "must be empty on a create.")
	}
	return c.writeV2(r, change{kind: k, name: r.Query.Get(k.idParameter), spec: spec})
}

// patch replaces the resource, unless it has a mask (Config Connector, runjob-nfsvolume).
func (k *kind) patch(c *Cloud, r *platform.Request) (any, error) {
	sent, err := discovery.Decode("v2."+k.message, r.Body)
	if err != nil {
		return nil, err
	}
	for _, parameter := range []string{"updateMask", "forceNewRevision"} {
		if k == job && r.Query.Has(parameter) { // discovery: jobs take neither
			return nil, platform.UnknownParameter(parameter)
		}
	}
	ch := change{kind: k, name: r.Name, spec: sent, force: r.Flag("forceNewRevision")}
	if ch.current, err = c.find(k, r); err != nil {
		if !r.Flag("allowMissing") {
			return nil, err
		}
		if c.Denied(k.permission("create")) {
			return nil, platform.Denial(k.permission("create"), placeOf(r).path())
		}
		return c.writeV2(r, ch)
	}
	mask := strings.FieldsFunc(strings.Join(r.Query["updateMask"], ","), func(c rune) bool { return c == ',' })
	ch.masked = len(mask) > 0 && !slices.Contains(mask, "*")
	if !ch.masked || !c.Behavior.MaskSkipsEtag || slices.Contains(mask, "etag") {
		if err := ch.current.checkEtag(sent.Text("etag")); err != nil {
			return nil, err
		}
	}
	if ch.masked {
		if ch.spec, err = k.applyMask(ch.current.Spec, sent, mask); err != nil {
			return nil, err
		}
	}
	c.keepHiddenNonce(ch)
	return c.writeV2(r, ch)
}

// keepHiddenNonce puts back the label that a client was not shown, and so cannot have meant to remove.
func (c *Cloud) keepHiddenNonce(ch change) {
	if nonce := ch.current.Spec.Object("template.labels")[nonceLabel]; nonce != nil && c.Behavior.HideNonce {
		if labels := ch.spec.Ensure("template.labels"); labels[nonceLabel] == nil {
			labels[nonceLabel] = nonce
		}
	}
}

// applyMask keeps what the mask does not name (fullsend-ai/fullsend issue 1844).
func (k *kind) applyMask(current, sent doc.Object, mask []string) (doc.Object, error) {
	spec := current.Clone()
	for _, path := range mask {
		steps, ok := discovery.Resolve("v2."+k.message, path)
		if !ok {
			return nil, platform.Invalid.At("updateMask", "Invalid field path %q.", path)
		}
		from, to, last := sent, spec, steps[len(steps)-1]
		if parent := strings.Join(steps[:len(steps)-1], "."); parent != "" {
			if from, to = sent.Object(parent), spec.Object(parent); from[last] != nil {
				to = spec.Ensure(parent)
			}
		}
		delete(to, last)
		if from[last] != nil {
			to[last] = from[last]
		}
	}
	spec.Prune("annotations", "template.annotations")
	return spec, nil
}

func (c *Cloud) writeV2(r *platform.Request, ch change) (any, error) {
	ch.place, ch.dryRun = placeOf(r), r.DryRun()
	w, changed, err := c.write(ch)
	if err != nil {
		return nil, err
	}
	return c.operationFor(w, r, changed), nil
}

func (k *kind) delete(c *Cloud, r *platform.Request) (any, error) {
	w, err := c.find(k, r)
	if err != nil {
		return nil, err
	}
	if err := w.checkEtag(r.Query.Get("etag")); err != nil {
		return nil, err
	}
	if w, err = c.remove(w, r.DryRun()); err != nil {
		return nil, err
	}
	return c.operationFor(w, r, true), nil
}

// operationFor answers a write. One that started nothing is done at once, and a dry run cannot be polled.
func (c *Cloud) operationFor(w *workload, r *platform.Request, started bool) doc.Object {
	parent, dryRun := w.key("operations"), r.DryRun()
	if started && !dryRun {
		return c.operationView(c.operations.Get(parent, w.Operation), r)
	}
	op := &operation{ID: uuid.NewString(), Target: *w, Done: true}
	if !dryRun {
		c.operations.Put(parent, op.ID, op)
	}
	return c.operationView(op, r)
}
