package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"steady.local/steady/internal/engine/child"
	"steady.local/steady/internal/overlay"
)

// client is the incumbent's process as an overlay.Provider. The process starts with the first call
// that needs it, so a run in which Steady serves everything never pays for it.
type client struct {
	release overlay.Incumbent
	folder  string
	say     func(note string)
	process *plugin.Client
	// connect starts the process on its first call.
	connect func() (*grpc.ClientConn, error)
	started atomic.Bool
	// configuration is the engine's request, which configure passes on at its first call.
	configuration atomic.Pointer[tfprotov5.ConfigureProviderRequest]
	configure     func() error
}

// newClient has the incumbent listen on a socket in a folder that only the user can open, which
// saves the cost of TLS. On Windows it listens on a port, and so needs TLS.
func newClient(release overlay.Incumbent, folder string, say func(string)) *client {
	command := exec.Command(release.Program)
	command.SysProcAttr = child.DiesWithParent()
	command.Env = append(os.Environ(), "PLUGIN_CLIENT_CERT=", plugin.EnvUnixSocketDir+"="+folder)
	c := &client{release: release, folder: folder, say: say, process: plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig: handshake, Plugins: plugin.PluginSet{}, Cmd: command, SkipHostEnv: true, AutoMTLS: runtime.GOOS == "windows",
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC}, Logger: hclog.New(&hclog.LoggerOptions{Level: hclog.Off}),
		// The engine reads the incumbent's log, and its stack trace after a panic, as ours.
		Stderr: os.Stderr, SyncStdout: os.Stderr, SyncStderr: os.Stderr,
	})}
	c.connect, c.configure = sync.OnceValues(c.start), sync.OnceValue(c.sendConfiguration)
	return c
}

func (c *client) start() (*grpc.ClientConn, error) {
	if err := c.verify(); err != nil {
		return nil, err
	}
	c.started.Store(true)
	log.Println("Overlay: starting", c.release) // The engine keeps it for TF_LOG=debug.
	var protocol plugin.ClientProtocol
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // The thread must never end: see child.DiesWithParent.
		var err error
		protocol, err = c.process.Client()
		started <- err
		select {}
	}()
	if err := <-started; err != nil {
		return nil, status.Error(codes.Unavailable, err.Error())
	}
	return protocol.(*plugin.GRPCClient).Conn, nil
}

// verify checks a remembered checksum, once a run.
func (c *client) verify() error {
	marker := filepath.Join(c.folder, fmt.Sprintf("verified-%x", c.release.Checksum))
	if _, err := os.Stat(marker); err == nil || !c.release.Unverified {
		return nil
	}
	if checksum, err := c.release.HashPackage(); checksum != c.release.Checksum {
		return cmp.Or(err, fmt.Errorf("the installed %s matches no checksum in the lock file: delete %s, and run init again", c.release, filepath.Dir(c.release.Program)))
	}
	return os.WriteFile(marker, nil, 0o600)
}

func (c *client) close() {
	if c.started.Load() {
		_, _ = c.connect() // Kill would miss a process that is still starting.
		c.process.Kill()
	}
}

// settingsFree are the calls that work without the provider's settings, and so without signing in.
var settingsFree = []string{
	"GetSchema", "GetResourceIdentitySchemas", "GetMetadata", "GetFunctions", "CallFunction",
	"PrepareProviderConfig", "ValidateResourceTypeConfig", "Configure", "Stop",
}

// connectionFor returns a connection to an incumbent that is ready for that call.
func (c *client) connectionFor(method string) (*grpc.ClientConn, error) {
	if c.configuration.Load() != nil && !slices.Contains(settingsFree, method) {
		if err := c.configure(); err != nil {
			return nil, err
		}
	}
	connection, err := c.connect()
	return connection, c.explain(err)
}

// refusal is what the incumbent found wrong with the provider's settings.
type refusal []*tfprotov5.Diagnostic

func (r refusal) Error() string { return r[0].Summary + ": " + r[0].Detail }

func (c *client) sendConfiguration() error {
	response, err := call[tfprotov5.ConfigureProviderResponse](context.Background(), c, "Configure", c.configuration.Load())
	var refused refusal
	for _, d := range response.Diagnostics {
		if d.Severity == tfprotov5.DiagnosticSeverityError {
			refused = append(refused, &tfprotov5.Diagnostic{Severity: d.Severity, Summary: d.Summary, Detail: d.Detail})
		} else {
			c.say(c.release.String() + " warns: " + d.Summary + " " + d.Detail)
		}
	}
	if refused != nil {
		return refused
	}
	return err
}

// invoke makes one call. If the incumbent refuses its settings, the reply says so in the engine's usual way.
func (c *client) invoke(ctx context.Context, method string, request any, reply proto.Message) error {
	connection, err := c.connectionFor(method)
	if refused, ok := errors.AsType[refusal](err); ok && withDiagnostics(method, reply, refused) {
		return nil
	} else if err != nil {
		return err
	}
	return c.explain(connection.Invoke(ctx, service+method, request, reply))
}

// stream makes a call with one request and any number of replies, as all of a provider's streams are.
// It ends early if each returns an error.
func (c *client) stream(ctx context.Context, method string, request any, each func(reply *emptypb.Empty) error) error {
	connection, err := c.connectionFor(method)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	replies, err := connection.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, service+method)
	if err != nil {
		return c.explain(err)
	}
	_, _ = replies.SendMsg(request), replies.CloseSend() // RecvMsg reports why these fail.
	for {
		reply := &emptypb.Empty{}
		if err := replies.RecvMsg(reply); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return c.explain(err)
		}
		if err := each(reply); err != nil {
			return err
		}
	}
}

// explain tells the user of an incumbent that died or never started. Other errors pass unchanged.
func (c *client) explain(err error) error {
	if status.Code(err) != codes.Unavailable {
		return err
	}
	note := c.release.String() + " stopped unexpectedly: run the command again, with TF_LOG=debug to see why"
	c.say(note)
	return status.Errorf(codes.Unavailable, "%s (%v)", note, err)
}

// call makes one typed call. It outlives its context, which tf5server cancels at an interrupt: the
// incumbent gets its own StopProvider, and its reply says what exists by then.
func call[Response, Request any](ctx context.Context, c *client, method string, request *Request) (*Response, error) {
	sent, reply := messagesOf(method)
	convert(reflect.ValueOf(sent).Elem(), reflect.ValueOf(request).Elem())
	err := c.invoke(context.WithoutCancel(ctx), method, sent, reply)
	response := new(Response)
	convert(reflect.ValueOf(response).Elem(), reflect.ValueOf(reply).Elem())
	return response, err
}

func (c *client) PrepareProviderConfig(ctx context.Context, r *tfprotov5.PrepareProviderConfigRequest) (*tfprotov5.PrepareProviderConfigResponse, error) {
	return call[tfprotov5.PrepareProviderConfigResponse](ctx, c, "PrepareProviderConfig", r)
}

func (c *client) ConfigureProvider(_ context.Context, r *tfprotov5.ConfigureProviderRequest) (*tfprotov5.ConfigureProviderResponse, error) {
	c.configuration.Store(r)
	return &tfprotov5.ConfigureProviderResponse{}, nil
}

func (c *client) StopProvider(ctx context.Context, r *tfprotov5.StopProviderRequest) (*tfprotov5.StopProviderResponse, error) {
	if !c.started.Load() {
		return &tfprotov5.StopProviderResponse{}, nil
	}
	return call[tfprotov5.StopProviderResponse](ctx, c, "Stop", r)
}

func (c *client) ValidateResourceTypeConfig(ctx context.Context, r *tfprotov5.ValidateResourceTypeConfigRequest) (*tfprotov5.ValidateResourceTypeConfigResponse, error) {
	return call[tfprotov5.ValidateResourceTypeConfigResponse](ctx, c, "ValidateResourceTypeConfig", r)
}

func (c *client) UpgradeResourceState(ctx context.Context, r *tfprotov5.UpgradeResourceStateRequest) (*tfprotov5.UpgradeResourceStateResponse, error) {
	return call[tfprotov5.UpgradeResourceStateResponse](ctx, c, "UpgradeResourceState", r)
}

func (c *client) ReadResource(ctx context.Context, r *tfprotov5.ReadResourceRequest) (*tfprotov5.ReadResourceResponse, error) {
	return call[tfprotov5.ReadResourceResponse](ctx, c, "ReadResource", r)
}

func (c *client) PlanResourceChange(ctx context.Context, r *tfprotov5.PlanResourceChangeRequest) (*tfprotov5.PlanResourceChangeResponse, error) {
	return call[tfprotov5.PlanResourceChangeResponse](ctx, c, "PlanResourceChange", r)
}

func (c *client) ApplyResourceChange(ctx context.Context, r *tfprotov5.ApplyResourceChangeRequest) (*tfprotov5.ApplyResourceChangeResponse, error) {
	return call[tfprotov5.ApplyResourceChangeResponse](ctx, c, "ApplyResourceChange", r)
}

func (c *client) ImportResourceState(ctx context.Context, r *tfprotov5.ImportResourceStateRequest) (*tfprotov5.ImportResourceStateResponse, error) {
	return call[tfprotov5.ImportResourceStateResponse](ctx, c, "ImportResourceState", r)
}

func (c *client) MoveResourceState(ctx context.Context, r *tfprotov5.MoveResourceStateRequest) (*tfprotov5.MoveResourceStateResponse, error) {
	return call[tfprotov5.MoveResourceStateResponse](ctx, c, "MoveResourceState", r)
}

func (c *client) GenerateResourceConfig(ctx context.Context, r *tfprotov5.GenerateResourceConfigRequest) (*tfprotov5.GenerateResourceConfigResponse, error) {
	return call[tfprotov5.GenerateResourceConfigResponse](ctx, c, "GenerateResourceConfig", r)
}

func (c *client) ValidateListResourceConfig(ctx context.Context, r *tfprotov5.ValidateListResourceConfigRequest) (*tfprotov5.ValidateListResourceConfigResponse, error) {
	return call[tfprotov5.ValidateListResourceConfigResponse](ctx, c, "ValidateListResourceConfig", r)
}

var errEnough = errors.New("the engine wants no more results")

func (c *client) ListResource(ctx context.Context, r *tfprotov5.ListResourceRequest) (*tfprotov5.ListResourceServerStream, error) {
	sent, event := messagesOf("ListResource")
	convert(reflect.ValueOf(sent).Elem(), reflect.ValueOf(r).Elem())
	return &tfprotov5.ListResourceServerStream{Results: func(yield func(tfprotov5.ListResourceResult) bool) {
		err := c.stream(ctx, "ListResource", sent, func(reply *emptypb.Empty) error {
			var result tfprotov5.ListResourceResult
			if err := proto.Unmarshal(reply.ProtoReflect().GetUnknown(), event); err != nil {
				return err
			}
			if convert(reflect.ValueOf(&result).Elem(), reflect.ValueOf(event).Elem()); !yield(result) {
				return errEnough
			}
			return nil
		})
		if err != nil && !errors.Is(err, errEnough) {
			failure := &tfprotov5.Diagnostic{Severity: tfprotov5.DiagnosticSeverityError, Summary: "Cannot list " + r.TypeName, Detail: err.Error()}
			yield(tfprotov5.ListResourceResult{Diagnostics: []*tfprotov5.Diagnostic{failure}})
		}
	}}, nil
}
