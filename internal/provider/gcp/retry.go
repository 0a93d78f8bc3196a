package gcp

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/time/rate"
)

// maxDials ends the retries of an address that does not answer at all, which is more often a
// wrong setting than an outage.
const maxDials = 8

// errAgain marks an error that an attempt itself knows to be passing.
var errAgain = errors.New("it may pass")

// retry repeats an attempt after transient errors and lost races, until the context ends.
func retry[T any](ctx context.Context, c *Client, attempt func() (T, error)) (T, error) {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = c.config.Second/4, 20*c.config.Second
	var last error
	dials := 0
	result, err := backoff.Retry(ctx, func() (T, error) {
		result, err := attempt()
		if neverConnected(err) {
			dials++
		}
		if err == nil || ctx.Err() != nil {
			return result, err
		}
		if dials == maxDials || !isTransient(err) && !isStale(err) && !errors.Is(err, errAgain) {
			return result, backoff.Permanent(err)
		}
		last = err
		if refusal, ok := errors.AsType[*Error](err); ok && refusal.RetryAfter > 0 {
			return result, &backoff.RetryAfterError{Duration: refusal.RetryAfter}
		}
		return result, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
	if err != nil && ctx.Err() != nil && last != nil {
		err = fmt.Errorf("%w; before that: %s", ctx.Err(), last.Error())
	}
	return result, err
}

// poll looks until done. It looks often at first, so that a quick operation ends quickly.
func (c *Client) poll(ctx context.Context, look func() (done bool, err error)) error {
	for pause := c.config.Second / 20; ; pause += pause / 2 {
		if done, err := look(); done || err != nil {
			return err
		}
		pause = min(pause, c.config.PollPause)
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pause):
		return nil
	}
}

// quota spaces out the writes that share one of Google's limits. Google allows bursts of unknown
// size, so the spacing starts with the first 429.
type quota struct {
	interval atomic.Int64
	limiter  atomic.Pointer[rate.Limiter]
}

// quota returns the limit of that name, which allows so many writes a minute.
func (c *Client) quota(name string, perMinute int64) *quota {
	q := c.quotas.at(name)
	q.interval.Store(int64(60*c.config.Second) / perMinute)
	return q
}

func (q *quota) exceeded() {
	if q != nil {
		q.limiter.CompareAndSwap(nil, rate.NewLimiter(rate.Every(time.Duration(q.interval.Load())), 1))
	}
}

func (q *quota) wait(ctx context.Context) error {
	if q == nil || q.limiter.Load() == nil {
		return nil
	}
	return sleep(ctx, q.limiter.Load().Reserve().Delay())
}
