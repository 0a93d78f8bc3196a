// Package emulator plays Cloud Run and Cloud Storage, as Google's servers behave: it fills in defaults, adds the
// server's annotations, rewrites values and refuses what they refuse. It runs no containers, checks no
// credentials and contacts no other host.
package emulator

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/store"
	"steady.local/steady/emulator/internal/services/run"
	"steady.local/steady/emulator/internal/services/storage"
	"steady.local/steady/emulator/settings"
)

// The types of package settings, under this package's name.
type (
	// Behavior answers the questions about Google that no public evidence settles.
	Behavior = settings.Behavior
	// Weather is the trouble that the cloud makes.
	Weather = settings.Weather
	// Quotas are limits on requests and resources.
	Quotas = settings.Quotas
	// Fault is what goes wrong with one request: "429", "500", "502", "503", "504", "lost-reply", "late-429" or "ok".
	Fault = settings.Fault
)

// Behaviors returns named clouds, "default" among them, that together use every setting of Behavior.
func Behaviors() map[string]Behavior { return settings.Behaviors() }

// Options describe an emulator. The zero value is the default cloud, in memory.
type Options struct {
	// Listen is the address that Start listens on. Empty means a free port on loopback.
	Listen string
	// DataDir is a folder that keeps the cloud across restarts.
	DataDir  string
	Behavior Behavior
	Weather  Weather
}

// Validate says which setting, if any, New would refuse.
func (o Options) Validate() error {
	return cmp.Or(run.CheckBehavior(o.Behavior), checkWeather(o.Weather))
}

// Emulator is one cloud. It is an http.Handler and an http.RoundTripper, and safe for concurrent use.
type Emulator struct {
	// mutex makes each request one step, so that concurrent writers meet conflicts and lose nothing.
	mutex   sync.Mutex
	world   *platform.World
	run     *run.Cloud
	storage *storage.Cloud
	sky     sky

	server  *http.Server
	address *net.TCPAddr
}

// New returns an emulator with no socket.
func New(options Options) (*Emulator, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	records := &store.Store{}
	if options.DataDir != "" {
		var err error
		if records, err = store.Open(options.DataDir); err != nil {
			return nil, fmt.Errorf("data folder %s: %w", options.DataDir, err)
		}
	}
	world := platform.NewWorld(records, options.Behavior)
	e := &Emulator{world: world, run: run.New(world), storage: storage.New(world)}
	if err := records.Err(); err != nil {
		return nil, errors.Join(fmt.Errorf("data folder %s: %w", options.DataDir, err), records.Close())
	}
	e.SetWeather(options.Weather)
	return e, nil
}

// Start returns an emulator that serves plain HTTP.
func Start(options Options) (*Emulator, error) {
	e, err := New(options)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", cmp.Or(options.Listen, "127.0.0.1:0"))
	if err != nil {
		return nil, errors.Join(err, e.Close())
	}
	e.address, _ = listener.Addr().(*net.TCPAddr)
	if e.address.IP.IsUnspecified() {
		e.address = &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: e.address.Port}
	}
	e.server = &http.Server{Handler: e, ReadHeaderTimeout: time.Minute}
	go e.server.Serve(listener) //nolint:errcheck // it ends when Close says so
	return e, nil
}

// Close stops serving, and releases the data folder. It also returns any earlier failure to save there.
func (e *Emulator) Close() error {
	var err error
	if e.server != nil {
		err = e.server.Close()
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return errors.Join(err, e.world.Store.Err(), e.world.Store.Close())
}

// Held reports whether the emulator, or an earlier one on its data folder, ever had a resource. An identity is a
// Cloud Run uid, projects/P/locations/L/COLLECTION/NAME, buckets/NAME, or buckets/NAME@TIMECREATED.
func (e *Emulator) Held(identity string) bool {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if parts := strings.Split(identity, "/"); len(parts) == 6 {
		return e.run.Held(e.world.Project(parts[1]), parts[3], parts[4], parts[5])
	}
	return e.world.Held(identity)
}

// URL returns the emulator's address, with no trailing slash. One with no socket has a name that resolves nowhere,
// for clients that use it as their transport.
func (e *Emulator) URL() string {
	if e.address == nil {
		return "http://emulator.invalid"
	}
	return "http://" + e.address.String()
}

// Environment returns the variables, as NAME=VALUE, that point Steady, hashicorp/google and gcloud at the emulator.
// They also name it as the proxy and the metadata server, since those clients call Google whatever their endpoints.
func (e *Emulator) Environment() []string {
	url := e.URL()
	variables := []string{
		"GOOGLE_CLOUD_RUN_CUSTOM_ENDPOINT=" + url + regionalPrefix + "{{location}}/",
		"GOOGLE_CLOUD_RUN_V2_CUSTOM_ENDPOINT=" + url + "/v2/",
		"GOOGLE_STORAGE_CUSTOM_ENDPOINT=" + url + "/storage/v1/",
		"GOOGLE_RESOURCE_MANAGER_CUSTOM_ENDPOINT=" + url + "/v1/",
		"GOOGLE_COMPUTE_CUSTOM_ENDPOINT=" + url + "/compute/v1/",
		"GOOGLE_OAUTH_ACCESS_TOKEN=emulator",
		"GOOGLE_PROJECT=demo",
	}
	if e.address == nil {
		return variables
	}
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
		variables = append(variables, name+"="+url)
	}
	for _, name := range []string{"GCE_METADATA_HOST", "GCE_METADATA_ROOT", "GCE_METADATA_IP"} {
		variables = append(variables, name+"="+e.address.String())
	}
	// gcloud puts the region before Cloud Run's host, so that only its proxy can find it.
	return append(variables,
		"NO_PROXY=localhost,127.0.0.1,::1", "no_proxy=localhost,127.0.0.1,::1", "CHECKPOINT_DISABLE=1",
		"CLOUDSDK_API_ENDPOINT_OVERRIDES_RUN=http://run.emulator.invalid/",
		"CLOUDSDK_API_ENDPOINT_OVERRIDES_STORAGE="+url+"/storage/v1/",
		"CLOUDSDK_API_ENDPOINT_OVERRIDES_SERVICEUSAGE="+url+"/",
		"CLOUDSDK_API_ENDPOINT_OVERRIDES_CLOUDRESOURCEMANAGER="+url+"/",
		"CLOUDSDK_PROXY_TYPE=http", "CLOUDSDK_PROXY_ADDRESS="+e.address.IP.String(), "CLOUDSDK_PROXY_PORT="+strconv.Itoa(e.address.Port),
		"CLOUDSDK_AUTH_ACCESS_TOKEN=emulator", "CLOUDSDK_CORE_PROJECT=demo", "CLOUDSDK_CORE_CHECK_GCE_METADATA=false",
		"CLOUDSDK_CORE_DISABLE_USAGE_REPORTING=true", "CLOUDSDK_COMPONENT_MANAGER_DISABLE_UPDATE_CHECK=true",
	)
}
