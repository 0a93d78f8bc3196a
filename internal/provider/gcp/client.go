// Package gcp is the one client of Google's APIs: credentials, retries, quotas, operations and
// batched reads. Objects go in and out as JSON documents.
package gcp

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"steady.local/steady/internal/core/value"
)

// Endpoints are the base URLs of the APIs. That of RunV1 may hold {{location}}.
type Endpoints struct {
	RunV1, RunV2, Storage, ResourceManager string
}

// Config is how a Client reaches Google.
type Config struct {
	Endpoints Endpoints
	Login     Login
	// With UserProjectOverride, requests count against BillingProject or else their own project.
	UserProjectOverride       bool
	BillingProject            string
	UserAgent, RequestReason  string
	RequestTimeout, PollPause time.Duration
	// MergeGrants lets changes to one IAM policy wait GrantPause for each other.
	MergeGrants bool
	GrantPause  time.Duration
	// Second is the unit of the pauses between retries, which tests shorten.
	Second time.Duration
	// Transport carries requests. Nil is the network.
	Transport http.RoundTripper
}

// Client is safe for concurrent use.
type Client struct {
	config Config
	http   *http.Client
	tokens func() (tokenSource, error)

	quotas   registry[string, quota]
	listings registry[string, listing]
	policies registry[string, policyQueue]
	projects registry[string, projectLookup]
}

// New returns a client. It does no I/O.
func New(config Config) *Client {
	if config.Transport == nil {
		transport := http.DefaultTransport.(*http.Transport).Clone()
		transport.MaxIdleConnsPerHost = 32 // The engine runs ten calls at once.
		config.Transport = transport
	}
	c := &Client{config: config, http: &http.Client{Transport: config.Transport, Timeout: config.RequestTimeout}}
	c.tokens = sync.OnceValues(func() (tokenSource, error) { return config.Login.tokenSource(c.http) })
	return c
}

// CheckLogin reports whether credentials can be found. It does not use them.
func (c *Client) CheckLogin() error {
	_, err := c.tokens()
	return err
}

// Ref names one object. A bucket's needs no location.
type Ref struct {
	Project, Location, Name string
}

type request struct {
	method, url string
	query       url.Values
	body        value.Value
	// project is the one that the request is about, if that is known.
	project string
	// quota is what a write counts against.
	quota *quota
}

// address joins a base URL and segments, each of which stays one segment whatever it holds.
func address(base string, segments ...string) string {
	escaped := make([]string, len(segments))
	for i, segment := range segments {
		escaped[i] = url.PathEscape(segment)
	}
	return strings.TrimSuffix(base, "/") + "/" + strings.Join(escaped, "/")
}

// send makes one attempt.
func (c *Client) send(ctx context.Context, r request) ([]byte, error) {
	if err := r.quota.wait(ctx); err != nil {
		return nil, err
	}
	outgoing, err := c.prepare(ctx, r)
	if err != nil {
		return nil, err
	}
	response, err := c.http.Do(outgoing)
	if err != nil {
		return nil, &connectionError{err}
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, &connectionError{err}
	}
	if response.StatusCode == http.StatusTooManyRequests {
		r.quota.exceeded()
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, newError(response, body)
	}
	return body, nil
}

func (c *Client) prepare(ctx context.Context, r request) (*http.Request, error) {
	var body io.Reader
	if r.body.Exists() {
		body = strings.NewReader(r.body.String())
	}
	if len(r.query) > 0 {
		r.url += "?" + r.query.Encode()
	}
	outgoing, err := http.NewRequestWithContext(ctx, r.method, r.url, body)
	if err != nil {
		return nil, err
	}
	token, err := c.token(ctx)
	if err != nil {
		return nil, err
	}
	outgoing.Header.Set("Authorization", "Bearer "+token)
	outgoing.Header.Set("Content-Type", "application/json")
	outgoing.Header.Set("User-Agent", c.config.UserAgent)
	if c.config.RequestReason != "" {
		outgoing.Header.Set("X-Goog-Request-Reason", c.config.RequestReason)
	}
	if project := c.quotaProject(r.project); project != "" {
		outgoing.Header.Set("X-Goog-User-Project", project)
	}
	return outgoing, nil
}

func (c *Client) quotaProject(own string) string {
	switch {
	case !c.config.UserProjectOverride:
		return ""
	case c.config.BillingProject != "":
		return c.config.BillingProject
	}
	return own
}

// call makes one attempt, and reads the reply as a document.
func (c *Client) call(ctx context.Context, r request) (value.Value, error) {
	body, err := c.send(ctx, r)
	if err != nil || len(bytes.TrimSpace(body)) == 0 {
		return value.Null, err
	}
	document, err := value.Parse(body)
	if err != nil || document.Kind() != value.ObjectKind {
		return value.Null, &connectionError{fmt.Errorf("the reply to %s %s is not a JSON object", r.method, r.url)}
	}
	return document, nil
}

// insist repeats a request that is safe to repeat until it gets an answer that will not change.
func (c *Client) insist(ctx context.Context, r request) (value.Value, error) {
	return retry(ctx, c, func() (value.Value, error) { return c.call(ctx, r) })
}

// registry holds one lazily made V for each key.
type registry[K comparable, V any] struct {
	mutex   sync.Mutex
	entries map[K]*V
}

func (r *registry[K, V]) at(key K) *V {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.entries == nil {
		r.entries = map[K]*V{}
	}
	if r.entries[key] == nil {
		r.entries[key] = new(V)
	}
	return r.entries[key]
}
