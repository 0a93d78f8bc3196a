// Package proxy is the overlay's plugin process. It serves the engine, hands the calls of
// overlay.Provider to the router, and forwards every other call to the incumbent.
package proxy

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5/tf5server"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"steady.local/steady/internal/adapter/terraform"
	"steady.local/steady/internal/adapter/terraform/handover"
	"steady.local/steady/internal/overlay"
	"steady.local/steady/internal/overlay/guard"
	"steady.local/steady/internal/overlay/route"
	"steady.local/steady/internal/overlay/settle"
	"steady.local/steady/internal/provider/lifecycle"
)

const service = "/tfplugin5.Provider/"

var (
	handshake = plugin.HandshakeConfig{
		ProtocolVersion: 5, MagicCookieKey: "TF_PLUGIN_MAGIC_COOKIE",
		MagicCookieValue: "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
	}
	// routed are the protocol's names for the methods of overlay.Provider.
	routed = []string{
		"PrepareProviderConfig", "Configure", "Stop", "ValidateResourceTypeConfig", "UpgradeResourceState", "ReadResource", "PlanResourceChange",
		"ApplyResourceChange", "MoveResourceState", "ImportResourceState", "GenerateResourceConfig", "ValidateListResourceConfig", "ListResource",
	}
)

// IsPlugin reports whether an engine started this program as the overlay's plugin.
func IsPlugin() bool {
	return strings.HasPrefix(filepath.Base(os.Args[0]), "terraform-provider-google")
}

type proxy struct {
	// home is the incumbent's subfolder of the run's folder.
	home      string
	incumbent *client
	// cache keeps the incumbent's replies about its schema.
	cache overlay.Cache
}

// server adds to a Provider the other methods that tf5server wants. They are never called, since the interceptors forward those calls.
type (
	server struct {
		overlay.Provider
		padding
		session handover.Session
	}
	padding struct{ tfprotov5.ProviderServer }
)

func (s server) ReadResource(ctx context.Context, r *tfprotov5.ReadResourceRequest) (*tfprotov5.ReadResourceResponse, error) {
	return s.session.ReadResource(ctx, r, s.Provider.ReadResource)
}

// Serve serves the engine until it has no more use for this process. The host is Steady's, and
// onWarnings is that of settle.Options.
func Serve(host lifecycle.Host, onWarnings func(handover.Key, []settle.Warning)) error {
	home := filepath.Dir(os.Args[0])
	var release overlay.Incumbent
	described, err := os.ReadFile(filepath.Join(home, overlay.IncumbentFile))
	if err := cmp.Or(err, json.Unmarshal(described, &release)); err != nil {
		return fmt.Errorf("under this name steady is the plugin of `steady terraform`, which did not start it: %w", err)
	}
	terraform.TraceOnlyIfAsked()
	say := overlay.NoteWriter(filepath.Dir(home))
	p := &proxy{home, newClient(release, filepath.Dir(home), say), overlay.CacheOf("schemas-1", release.Checksum)}
	defer p.incumbent.close()
	go func() {
		for engine := os.Getppid(); os.Getppid() == engine; {
			time.Sleep(200 * time.Millisecond)
		}
		p.incumbent.close()
		os.Exit(1) // The engine was killed, so it will never tell this process to end.
	}()
	session := handover.Current(host.Getenv)
	provider := guard.New(p.incumbent, os.Environ())
	if on, _ := settle.IsOn(host.Getenv); on { // The launcher has checked the variable.
		provider = settle.New(provider, settle.Options{Release: release.String(), Schema: p.typeSchemas(), Session: session, OnWarnings: onWarnings})
	}
	if !release.ServesAll {
		provider = route.New(host, provider, route.Options{Release: release, Schema: p.savedSchema, Say: say})
	}
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: handshake,
		Plugins: plugin.PluginSet{"provider": &tf5server.GRPCProviderPlugin{
			Name: release.Address.String(), GRPCProvider: func() tfprotov5.ProviderServer {
				return server{Provider: provider, session: session}
			},
		}},
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			return grpc.NewServer(append(options, grpc.MaxRecvMsgSize(math.MaxInt32), grpc.UnaryInterceptor(p.call),
				grpc.StreamInterceptor(p.stream), grpc.UnknownServiceHandler(unknownCall))...)
		},
	})
	return nil
}

// call forwards a call that is not routed. The reply travels undecoded, as the unknown fields of an empty message.
func (p *proxy) call(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
	method, isProviders := strings.CutPrefix(info.FullMethod, service)
	if !isProviders || slices.Contains(routed, method) {
		return handler(ctx, request)
	}
	reply := &emptypb.Empty{}
	if slices.Contains(schemaCalls, method) {
		encoded, err := p.schema(ctx, method)
		reply.ProtoReflect().SetUnknown(encoded)
		return reply, err
	}
	return reply, p.incumbent.invoke(ctx, method, request, reply)
}

// unknownCall lets stream see the calls of protocols that are newer than this program.
func unknownCall(any, grpc.ServerStream) error {
	return status.Error(codes.Unimplemented, "the overlay forwards only a provider's calls")
}

// stream forwards a streaming call.
func (p *proxy) stream(server any, engine grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	method, isProviders := strings.CutPrefix(info.FullMethod, service)
	if !isProviders || slices.Contains(routed, method) {
		return handler(server, engine)
	}
	request := &emptypb.Empty{}
	if err := engine.RecvMsg(request); err != nil {
		return err
	}
	return p.incumbent.stream(engine.Context(), method, request, func(reply *emptypb.Empty) error { return engine.SendMsg(reply) })
}
