package gcp

import (
	"net/http"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"
)

// retriesKey is the context key of the number of attempts that came before the current one.
type retriesKey struct{}

// logRequest writes a request's debug line. It leaves out the query, the headers and both bodies, which
// may hold secrets. The status is 0 if there was no response.
func logRequest(request *http.Request, response *http.Response, start time.Time) {
	ctx, status := request.Context(), 0
	if response != nil {
		status = response.StatusCode
	}
	retries, _ := ctx.Value(retriesKey{}).(int)
	tflog.Debug(ctx, "Request to Google", map[string]any{
		"method": request.Method, "path": request.URL.EscapedPath(), "status": status,
		"time_ms": time.Since(start).Milliseconds(), "attempt": retries + 1,
	})
}
