// Package enginetest gives tests a sandbox with a real engine, and the programs of this module.
package enginetest

import (
	"cmp"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"steady.local/steady/internal/engine/sandbox"
)

// Root returns the module's folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

var (
	building sync.Mutex
	built    = map[string]bool{}
)

// Binary builds a program under cmd, once a process, and returns its path.
func Binary(t testing.TB, name string) string {
	t.Helper()
	building.Lock()
	defer building.Unlock()
	// One folder serves every test binary, so that go build can skip a link that is up to date.
	binary := filepath.Join(Root(), "bin", "test", name)
	if !built[name] {
		build := exec.Command("go", "install", "./cmd/"+name)
		build.Dir, build.Env = Root(), append(os.Environ(), "GOBIN="+filepath.Dir(binary))
		if output, err := build.CombinedOutput(); err != nil {
			t.Fatalf("building %s: %v\n%s", name, err, output)
		}
		built[name] = true
	}
	return binary
}

// Engine returns STEADY_TEST_ENGINE, or else terraform or tofu from PATH.
func Engine(t testing.TB) string {
	t.Helper()
	terraform, _ := exec.LookPath("terraform")
	tofu, _ := exec.LookPath("tofu")
	engine := cmp.Or(os.Getenv("STEADY_TEST_ENGINE"), terraform, tofu)
	if engine == "" {
		t.Fatal("install Terraform or OpenTofu, or run make test")
	}
	return engine
}

// Steady returns this module's provider.
func Steady(t testing.TB) sandbox.Provider {
	t.Helper()
	return sandbox.Steady(Binary(t, "terraform-provider-steady"))
}

// Google returns hashicorp/google 7.33.0, and skips the test if STEADY_TEST_GOOGLE does not name it.
func Google(t testing.TB) sandbox.Provider {
	t.Helper()
	binary := os.Getenv("STEADY_TEST_GOOGLE")
	if binary == "" {
		t.Skip("STEADY_TEST_GOOGLE does not name hashicorp/google 7.33.0; make test sets it")
	}
	return sandbox.Google("7.33.0", binary)
}

// Workspace is a sandbox whose failures fail the test.
type Workspace struct {
	*sandbox.Workspace
	t testing.TB
}

// New returns an initialised workspace in which that provider is google. The environment is an emulator's.
func New(t testing.TB, environment []string, provider sandbox.Provider) Workspace {
	t.Helper()
	inner, err := sandbox.New(t.TempDir(), Engine(t), environment)
	w := Workspace{inner, t}
	w.Must(err)
	w.Must(w.Use(provider))
	return w
}

// Must ends the test on an error.
func (w Workspace) Must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// MustRun returns the standard output of an engine command that must succeed.
func (w Workspace) MustRun(arguments ...string) string {
	w.t.Helper()
	stdout, err := w.Run(arguments...)
	if err != nil {
		w.t.Fatalf("%v\n%s", err, stdout)
	}
	return stdout
}

// Apply writes main.tf, applies it, and requires exactly those actions.
func (w Workspace) Apply(config string, actions map[string]string) sandbox.Outcome {
	w.t.Helper()
	w.Must(w.Write("main.tf", config))
	outcome := w.Report("apply", "-auto-approve")
	if outcome.Errors != "" || !maps.Equal(outcome.Actions, actions) {
		w.t.Fatalf("the apply did %v, not %v\n%s", outcome.Actions, actions, outcome.Errors)
	}
	return outcome
}

// Settled requires an empty plan, with a refresh and without.
func (w Workspace) Settled() {
	w.t.Helper()
	for _, refresh := range []string{"-refresh=false", "-refresh=true"} {
		if stdout, err := w.Run("plan", "-detailed-exitcode", "-no-color", refresh); err != nil {
			w.t.Fatalf("the plan is not empty: %v\n%s", err, stdout)
		}
	}
}
