package gcp

import (
	"context"
	"net/http"
	"slices"
	"sync"

	"steady.local/steady/internal/core/iam"
	"steady.local/steady/internal/core/value"
)

// Policy reads an object's IAM policy, with its conditions.
func (c Collection) Policy(ctx context.Context, ref Ref) (iam.Policy, error) {
	get, _ := c.dialect.policy(ref)
	document, err := c.client.insist(ctx, get)
	return iam.Policy{Document: document}, err
}

// policyEdit is one caller's change, and after done is closed, its outcome.
type policyEdit struct {
	change func(iam.Policy) iam.Policy
	done   chan struct{}
	policy iam.Policy
	err    error
}

// policyQueue holds the edits that wait for one policy. Whoever has the turn writes them all.
type policyQueue struct {
	mutex   sync.Mutex
	waiting []*policyEdit
	turn    chan struct{}
}

// EditPolicy reads, changes and writes an object's IAM policy under its etag, together with the
// other edits that wait for it. The change may be applied more than once.
func (c Collection) EditPolicy(ctx context.Context, ref Ref, change func(iam.Policy) iam.Policy) (iam.Policy, error) {
	get, _ := c.dialect.policy(ref)
	queue, edit := c.client.policies.at(get.url), &policyEdit{change: change, done: make(chan struct{})}
	turn := queue.join(edit)
	defer queue.take(edit, false)
	select {
	case <-edit.done:
	case <-ctx.Done():
		return iam.Policy{}, ctx.Err()
	case turn <- struct{}{}:
		defer func() { <-turn }()
		select {
		case <-edit.done:
		default:
			merge := c.client.config.MergeGrants && sleep(ctx, c.client.config.GrantPause) == nil
			c.writeEdits(ctx, ref, queue.take(edit, merge))
		}
	}
	return edit.policy, edit.err
}

func (q *policyQueue) join(edit *policyEdit) chan struct{} {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.turn == nil {
		q.turn = make(chan struct{}, 1)
	}
	q.waiting = append(q.waiting, edit)
	return q.turn
}

// take removes one edit from the queue, or all of them.
func (q *policyQueue) take(edit *policyEdit, all bool) []*policyEdit {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if all {
		taken := q.waiting
		q.waiting = nil
		return taken
	}
	q.waiting = slices.DeleteFunc(q.waiting, func(other *policyEdit) bool { return other == edit })
	return []*policyEdit{edit}
}

func (c Collection) writeEdits(ctx context.Context, ref Ref, edits []*policyEdit) {
	policy, err := retry(ctx, c.client, func() (iam.Policy, error) {
		live, err := c.Policy(ctx, ref)
		if err != nil {
			return live, err
		}
		edited := live
		for _, edit := range edits {
			edited = edit.change(edited)
		}
		if edited.Data() == live.Data() {
			return live, nil
		}
		_, set := c.dialect.policy(ref)
		written, err := c.client.call(ctx, set(edited.Document.Set(value.Int(3), "version")))
		return iam.Policy{Document: written}, err
	})
	// One bad grant must not fail those that happened to travel with it.
	apart := len(edits) > 1 && (HasCode(err, http.StatusBadRequest) || HasCode(err, http.StatusPreconditionFailed))
	for _, edit := range edits {
		if apart {
			c.writeEdits(ctx, ref, []*policyEdit{edit})
			continue
		}
		edit.policy, edit.err = policy, err
		close(edit.done)
	}
}
