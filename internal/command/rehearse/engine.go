package rehearse

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"steady.local/steady/internal/command/planjson"
	"steady.local/steady/internal/engine"
	"steady.local/steady/internal/engine/child"
)

// This file runs the engine on the copy, where it can reach only the emulator.

// step is one command of the engine.
type step struct {
	title string
	// overlaid puts Steady in front of hashicorp/google.
	overlaid bool
}

// outcome is what a command did.
type outcome struct {
	engine.Events
	// failure is empty if it succeeded.
	failure engine.Failure
	// stalled says that it was stopped for making no progress.
	stalled bool
}

// width is the engine's parallelism. Most of a rehearsal is hashicorp/google's fixed waits, so they should all overlap.
const width = "-parallelism=256"

// kept matches those of the user's settings that say what to make, and neither who asks nor where.
var kept = regexp.MustCompile(`^(TF_VAR_.*|(GOOGLE|GCLOUD|GOOGLE_CLOUD)_(PROJECT|REGION|ZONE)=.|CLOUDSDK_(CORE_PROJECT|COMPUTE_REGION|COMPUTE_ZONE)=.)`)

func (a *attempt) environment() []string {
	own := slices.DeleteFunc(os.Environ(), func(variable string) bool { return !kept.MatchString(variable) })
	first := func(names ...string) (value string) {
		for _, name := range names {
			value = cmp.Or(value, os.Getenv(name))
		}
		return value
	}
	zone, region := first("GOOGLE_ZONE", "GCLOUD_ZONE", "CLOUDSDK_COMPUTE_ZONE"), first("GOOGLE_REGION", "GCLOUD_REGION", "CLOUDSDK_COMPUTE_REGION")
	if zone == "" && !a.copy.SetsZone { // Pipelines set these outside the configuration.
		region = cmp.Or(region, "us-central1")
		zone = region + "-a"
	}
	return engine.Environment(engine.Settings, slices.Concat(a.cloud.Environment(), own, []string{
		"GOOGLE_PROJECT=" + cmp.Or(first("GOOGLE_PROJECT", "GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT", "CLOUDSDK_CORE_PROJECT"), "demo"),
		"GOOGLE_REGION=" + region, "GOOGLE_ZONE=" + zone, "TF_WORKSPACE=" + a.workspace, "TF_DATA_DIR=" + a.path("data"),
		"TF_CLI_CONFIG_FILE=" + a.path("cli.tfrc"), "TMPDIR=" + a.path("tmp"), "TF_IN_AUTOMATION=1", "TF_INPUT=0",
		"GOGC=400", // Much of an engine's time goes to collecting the garbage of hashicorp/google's schema.
	})...)
}

func (a *attempt) command(s step, arguments ...string) (*exec.Cmd, error) {
	command := engine.Command(a.Engine, arguments...)
	environment := a.environment()
	if s.overlaid {
		name := map[bool]string{false: "terraform", true: "tofu"}[a.tofu]
		link := filepath.Join(a.path("bin"), name)
		if err := cmp.Or(os.RemoveAll(a.path("bin")), os.Mkdir(a.path("bin"), 0o700), engine.PlaceProgram(a.Engine, link)); err != nil {
			return nil, err
		}
		command = exec.Command(a.Steady, append([]string{name}, arguments...)...)
		environment = append(environment, "PATH="+a.path("bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
	}
	command.Dir, command.Env = a.copy.Dir, environment
	return command, nil
}

var errStalled = errors.New("no progress")

// engine runs plan, apply or destroy. A command that fails or stalls is an outcome, and no error.
func (a *attempt) engine(ctx context.Context, s step, name string, arguments ...string) (outcome, error) {
	command, err := a.command(s, append([]string{name, "-json", "-no-color", "-input=false", width}, arguments...)...)
	if err != nil {
		return outcome{}, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	watchdog := time.AfterFunc(a.Patience, func() { stop(errStalled) })
	defer watchdog.Stop()
	a.Progress(s.title)
	var stderr bytes.Buffer
	listener := engine.NewListener(func(events engine.Events) {
		if watchdog.Reset(a.Patience); len(events.Started) > 0 {
			a.Progress(fmt.Sprintf("%s: %d done, %d under way", s.title, len(events.Started)-len(events.UnderWay()), len(events.UnderWay())))
		}
	})
	command.Stdout, command.Stderr = listener, &stderr
	status, err := child.Until(ctx)(command)
	result := outcome{Events: listener.Events, stalled: errors.Is(err, errStalled)}
	if result.stalled {
		result.failure = engine.Failure(fmt.Sprintf("it made no progress in %s", a.Patience))
		return result, nil
	}
	if status != 0 {
		result.failure = engine.Failure(cmp.Or(strings.TrimSpace(stderr.String()), fmt.Sprintf("exit status %d", status)))
	}
	return result, err
}

func (a *attempt) planFile() string { return a.path("plan") }

// plan saves a plan. One that fails is an error.
func (a *attempt) plan(ctx context.Context, s step) (engine.Events, error) {
	result, err := a.engine(ctx, s, "plan", append(a.planArguments(), "-out="+a.planFile())...)
	if err != nil || result.failure == "" {
		return result.Events, err
	}
	if a.noteUnserved(a.failuresOf(result, a.cloud.Journal(), planjson.Plan{})) {
		return result.Events, errUnserved
	}
	return result.Events, a.explainFailedPlan(result)
}

// showPlan reads the saved plan.
func (a *attempt) showPlan(ctx context.Context) (planjson.Plan, error) {
	command, err := a.command(step{}, "show", "-json", "-no-color", a.planFile())
	if err != nil {
		return planjson.Plan{}, err
	}
	shown, err := engine.Output(child.Until(ctx), command)
	if err != nil {
		return planjson.Plan{}, fmt.Errorf("cannot read the plan: %w", err)
	}
	plan, err := planjson.Read(shown)
	a.secrets = append(a.secrets, plan.Secrets...)
	for _, resource := range plan.Resources {
		a.secrets = a.secrets.With(resource.Leaves())
	}
	return plan, err
}
