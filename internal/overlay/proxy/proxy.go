// Package proxy is the overlay's plugin process. It serves the engine, hands the calls of
// overlay.Provider to the router, and forwards every other call to the incumbent.
package proxy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2/maybe"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5/tf5server"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"steady.local/steady/internal/adapter/terraform"
	"steady.local/steady/internal/overlay"
	"steady.local/steady/internal/overlay/guard"
	"steady.local/steady/internal/overlay/route"
	"steady.local/steady/internal/provider/lifecycle"
)

const service = "/tfplugin5.Provider/"

var (
	handshake = plugin.HandshakeConfig{
		ProtocolVersion: 5, MagicCookieKey: "TF_PLUGIN_MAGIC_COOKIE",
		MagicCookieValue: "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
	}
	// routed are the protocol's names for the methods of overlay.Provider.
	routed = []string{"Configure", "Stop", "ValidateResourceTypeConfig", "UpgradeResourceState", "ReadResource", "PlanResourceChange", "ApplyResourceChange", "ImportResourceState"}
	// An engine asks only the first process of a run for the schemas, so that one saves them for the others.
	schemaCalls = []string{"GetSchema", "GetResourceIdentitySchemas"}
)

// IsPlugin reports whether an engine started this program as the overlay's plugin.
func IsPlugin() bool {
	return strings.HasPrefix(filepath.Base(os.Args[0]), "terraform-provider-google")
}

type proxy struct {
	// home is the incumbent's subfolder of the run's folder.
	home      string
	incumbent *client
}

// server pads a Provider out to what tf5server wants. The interceptors keep calls from the padding.
type (
	server struct {
		overlay.Provider
		padding
	}
	padding struct{ tfprotov5.ProviderServer }
)

// Serve serves the engine until it has no more use for this process. The host is Steady's.
func Serve(host lifecycle.Host) error {
	home := filepath.Dir(os.Args[0])
	var release overlay.Incumbent
	described, err := os.ReadFile(filepath.Join(home, overlay.IncumbentFile))
	if err := cmp.Or(err, json.Unmarshal(described, &release)); err != nil {
		return fmt.Errorf("under this name steady is the plugin of `steady terraform`, which did not start it: %w", err)
	}
	terraform.TraceOnlyIfAsked()
	say := overlay.NoteWriter(filepath.Dir(home))
	p := &proxy{home, newClient(release, filepath.Dir(home), say)}
	defer p.incumbent.close()
	go func() {
		_, _ = p.incumbent.connect() // It starts while the engine connects to us. A call reports its failure.
		for engine := os.Getppid(); os.Getppid() == engine; {
			time.Sleep(200 * time.Millisecond)
		}
		p.incumbent.close()
		os.Exit(1) // The engine was killed, so it will never tell this process to end.
	}()
	router := route.New(terraform.NewServer(host), guard.New(p.incumbent, os.Environ()),
		route.Options{Release: release, Schema: p.savedSchema, Getenv: host.Getenv, Say: say})
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: handshake,
		Plugins: plugin.PluginSet{"provider": &tf5server.GRPCProviderPlugin{
			Name: release.Address.String(), GRPCProvider: func() tfprotov5.ProviderServer { return server{Provider: router} },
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
	if err := p.incumbent.invoke(ctx, method, request, reply); err != nil || !slices.Contains(schemaCalls, method) {
		return reply, err
	}
	text, err := steadysPart(method, reply.ProtoReflect().GetUnknown())
	return reply, cmp.Or(err, maybe.WriteFile(filepath.Join(p.home, method), text, 0o600))
}

func (p *proxy) savedSchema() (route.Schema, error) {
	schemas, err := os.ReadFile(filepath.Join(p.home, schemaCalls[0]))
	identities, _ := os.ReadFile(filepath.Join(p.home, schemaCalls[1])) // An engine that did not ask for them expects none.
	schema, parseErr := route.ParseSchema(schemas, identities)
	return schema, cmp.Or(err, parseErr)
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
	connection, err := p.incumbent.connect()
	if err != nil {
		return p.incumbent.explain(err)
	}
	request := &emptypb.Empty{}
	if err := engine.RecvMsg(request); err != nil {
		return err
	}
	replies, err := connection.NewStream(engine.Context(), &grpc.StreamDesc{ServerStreams: true}, info.FullMethod)
	if err != nil {
		return p.incumbent.explain(err)
	}
	_, _ = replies.SendMsg(request), replies.CloseSend() // RecvMsg reports why these fail.
	for {
		reply := &emptypb.Empty{}
		if err := replies.RecvMsg(reply); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return p.incumbent.explain(err)
		}
		if err := engine.SendMsg(reply); err != nil {
			return err
		}
	}
}
