package gcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Error is a refusal by Google.
type Error struct {
	Code int
	// Reason is Cloud Run's status, or Cloud Storage's reason.
	Reason, Message string
	RetryAfter      time.Duration
}

func (e *Error) Error() string {
	return fmt.Sprintf("Google answered %d %s: %s", e.Code, cmp.Or(e.Reason, http.StatusText(e.Code)), e.Message)
}

func newError(response *http.Response, body []byte) *Error {
	var reply struct {
		Error struct {
			Message string `json:"message"`
			Status  string `json:"status"`
			Errors  []struct {
				Reason string `json:"reason"`
			} `json:"errors"`
		} `json:"error"`
	}
	_ = json.Unmarshal(body, &reply) // A proxy's page has no such shape, and is quoted instead.
	e := &Error{Code: response.StatusCode, Reason: reply.Error.Status, Message: cmp.Or(reply.Error.Message, fmt.Sprintf("%.200q", body))}
	if len(reply.Error.Errors) > 0 {
		e.Reason = cmp.Or(e.Reason, reply.Error.Errors[0].Reason)
	}
	after := response.Header.Get("Retry-After")
	if seconds, err := strconv.Atoi(after); err == nil {
		e.RetryAfter = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(after); err == nil {
		e.RetryAfter = time.Until(date)
	}
	return e
}

// HasCode reports whether Google answered with that HTTP status.
func HasCode(err error, code int) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code == code
}

// IsNotFound reports whether Google said that the object does not exist. A 403 says no such thing.
func IsNotFound(err error) bool { return HasCode(err, http.StatusNotFound) }

// connectionError is a request that got no usable reply.
type connectionError struct{ error }

func (e *connectionError) Unwrap() error { return e.error }

// isTransient reports whether the same request may succeed later. It may also have taken effect.
func isTransient(err error) bool {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code == http.StatusRequestTimeout || e.Code == http.StatusTooManyRequests ||
			e.Code >= http.StatusInternalServerError && e.Code != http.StatusNotImplemented
	}
	_, broken := errors.AsType[*connectionError](err)
	return broken
}

func neverConnected(err error) bool {
	e, ok := errors.AsType[*net.OpError](err)
	return ok && (e.Op == "dial" || e.Op == "proxyconnect")
}

// isStale reports whether a write lost a race, and should start again from a fresh read. The same
// statuses also mean things that no retry mends: a used revision name, a grant that policy forbids.
func isStale(err error) bool {
	e, ok := errors.AsType[*Error](err)
	if !ok || e.Code != http.StatusConflict && e.Code != http.StatusPreconditionFailed || strings.Contains(e.Message, "already exists") {
		return false
	}
	return e.Reason == "ABORTED" || strings.Contains(e.Message, "pre-conditions") || strings.Contains(e.Message, "edited during the operation")
}

// ErrExists is a create that found its name taken.
var ErrExists = errors.New("it already exists")

// RolloutError is a write that Google stored but could not put into force.
type RolloutError struct {
	Message string
	// Revision and Logs are empty where the failure is not a revision's.
	Revision, Logs string
}

func (e *RolloutError) Error() string {
	if e.Revision == "" {
		return e.Message
	}
	return fmt.Sprintf("%s\n\nRevision: %s\nLogs: %s", e.Message, e.Revision, e.Logs)
}
