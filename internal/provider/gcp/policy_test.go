package gcp_test

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"steady.local/steady/emulator"
	"steady.local/steady/internal/core/iam"
	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/provider/gcp"
)

var viewer = iam.Role{Name: "roles/viewer"}

func (f *fixture) grant(ctx context.Context, member string) (iam.Policy, error) {
	return f.Buckets().EditPolicy(ctx, bucketRef, func(p iam.Policy) iam.Policy { return p.Add(iam.Policy{}.With(viewer, []string{member})) })
}

func (f *fixture) isGranted(member string) bool {
	return iam.Holds(iam.Policy{Document: f.other(http.MethodGet, bucketURL+"/iam", "")}.Members(viewer), member)
}

// withBucket runs a test on virtual time, with a bucket that the client has just made.
func withBucket(t *testing.T, test func(*fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, emulator.Options{})
		f.create(f.Buckets(), bucketRef, bucket)
		test(f)
	})
}

func TestAStaleReadDoesNotLoseAGrant(t *testing.T) {
	withBucket(t, func(f *fixture) {
		stale, err := f.grant(f.Context(), "allUsers")
		f.must(err)
		f.other(http.MethodPut, bucketURL+"/iam", `{"bindings": []}`)
		f.once(http.MethodGet, func(*http.Request) (*http.Response, error) { return reply(http.StatusOK, stale.Document.String()) })
		if _, err = f.grant(f.Context(), "allUsers"); err != nil || !f.isGranted("allUsers") {
			f.Errorf("the grant is lost (%v)", err)
		}
	})
}

func TestOneGrantsTimeoutIsItsOwn(t *testing.T) {
	withBucket(t, func(f *fixture) {
		outageEnds := time.Now().Add(5 * time.Second)
		f.intercept = func(r *http.Request) (*http.Response, error) {
			if r.Method == http.MethodPut && time.Now().Before(outageEnds) {
				return reply(http.StatusServiceUnavailable, "")
			}
			return nil, nil
		}
		short, cancel := context.WithTimeout(f.Context(), time.Second)
		defer cancel()
		failed := make(chan error)
		go func() {
			_, err := f.grant(short, "user:hasty@example.com")
			failed <- err
		}()
		synctest.Wait()
		_, err := f.grant(f.Context(), "user:patient@example.com")
		if f.must(err); !errors.Is(<-failed, context.DeadlineExceeded) || f.isGranted("user:hasty@example.com") || !f.isGranted("user:patient@example.com") {
			f.Error("only the grant that timed out may fail, and it must not be written")
		}
	})
}

func TestAnInterruptedGrantIsReportedIfItMayBeInForce(t *testing.T) {
	for name, c := range map[string]struct{ lands, readable, wantPolicy, wantError bool }{
		"taken":       {lands: true, readable: true, wantPolicy: true},
		"not taken":   {readable: true, wantError: true},
		"cannot tell": {lands: true, wantPolicy: true, wantError: true},
	} {
		withBucket(t, func(f *fixture) {
			ctx, interrupt := context.WithCancel(f.Context())
			defer interrupt()
			f.once(http.MethodPut, func(r *http.Request) (*http.Response, error) {
				if c.lands {
					f.forward(r)
				}
				if interrupt(); !c.readable {
					f.once(http.MethodGet, func(*http.Request) (*http.Response, error) { return reply(http.StatusServiceUnavailable, "") })
				}
				<-r.Context().Done()
				return nil, r.Context().Err()
			})
			if policy, err := f.grant(ctx, "allUsers"); iam.Holds(policy.Members(viewer), "allUsers") != c.wantPolicy || errors.Is(err, context.Canceled) != c.wantError {
				f.Errorf("%s: got %s, %v", name, policy.Data(), err)
			}
		})
	}
}

func TestALostRaceIsKnownByItsStatus(t *testing.T) {
	withBucket(t, func(f *fixture) {
		races := 0
		f.intercept = func(r *http.Request) (*http.Response, error) {
			if r.Method != http.MethodPut || races == 6 {
				return nil, nil
			}
			races++
			f.other(http.MethodPut, bucketURL+"/iam", `{"bindings": []}`)
			return reply(http.StatusPreconditionFailed, `{"error": {"message": "Vorbedingung verletzt."}}`)
		}
		_, err := f.grant(f.Context(), "user:jo@example.com")
		f.must(err)

		f.other(http.MethodPatch, bucketURL, `{"iamConfiguration": {"publicAccessPrevention": "enforced"}}`)
		start := time.Now()
		if _, err := f.grant(f.Context(), "allUsers"); !gcp.HasCode(err, http.StatusPreconditionFailed) || time.Since(start) > 3*time.Second {
			f.Errorf("a forbidden grant ended after %s with %v", time.Since(start), err)
		}
	})
}

func TestANewBucketsNotFoundIsRetried(t *testing.T) {
	withBucket(t, func(f *fixture) {
		notFound := func(*http.Request) (*http.Response, error) { return reply(http.StatusNotFound, "") }
		f.once(http.MethodGet, notFound)
		_, err := f.grant(f.Context(), "allUsers")
		f.must(err)

		time.Sleep(2 * time.Minute)
		f.once(http.MethodGet, notFound)
		if _, err := f.Buckets().Refresh(f.Context(), bucketRef, func(value.Value) bool { return false }); !gcp.IsNotFound(err) {
			f.Errorf("an older bucket's 404 gave %v", err)
		}
	})
}
