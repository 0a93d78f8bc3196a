package providertest

import (
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
)

// fault is something that can go wrong with one request.
type fault struct {
	// status is the reply's, or 0 for a broken connection.
	status int
	// afterwards lets the request take effect first.
	afterwards bool
}

var faults = []fault{
	{408, false}, {429, false}, {500, false}, {503, false}, {0, false},
	{429, true}, {503, true}, {0, true},
}

func (f fault) String() string {
	return strconv.Itoa(f.status) + map[bool]string{true: " afterwards"}[f.afterwards]
}

// wire lies between a provider and the cloud. It counts requests, and spoils one if asked to.
type wire struct {
	next  http.RoundTripper
	mutex sync.Mutex
	// requests counts all since the last reset, and writes has the methods of those that Google took.
	requests int
	writes   []string
	// The request of that number, counted from 1, meets the fault.
	faultAt int
	fault   fault
}

func (w *wire) reset(faultAt int, f fault) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.requests, w.writes, w.faultAt, w.fault = 0, nil, faultAt, f
}

func (w *wire) RoundTrip(request *http.Request) (*http.Response, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.requests++
	spoiled := w.requests == w.faultAt
	if !spoiled || w.fault.afterwards {
		response, err := w.next.RoundTrip(request)
		if err == nil && request.Method != http.MethodGet && response.StatusCode < http.StatusMultipleChoices {
			w.writes = append(w.writes, request.Method)
		}
		if !spoiled || err != nil {
			return response, err
		}
		_ = response.Body.Close()
	}
	if w.fault.status == 0 {
		return nil, errors.New("connection reset")
	}
	return &http.Response{StatusCode: w.fault.status, Body: io.NopCloser(strings.NewReader(`{"error": {"message": "A fault, on purpose."}}`))}, nil
}
