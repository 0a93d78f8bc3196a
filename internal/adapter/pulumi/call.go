package pulumi

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"

	pulumiresource "github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/structpb"

	"steady.local/steady/internal/provider/lifecycle"
)

// call decodes one request's parts, and words all that there is to say about it.
type call struct {
	*kind
	server   *Server
	provider *lifecycle.Provider
	urn      pulumiresource.URN
	// encoder holds every secret that the call has seen so far.
	encoder encoder
}

// serve runs a handler for a resource's URN or a function's token, under a context that Cancel
// ends. A panic becomes an error, so that the engine keeps this resource's state and finishes the others.
func serve[Response any](ctx context.Context, s *Server, subject string, handle func(context.Context, *call) (*Response, error)) (_ *Response, err error) {
	configured := s.configured.Load()
	if configured == nil {
		return nil, errors.New("the engine called the provider before it was configured")
	}
	c := &call{server: s, provider: configured.provider, encoder: configured.encoder}
	c.encoder.texts = maps.Clone(c.encoder.texts)
	if urn := pulumiresource.URN(subject); urn.IsValid() {
		c.urn, subject = urn, urn.Type().String()
	}
	if c.kind = kinds()[subject]; c.kind == nil || (c.resource == nil) != (c.urn == "") {
		return nil, fmt.Errorf("the provider has no resource type or function %q", subject)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.running, cancel)()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("this is a bug in Steady, please report it: %s\n\n%s", c.encoder.texts.redact(fmt.Sprint(cause)), debug.Stack())
		}
	}()
	return handle(ctx, c)
}

// decode reads inputs or outputs, and notes their secrets.
func (c *call) decode(object *structpb.Struct, stored bool) (marked, []misfit) {
	d := decoder{stored: stored}
	decoded := d.object(c.properties, object, nil)
	c.encoder.texts.collect(c.properties, decoded)
	return decoded, d.misfits
}

// inputs reads what has been through Check. A refresh passes old inputs as the new ones, so they
// may be pulumi-gcp's.
func (c *call) inputs(object *structpb.Struct) marked {
	inputs, _ := c.decode(object, true)
	return inputs
}

// warn shows a warning beside the resource. One that cannot be delivered must not fail a write.
func (c *call) warn(ctx context.Context, message string) {
	_, _ = c.server.engine.Log(context.WithoutCancel(ctx), &pulumirpc.LogRequest{Severity: pulumirpc.LogSeverity_WARNING, Urn: string(c.urn), Message: message})
}

// report shows the warnings, and returns the errors as one.
func (c *call) report(ctx context.Context, diagnostics lifecycle.Diagnostics) error {
	for _, d := range diagnostics {
		if d.Warning {
			c.warn(ctx, c.message(d))
		}
	}
	return c.failure(diagnostics)
}

// failure returns the errors as one, and drops the warnings.
func (c *call) failure(diagnostics lifecycle.Diagnostics) error {
	var failures []error
	for _, d := range diagnostics {
		if !d.Warning {
			failures = append(failures, errors.New(c.message(d)))
		}
	}
	return errors.Join(failures...)
}

// refusals gives the faults of some inputs as Check reports them, and shows the warnings. What
// validation finds is held back until the inputs fit, since a misfit would also count as missing.
// The path goes into the reason: given a Property, the engine prints its value, even a secret.
func (c *call) refusals(ctx context.Context, misfits []misfit, diagnostics lifecycle.Diagnostics) []*pulumirpc.CheckFailure {
	var failures []*pulumirpc.CheckFailure
	for _, m := range misfits {
		failures = append(failures, &pulumirpc.CheckFailure{Reason: c.place(m.path) + ": " + m.reason})
	}
	if len(failures) > 0 {
		return failures
	}
	for _, d := range diagnostics {
		if d.Warning {
			c.warn(ctx, c.message(d))
		} else {
			failures = append(failures, &pulumirpc.CheckFailure{Reason: c.message(d)})
		}
	}
	return failures
}
