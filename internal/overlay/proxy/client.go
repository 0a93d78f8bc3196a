package proxy

import (
	"context"
	"os"
	"os/exec"
	"reflect"
	"runtime"
	"sync"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"steady.local/steady/internal/engine/child"
	"steady.local/steady/internal/overlay"
)

// client is the incumbent's process as an overlay.Provider.
type client struct {
	release overlay.Incumbent
	say     func(note string)
	process *plugin.Client
	// connect starts the process on its first call.
	connect func() (*grpc.ClientConn, error)
}

// newClient has the incumbent listen on a socket in a folder that only the user can open, which
// saves the cost of TLS. On Windows it listens on a port, and so needs TLS.
func newClient(release overlay.Incumbent, folder string, say func(string)) *client {
	command := exec.Command(release.Program)
	command.SysProcAttr = child.DiesWithParent()
	command.Env = append(os.Environ(), "PLUGIN_CLIENT_CERT=", plugin.EnvUnixSocketDir+"="+folder)
	c := &client{release: release, say: say, process: plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig: handshake, Plugins: plugin.PluginSet{}, Cmd: command, SkipHostEnv: true, AutoMTLS: runtime.GOOS == "windows",
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC}, Logger: hclog.New(&hclog.LoggerOptions{Level: hclog.Off}),
		// The engine reads the incumbent's log, and its stack trace after a panic, as ours.
		Stderr: os.Stderr, SyncStdout: os.Stderr, SyncStderr: os.Stderr,
	})}
	c.connect = sync.OnceValues(c.start)
	return c
}

func (c *client) start() (*grpc.ClientConn, error) {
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

func (c *client) close() {
	_, _ = c.connect() // Kill would miss a process that is still starting.
	c.process.Kill()
}

func (c *client) invoke(ctx context.Context, method string, request, reply any) error {
	connection, err := c.connect()
	if err == nil {
		err = connection.Invoke(ctx, service+method, request, reply)
	}
	return c.explain(err)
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

func (c *client) ConfigureProvider(ctx context.Context, r *tfprotov5.ConfigureProviderRequest) (*tfprotov5.ConfigureProviderResponse, error) {
	return call[tfprotov5.ConfigureProviderResponse](ctx, c, "Configure", r)
}

func (c *client) StopProvider(ctx context.Context, r *tfprotov5.StopProviderRequest) (*tfprotov5.StopProviderResponse, error) {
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
