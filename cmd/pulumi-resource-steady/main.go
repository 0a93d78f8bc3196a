// Command pulumi-resource-steady is the provider that Pulumi starts.
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"net"
	"os"
	"strings"
	"time"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"steady.local/steady/internal/adapter/pulumi"
	"steady.local/steady/internal/provider/lifecycle"
)

func main() {
	// The engine's address comes last, after logging and tracing flags that Steady has no use for.
	engineAddress := os.Args[len(os.Args)-1]
	if len(os.Args) == 1 || strings.HasPrefix(engineAddress, "-") {
		fmt.Fprintln(os.Stderr, "This is Steady's provider for Pulumi, which starts it when it is on PATH. See docs/pulumi.md.")
		os.Exit(2)
	}
	if err := serve(engineAddress); err != nil {
		log.Fatal(err)
	}
}

func serve(engineAddress string) error {
	engine, err := grpc.NewClient(engineAddress, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	server := grpc.NewServer(grpc.MaxRecvMsgSize(math.MaxInt32))
	pulumirpc.RegisterResourceProviderServer(server, pulumi.NewServer(lifecycle.Host{Getenv: os.Getenv, Notices: lifecycle.SharedNotices()}, pulumirpc.NewEngineClient(engine)))
	go stopWithEngine(server, grpc_health_v1.NewHealthClient(engine))
	// The engine reads the port from the first line.
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	return server.Serve(listener)
}

// stopWithEngine keeps the provider from outliving an engine that was killed.
func stopWithEngine(server *grpc.Server, engine grpc_health_v1.HealthClient) {
	for range time.Tick(5 * time.Second) {
		if _, err := engine.Check(context.Background(), &grpc_health_v1.HealthCheckRequest{}); status.Code(err) == codes.Unavailable {
			server.Stop()
			return
		}
	}
}
