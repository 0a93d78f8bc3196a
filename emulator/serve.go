package emulator

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/settings"
)

const (
	// maxBody is the largest request, an uploaded object included.
	maxBody = 4 << 20
	// maxTarget is the longest path and query.
	maxTarget = 8 << 10
)

// errLostReply is what a client sees of a connection that broke.
var errLostReply = fmt.Errorf("the emulator lost the reply: %w", io.ErrUnexpectedEOF)

type reply struct {
	status int
	platform.Media
	retryAfter time.Duration
	neverHeld  bool
}

func (r reply) describe(header http.Header) {
	header.Set("Steady-Emulator", "1")
	if r.neverHeld {
		header.Set("Steady-Never-Held", "1")
	}
	if r.status == http.StatusTooManyRequests && r.retryAfter > 0 {
		header.Set("Retry-After", strconv.Itoa(int(math.Ceil(r.retryAfter.Seconds()))))
	}
	if r.status != http.StatusNoContent {
		header.Set("Content-Type", r.ContentType)
		header.Set("Content-Length", strconv.Itoa(len(r.Content)))
	}
}

// ServeHTTP answers a request, whether it came directly or to a proxy.
func (e *Emulator) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer, err := e.answer(r)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	answer.describe(w.Header())
	w.WriteHeader(answer.status)
	_, _ = w.Write(answer.Content) // a client that has left needs no answer
}

// RoundTrip answers a request in process, whatever its host. A lost reply is an error.
func (e *Emulator) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		defer r.Body.Close() //nolint:errcheck // it was only read
	}
	answer, err := e.answer(r)
	if err != nil {
		return nil, err
	}
	response := &http.Response{
		StatusCode: answer.status, Status: strconv.Itoa(answer.status) + " " + http.StatusText(answer.status),
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Header: http.Header{}, Request: r,
		Body: io.NopCloser(bytes.NewReader(answer.Content)), ContentLength: int64(len(answer.Content)),
	}
	answer.describe(response.Header)
	return response, nil
}

// answer returns an error when there is to be no reply at all.
func (e *Emulator) answer(r *http.Request) (reply, error) {
	c := parse(r)
	if err := c.admit(r); err != nil {
		return c.encode(nil, err), nil
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if c.path == heldPath { // This is the emulator's own route, so no weather applies.
		return c.encode(c.route.handle(e, &c.Request)), nil
	}
	c.Sleep = func(d time.Duration) { e.sleep(r.Context(), d) }
	c.Sleep(e.world.Weather.Latency)
	if err := r.Context().Err(); err != nil {
		return reply{}, err
	}
	c.retryAfter = e.world.Weather.RetryAfter
	fault := e.nextFault(c)
	if err := refusal(fault); err != nil && fault != settings.LateRefusal {
		return c.encode(nil, err), nil
	}
	value, err := e.perform(c)
	if unsaved := e.world.Store.Commit(); unsaved != nil { // Clients would retry a 500 in silence.
		return c.encode(nil, platform.FailedPrecondition.Errorf("The emulator has stopped: %v. Its data is as it was before the failure. Make room, and start it again.", unsaved)), nil
	}
	switch fault {
	case settings.LostReply:
		return reply{}, errLostReply
	case settings.LateRefusal:
		err = refusal(fault)
	}
	answer := c.encode(value, err)
	if refused, ok := errors.AsType[*platform.Error](err); ok && refused.Absent != "" {
		answer.neverHeld = !e.world.Held(refused.Absent)
	}
	return answer, nil
}

// sleep gives up the mutex for a while.
func (e *Emulator) sleep(ctx context.Context, d time.Duration) {
	if d <= 0 {
		return
	}
	e.mutex.Unlock()
	defer e.mutex.Lock()
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// admit reads the body of a request that the emulator can answer.
func (c *call) admit(r *http.Request) (err error) {
	switch {
	case r.Method == http.MethodConnect:
		return platform.Forbidden.Errorf("The emulator forwards nothing, to %s or any other host.", r.Host)
	case strings.HasPrefix(c.path, "/computeMetadata"): // clients would retry a 501
		return platform.Forbidden.Errorf("The metadata server is not emulated.")
	case len(c.path)+len(r.URL.RawQuery) > maxTarget:
		return platform.Invalid.Errorf("The request's path and query exceed the limit: %d bytes.", maxTarget)
	case c.route == nil:
		return platform.NotEmulated.Errorf("%s %s is not emulated.", r.Method, c.path)
	case r.Body != nil && r.ContentLength <= maxBody:
		if c.Body, err = io.ReadAll(io.LimitReader(r.Body, maxBody+1)); err != nil {
			return platform.Invalid.Errorf("The request's body could not be read: %v.", err)
		}
	}
	if r.ContentLength > maxBody || len(c.Body) > maxBody {
		return platform.TooLarge.Errorf("Request payload size exceeds the limit: %d bytes.", maxBody)
	}
	return c.checkQuery()
}

// checkQuery refuses a dry run in the other version's words (discovery), which would else be taken for a write.
func (c *call) checkQuery() error {
	foreign := "validateOnly"
	if strings.HasPrefix(c.path, "/v2/") {
		foreign = "dryRun"
	}
	if !c.isStorage && c.Query.Has(foreign) {
		return platform.UnknownParameter(foreign)
	}
	return c.CheckFlags()
}

func (e *Emulator) perform(c *call) (any, error) {
	e.run.Advance()
	if c.project != "" {
		c.Project = e.world.Project(c.project)
	}
	if permission := c.route.permission; e.world.Denied(permission) {
		return nil, c.denial(permission)
	}
	if err := e.spendQuota(c); err != nil {
		return nil, err
	}
	return c.route.handle(e, &c.Request)
}

func (c *call) denial(permission string) error {
	if c.isStorage {
		return platform.Forbidden.Errorf("%[1]s does not have %[2]s access to the resource. Permission '%[2]s' denied on resource (or it may not exist).", platform.Caller, permission)
	}
	_, resource, _ := strings.Cut(c.path, "/v1/")
	if resource == "" {
		resource = strings.TrimPrefix(c.path, "/v2/")
	}
	return platform.Denial(permission, strings.TrimSuffix(resource, ":"+c.route.verb))
}

func (c *call) encode(value any, err error) reply {
	status := http.StatusOK
	if err != nil {
		refused, ok := errors.AsType[*platform.Error](err)
		if !ok {
			return c.encode(nil, platform.Internal.Errorf("%v", err))
		}
		if status, value = refused.Code, refused.RunBody(); c.isStorage {
			value = refused.StorageBody()
		}
	}
	switch v := value.(type) {
	case nil:
		return reply{status: http.StatusNoContent}
	case platform.Media:
		return reply{status: status, Media: v}
	}
	text, err := json.Marshal(value)
	if err != nil {
		return c.encode(nil, err)
	}
	return reply{status: status, Media: platform.Media{ContentType: "application/json; charset=UTF-8", Content: text}, retryAfter: c.retryAfter}
}
