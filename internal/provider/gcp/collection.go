package gcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"steady.local/steady/internal/core/value"
)

// dialect is what differs between Google's APIs. Its methods that return a request do no I/O.
type dialect interface {
	get(Ref) request
	list(ref Ref, token string) request
	create(ref Ref, document value.Value) request
	update(ref Ref, live, desired value.Value, newRevision bool) request
	remove(Ref) request
	policy(Ref) (get request, set func(policy value.Value) request)

	// finish sees a write through. The reply is null if it was lost.
	finish(ctx context.Context, ref Ref, desired, reply value.Value) (value.Value, error)
	awaitRemoval(ctx context.Context, ref Ref, reply value.Value) error
	// belongs reports whether an object is in the project that the reference names.
	belongs(ctx context.Context, ref Ref, document value.Value) (bool, error)
	status(ref Ref, document value.Value) Status
}

// Status is where an object stands.
type Status struct {
	UID string
	// Generation grows with every change that is asked for.
	Generation int64
	// Settled is false while a change is being rolled out.
	Settled bool
	// Served is true once the object has been ready.
	Served bool
	// Stalled is true when the newest revision has failed.
	Stalled bool
	Failure *RolloutError
}

// Collection is one kind of object. A write that fails after Google stored it returns the object
// beside the error, so that state can name what exists.
type Collection struct {
	client  *Client
	dialect dialect
	// rollsOut marks writes that take time: even a deleted object's name can stay taken for a while.
	rollsOut bool
}

// Status reads an object's standing from its document.
func (c Collection) Status(ref Ref, document value.Value) Status {
	return c.dialect.status(ref, document)
}

// Get reads an object.
func (c Collection) Get(ctx context.Context, ref Ref) (value.Value, error) {
	return c.client.insist(ctx, c.dialect.get(ref))
}

// Create makes an object and waits until it is ready. It never takes over one that existed: after
// an unclear attempt it accepts only an object whose name was free before, and that matches.
func (c Collection) Create(ctx context.Context, ref Ref, document value.Value, matches func(value.Value) bool) (value.Value, error) {
	c.outdate(ref)
	_, err := c.Get(ctx, ref)
	wasFree := IsNotFound(err)
	switch {
	case err == nil:
		return value.Null, ErrExists
	case !wasFree && !HasCode(err, http.StatusForbidden):
		return value.Null, err
	}
	unclear := false
	reply, err := retry(ctx, c.client, func() (value.Value, error) {
		reply, err := c.client.call(ctx, c.dialect.create(ref, document))
		unclear = unclear || isTransient(err)
		if HasCode(err, http.StatusConflict) && !isStale(err) {
			return value.Null, c.explainConflict(ctx, ref, err, wasFree && unclear, matches)
		}
		return reply, err
	})
	if err != nil && ctx.Err() != nil && wasFree && unclear {
		if found := c.lastLook(ctx, ref); found.Exists() && matches(found) {
			return found, err
		}
	}
	if err != nil {
		return value.Null, err
	}
	return c.finish(ctx, ref, document, reply)
}

// explainConflict returns nil if the object in the way is the one that an earlier attempt made.
func (c Collection) explainConflict(ctx context.Context, ref Ref, conflict error, mayBeOurs bool, matches func(value.Value) bool) error {
	found, err := c.Get(ctx, ref)
	switch {
	case IsNotFound(err) && c.rollsOut:
		return fmt.Errorf("%w: %w", errAgain, conflict)
	case err != nil:
		return conflict
	case mayBeOurs && matches(found):
		if ours, err := c.dialect.belongs(ctx, ref, found); err == nil && ours {
			return nil
		}
	}
	return fmt.Errorf("%w: %w", ErrExists, conflict)
}

// Update is a change to an object.
type Update struct {
	// Edit returns the document to send, or null if the live one needs no change. If an earlier
	// attempt may have landed, fields that are left to the server count as done.
	Edit func(live value.Value, mayHaveLanded bool) (value.Value, error)
	// Retry follows a write that did not become ready. It makes a new revision if the newest has
	// failed, even of an unchanged template, and succeeds only once the object is ready.
	Retry bool
}

// Update changes a fresh read of an object under its etag, and waits until it is ready.
func (c Collection) Update(ctx context.Context, ref Ref, update Update) (value.Value, error) {
	c.outdate(ref)
	var live, sent value.Value
	var unclearSince *Status
	reply, err := retry(ctx, c.client, func() (reply value.Value, err error) {
		if live, err = c.Get(ctx, ref); err != nil {
			return value.Null, err
		}
		status := c.Status(ref, live)
		mayHaveLanded := unclearSince != nil && status.Generation != unclearSince.Generation
		desired, err := update.Edit(live, mayHaveLanded)
		if err != nil || desired.IsNull() {
			return value.Null, err
		}
		sent = desired
		reply, err = c.client.call(ctx, c.dialect.update(ref, live, desired, update.Retry && !mayHaveLanded && status.Stalled))
		if isTransient(err) && unclearSince == nil {
			unclearSince = &status
		}
		return reply, err
	})
	switch {
	case err != nil && ctx.Err() != nil && unclearSince != nil:
		if found := c.lastLook(ctx, ref); found.Exists() && c.Status(ref, found).Generation != unclearSince.Generation {
			return found, err
		}
		return value.Null, err
	case err != nil:
		return value.Null, err
	case sent.Exists():
		live, err = c.finish(ctx, ref, sent, reply)
	}
	if err != nil || !update.Retry {
		return live, err
	}
	last, err := c.client.watch(ctx, c.dialect, ref, 0)
	return last.Or(live), err
}

func (c Collection) finish(ctx context.Context, ref Ref, desired, reply value.Value) (value.Value, error) {
	document, err := c.dialect.finish(ctx, ref, desired, reply)
	if _, failed := errors.AsType[*RolloutError](err); err == nil || failed && document.Exists() {
		return document, err
	}
	// Losing sight of a rollout is no failure if it has ended well.
	last := c.lastLook(ctx, ref)
	if status := c.Status(ref, last); c.rollsOut && last.Exists() && status.Settled && status.Failure == nil &&
		status.Generation >= reply.Get("metadata", "generation").Int() {
		return last, nil
	}
	return last.Or(document).Or(desired), err
}

// lastLook reads an object once more, briefly, even after an interrupt. It is null if that fails.
func (c Collection) lastLook(ctx context.Context, ref Ref) value.Value {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	document, _ := c.client.call(ctx, c.dialect.get(ref))
	return document
}

// Delete removes an object and waits until it is gone. One that is gone already is no error.
func (c Collection) Delete(ctx context.Context, ref Ref) error {
	c.outdate(ref)
	reply, err := c.client.insist(ctx, c.dialect.remove(ref))
	if IsNotFound(err) {
		return nil
	}
	if err != nil {
		return err
	}
	return c.dialect.awaitRemoval(ctx, ref, reply)
}

// watch reads an object until it has settled at that generation or a later one.
func (c *Client) watch(ctx context.Context, d dialect, ref Ref, generation int64) (document value.Value, err error) {
	var status Status
	err = c.poll(ctx, func() (bool, error) {
		read, err := c.insist(ctx, d.get(ref))
		if err != nil {
			return false, err
		}
		document, status = read, d.status(ref, read)
		return status.Settled && status.Generation >= generation, nil
	})
	if err == nil && status.Failure != nil {
		err = status.Failure
	}
	return document, err
}

func (c *Client) watchRemoval(ctx context.Context, d dialect, ref Ref) error {
	err := c.poll(ctx, func() (bool, error) {
		_, err := c.insist(ctx, d.get(ref))
		return false, err
	})
	if IsNotFound(err) {
		return nil
	}
	return errors.Join(errors.New("the deletion was accepted, but not seen to end"), err)
}
