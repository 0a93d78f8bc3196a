package overlay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5/tf5server"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"steady.local/steady/internal/adapter/terraform"
	"steady.local/steady/internal/engine/child"
	"steady.local/steady/internal/provider/catalog/release"
)

const service = "/tfplugin5.Provider/"

var handshake = plugin.HandshakeConfig{
	ProtocolVersion: 5, MagicCookieKey: "TF_PLUGIN_MAGIC_COOKIE",
	MagicCookieValue: "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
}

// IsPlugin reports whether an engine started this program as the overlay's plugin.
func IsPlugin() bool { return strings.HasPrefix(filepath.Base(os.Args[0]), programPrefix+"google") }

// proxy is the plugin's gRPC side. What the incumbent says is never decoded: it travels as the
// unknown fields of an empty message.
type proxy struct {
	home      string
	incumbent Incumbent
	say       func(note string)
	connect   func() (*grpc.ClientConn, error)
}

// ServePlugin serves the engine until it has no more use for this process.
func ServePlugin() error {
	home := filepath.Dir(os.Args[0])
	incumbent, err := load[Incumbent](home, incumbentFile)
	if err != nil {
		return fmt.Errorf("under this name steady is the plugin of `steady terraform`, which did not start it: %w", err)
	}
	terraform.TraceOnlyIfAsked()
	client, err := newClient(incumbent, filepath.Dir(home))
	if err != nil {
		return err
	}
	p := &proxy{home: home, incumbent: incumbent, say: noteWriter(filepath.Dir(home))}
	p.connect = sync.OnceValues(func() (*grpc.ClientConn, error) { return start(client) })
	stop := func() {
		_, _ = p.connect() // An incumbent that is still starting would be missed.
		client.Kill()
	}
	defer stop()
	go func() {
		_, _ = p.connect() // It starts while the engine connects to us. A call reports its failure.
		for engine := os.Getppid(); os.Getppid() == engine; {
			time.Sleep(200 * time.Millisecond)
		}
		stop()
		os.Exit(1) // The engine was killed, and will never ask for that.
	}()
	router := newRouter(home, incumbent, os.Getenv, p.say)
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: handshake,
		Plugins: plugin.PluginSet{"provider": &tf5server.GRPCProviderPlugin{
			Name: incumbent.Address, GRPCProvider: func() tfprotov5.ProviderServer { return router },
		}},
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			return grpc.NewServer(append(options, grpc.MaxRecvMsgSize(math.MaxInt32), grpc.UnaryInterceptor(p.call),
				grpc.StreamInterceptor(p.stream), grpc.UnknownServiceHandler(unknownCall))...)
		},
	})
	return nil
}

// newClient saves the keys and the handshake of TLS where the incumbent listens on a socket in a
// folder that only the user can open. On Windows it listens on a port.
func newClient(incumbent Incumbent, folder string) (*plugin.Client, error) {
	program, err := incumbent.program()
	command := exec.Command(program)
	command.SysProcAttr = child.DiesWithParent()
	command.Env = append(os.Environ(), "PLUGIN_CLIENT_CERT=", plugin.EnvUnixSocketDir+"="+folder)
	return plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig: handshake, Plugins: plugin.PluginSet{}, Cmd: command, SkipHostEnv: true, AutoMTLS: runtime.GOOS == "windows",
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		// The engine reads the incumbent's log, and its stack trace after a panic, as ours.
		Stderr: os.Stderr, SyncStdout: os.Stderr, SyncStderr: os.Stderr,
		Logger: hclog.New(&hclog.LoggerOptions{Level: hclog.Off}),
	}), err
}

func start(client *plugin.Client) (connection *grpc.ClientConn, err error) {
	started := make(chan struct{})
	go func() {
		runtime.LockOSThread() // For good: see child.DiesWithParent.
		var protocol plugin.ClientProtocol
		if protocol, err = client.Client(); err == nil {
			connection = protocol.(*plugin.GRPCClient).Conn
		}
		close(started)
		select {}
	}()
	<-started
	return connection, err
}

type incumbentWanted struct{}

// askIncumbent has the incumbent's reply to this call added to the router's. With an empty one
// from the router, that hands the call over.
func askIncumbent(ctx context.Context) { *ctx.Value(incumbentWanted{}).(*bool) = true }

// isRouted reports whether the router has a say in a call.
func isRouted(method string, request any) bool {
	switch method {
	case "Configure", "Stop":
		return true
	case "ValidateResourceTypeConfig", "UpgradeResourceState", "ReadResource", "PlanResourceChange", "ApplyResourceChange", "ImportResourceState":
		return release.Named(request.(interface{ GetTypeName() string }).GetTypeName()) != nil
	}
	return false
}

func (p *proxy) call(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
	method, isProviders := strings.CutPrefix(info.FullMethod, service)
	if !isProviders {
		return handler(ctx, request)
	}
	var response proto.Message = &emptypb.Empty{}
	if isRouted(method, request) {
		wanted := false
		own, err := handler(context.WithValue(ctx, incumbentWanted{}, &wanted), request)
		if err != nil || !wanted {
			return own, err
		}
		response = own.(proto.Message)
	}
	connection, err := p.connect()
	if err != nil {
		return nil, p.lost(err)
	}
	reply := &emptypb.Empty{}
	if err := connection.Invoke(ctx, info.FullMethod, request, reply); err != nil {
		return nil, p.failed(err)
	}
	encoded := message(reply.ProtoReflect().GetUnknown())
	response.ProtoReflect().SetUnknown([]byte(encoded))
	// Only the first process of a run is asked for these, so it leaves them for the others.
	switch method {
	case "GetSchema":
		err = store(p.home, schemaFile, readSchema(encoded))
	case "GetResourceIdentitySchemas":
		err = store(p.home, identitiesFile, readIdentities(encoded))
	}
	return response, err
}

// unknownCall lets stream see the calls of protocols that are newer than this program.
func unknownCall(any, grpc.ServerStream) error {
	return status.Error(codes.Unimplemented, "the overlay forwards only a provider's calls")
}

// stream forwards a call with one request and any number of replies, as all of a provider's are.
func (p *proxy) stream(server any, engine grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	if !strings.HasPrefix(info.FullMethod, service) {
		return handler(server, engine)
	}
	connection, err := p.connect()
	if err != nil {
		return p.lost(err)
	}
	request := &emptypb.Empty{}
	if err := engine.RecvMsg(request); err != nil {
		return err
	}
	replies, err := connection.NewStream(engine.Context(), &grpc.StreamDesc{ServerStreams: true}, info.FullMethod)
	if err != nil {
		return p.failed(err)
	}
	_, _ = replies.SendMsg(request), replies.CloseSend() // RecvMsg reports why these fail.
	for {
		reply := &emptypb.Empty{}
		if err := replies.RecvMsg(reply); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return p.failed(err)
		}
		if err := engine.SendMsg(reply); err != nil {
			return err
		}
	}
}

func (p *proxy) failed(err error) error {
	if status.Code(err) == codes.Unavailable {
		return p.lost(err)
	}
	return err
}

// lost reports an incumbent that died or never started.
func (p *proxy) lost(err error) error {
	note := p.incumbent.String() + " stopped unexpectedly: run the command again, with TF_LOG=debug to see why"
	p.say(note)
	return status.Errorf(codes.Unavailable, "%s (%v)", note, err)
}
