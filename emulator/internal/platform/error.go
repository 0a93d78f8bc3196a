package platform

import (
	"errors"
	"fmt"
	"net/http"

	"steady.local/steady/emulator/internal/platform/doc"
)

// Error is a refusal, which either of Google's two error bodies can express.
type Error struct {
	Code int
	// Status is Cloud Run's name for the cause, and Reason is Storage's.
	Status, Reason string
	Message        string
	// Field is the member of the request that is at fault, if one is.
	Field string
	// Absent is the identity of the object that a 404 is about, as World.Remember would have been given it.
	Absent string
}

func (e *Error) Error() string {
	if e.Field != "" {
		return e.Field + ": " + e.Message
	}
	return e.Message
}

// Cause is a kind of Error.
type Cause struct {
	code           int
	status, reason string
}

// The causes.
var (
	Invalid            = Cause{http.StatusBadRequest, "INVALID_ARGUMENT", "invalid"}
	Required           = Cause{http.StatusBadRequest, "INVALID_ARGUMENT", "required"}
	Unparsable         = Cause{http.StatusBadRequest, "INVALID_ARGUMENT", "parseError"}
	FailedPrecondition = Cause{http.StatusBadRequest, "FAILED_PRECONDITION", "invalid"}
	Forbidden          = Cause{http.StatusForbidden, "PERMISSION_DENIED", "forbidden"}
	Retained           = Cause{http.StatusForbidden, "PERMISSION_DENIED", "retentionPolicyNotMet"}
	NotFound           = Cause{http.StatusNotFound, "NOT_FOUND", "notFound"}
	Exists             = Cause{http.StatusConflict, "ALREADY_EXISTS", "conflict"}
	Aborted            = Cause{http.StatusConflict, "ABORTED", "conflict"}
	ConditionNotMet    = Cause{http.StatusPreconditionFailed, "FAILED_PRECONDITION", "conditionNotMet"}
	TooLarge           = Cause{http.StatusRequestEntityTooLarge, "INVALID_ARGUMENT", "uploadTooLarge"}
	Exhausted          = Cause{http.StatusTooManyRequests, "RESOURCE_EXHAUSTED", "rateLimitExceeded"}
	Internal           = Cause{http.StatusInternalServerError, "INTERNAL", "backendError"}
	NotEmulated        = Cause{http.StatusNotImplemented, "UNIMPLEMENTED", "notImplemented"}
	BadGateway         = Cause{http.StatusBadGateway, "UNAVAILABLE", "backendError"}
	Unavailable        = Cause{http.StatusServiceUnavailable, "UNAVAILABLE", "backendError"}
	Timeout            = Cause{http.StatusGatewayTimeout, "DEADLINE_EXCEEDED", "backendError"}
)

// Errorf returns an Error of this cause.
func (c Cause) Errorf(format string, arguments ...any) error {
	return c.At("", format, arguments...)
}

// At returns an Error of this cause that names a field.
func (c Cause) At(field, format string, arguments ...any) error {
	return &Error{Code: c.code, Status: c.status, Reason: c.reason, Field: field, Message: fmt.Sprintf(format, arguments...)}
}

// Absent returns the 404 for the object that would have this identity.
func Absent(identity, format string, arguments ...any) error {
	return &Error{Code: NotFound.code, Status: NotFound.status, Reason: NotFound.reason, Message: fmt.Sprintf(format, arguments...), Absent: identity}
}

// Caused reports whether an error is of this cause.
func (c Cause) Caused(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && c == Cause{e.Code, e.Status, e.Reason}
}

// Denial is Cloud Run's answer to a caller without a permission, whether or not the resource exists
// (gcp-local, run-service-lifecycle).
func Denial(permission, resource string) error {
	return Forbidden.Errorf("Permission '%s' denied on resource '%s' (or resource may not exist).", permission, resource)
}

// UnknownParameter is Cloud Run's answer to a query parameter that a method does not take.
func UnknownParameter(name string) error {
	return Invalid.Errorf("Invalid JSON payload received. Unknown name %[1]q: Cannot bind query parameter. Field '%[1]s' could not be found in request message.", name)
}

// RunBody is the error as Cloud Run words it (Config Connector's basicjob log; gcp-local, run-traffic).
func (e *Error) RunBody() doc.Object {
	body := doc.Object{"code": e.Code, "message": e.Error(), "status": e.Status}
	if e.Field != "" {
		body["details"] = []any{doc.Object{
			"@type":           "type.googleapis.com/google.rpc.BadRequest",
			"fieldViolations": []any{doc.Object{"field": e.Field, "description": e.Message}},
		}}
	}
	return doc.Object{"error": body}
}

// StorageBody is the error as Cloud Storage words it, with no status (Config Connector's bucket logs).
func (e *Error) StorageBody() doc.Object {
	domain := "global"
	if e.Code == http.StatusTooManyRequests {
		domain = "usageLimits" // google-cloud-python issue 2161
	}
	return doc.Object{"error": doc.Object{
		"code": e.Code, "message": e.Error(),
		"errors": []any{doc.Object{"domain": domain, "reason": e.Reason, "message": e.Error()}},
	}}
}
