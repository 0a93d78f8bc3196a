package platform

import (
	"errors"
	"fmt"
	"net/http"

	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/journal"
)

// Error is an API's refusal of a request. It has the fields that are needed to write it in any of Google's formats (see ErrorStyle).
type Error struct {
	Code int
	// Status is the gRPC name of the error, such as INVALID_ARGUMENT. Reason is the name that Google's older error format gives it in the
	// list "errors", such as "invalid".
	Status, Reason string
	Message        string
	// Field is the member of the request that is at fault, if one is.
	Field string
	// IsAboutKey says that Field is a map, and that the fault is in one of its keys.
	IsAboutKey bool
	// Absent identifies the object that a 404 is about, in the form that Held takes. The server uses it to tell the client whether that
	// object was deleted here or never existed here.
	Absent string
	// Detail is an entry for the body's details.
	Detail doc.Object
	// Kind labels the refusal in the journal.
	Kind journal.RefusalKind
	// Further has the request's faults in other fields. Only the journal shows them, since Google reports one at a time.
	Further []*Error
}

// journalled returns the refusal as the journal records it.
func (e *Error) journalled() journal.Refusal {
	refusal := journal.Refusal{Status: e.Code, Message: e.Error(), Kind: e.Kind, Field: e.Field, IsAboutKey: e.IsAboutKey, IsInUse: InUse.Caused(e)}
	for _, further := range e.Further {
		refusal.Further = append(refusal.Further, further.journalled())
	}
	return refusal
}

// Labelled gives a refusal its kind for the journal.
func Labelled(kind journal.RefusalKind, err error) error {
	if refused, ok := errors.AsType[*Error](err); ok {
		refused.Kind = kind
	}
	return err
}

func (e *Error) Error() string {
	if e.Field != "" {
		return e.Field + ": " + e.Message
	}
	return e.Message
}

// Cause is a kind of Error: an HTTP status with Google's names for it.
type Cause struct {
	code           int
	status, reason string
}

// These are the causes of the errors that the services return.
var (
	Invalid            = Cause{http.StatusBadRequest, "INVALID_ARGUMENT", "invalid"}
	Required           = Cause{http.StatusBadRequest, "INVALID_ARGUMENT", "required"}
	Unparsable         = Cause{http.StatusBadRequest, "INVALID_ARGUMENT", "parseError"}
	FailedPrecondition = Cause{http.StatusBadRequest, "FAILED_PRECONDITION", "invalid"}
	InUse              = Cause{http.StatusBadRequest, "FAILED_PRECONDITION", "resourceInUseByAnotherResource"}
	Forbidden          = Cause{http.StatusForbidden, "PERMISSION_DENIED", "forbidden"}
	Retained           = Cause{http.StatusForbidden, "PERMISSION_DENIED", "retentionPolicyNotMet"}
	NotFound           = Cause{http.StatusNotFound, "NOT_FOUND", "notFound"}
	NoInstance         = Cause{http.StatusNotFound, "NOT_FOUND", "instanceDoesNotExist"}
	Exists             = Cause{http.StatusConflict, "ALREADY_EXISTS", "conflict"}
	AlreadyExists      = Cause{http.StatusConflict, "ALREADY_EXISTS", "alreadyExists"}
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

// AtKey is At for a map whose key is at fault, whatever its value.
func (c Cause) AtKey(field, format string, arguments ...any) error {
	return &Error{Code: c.code, Status: c.status, Reason: c.reason, Field: field, IsAboutKey: true, Message: fmt.Sprintf(format, arguments...)}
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

// Denial is the answer to a caller without a permission, whether or not the resource exists
// (gcp-local, run-service-lifecycle).
func Denial(permission, resource string) error {
	return Forbidden.Errorf("Permission '%s' denied on resource '%s' (or resource may not exist).", permission, resource)
}

// UnknownParameter is Cloud Run's answer to a query parameter that a method does not take.
func UnknownParameter(name string) error {
	return Invalid.Errorf("Invalid JSON payload received. Unknown name %[1]q: Cannot bind query parameter. Field '%[1]s' could not be found in request message.", name)
}

// ErrorStyle is the shape of a service's error bodies.
type ErrorStyle int

// These are the three shapes of error body that Google's APIs use.
const (
	// WithStatus errors have a status name. Most APIs answer so (Config Connector's basicjob log; gcp-local, run-traffic).
	WithStatus ErrorStyle = iota
	// WithList errors have a list of reasons and no status name. Cloud Storage, Compute Engine and Cloud SQL answer so (Config Connector's
	// logs).
	WithList
	// WithBoth errors have a status name and a list of reasons. IAM and Resource Manager answer so (Config Connector's
	// iamserviceaccount log).
	WithBoth
)

// Body returns the error in a style.
func (e *Error) Body(style ErrorStyle) doc.Object {
	body := doc.Object{"code": e.Code, "message": e.Error()}
	if style != WithStatus || e.Reason == disabledReason { // hashicorp/google recognises a disabled API by this list of reasons.
		domain := "global"
		if e.Code == http.StatusTooManyRequests || e.Reason == disabledReason {
			domain = "usageLimits" // The source is google-cloud-python issue 2161.
		}
		body["errors"] = []any{doc.Object{"domain": domain, "reason": e.Reason, "message": e.Error()}}
	}

	if style == WithList {
		return doc.Object{"error": body}
	}

	body["status"] = e.Status
	if e.Detail != nil {
		body["details"] = []any{e.Detail}
	} else if e.Field != "" {
		body["details"] = []any{doc.Object{
			"@type":           "type.googleapis.com/google.rpc.BadRequest",
			"fieldViolations": []any{doc.Object{"field": e.Field, "description": e.Message}},
		}}
	}
	return doc.Object{"error": body}
}
