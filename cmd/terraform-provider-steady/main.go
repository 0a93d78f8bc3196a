// Command terraform-provider-steady is the provider that Terraform and OpenTofu start.
package main

import (
	"log"
	"os"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5/tf5server"

	"steady.local/steady/internal/resource"
	"steady.local/steady/internal/terraform"
)

func main() {
	// The protocol library traces every call unless told not to, and the engine parses it all.
	if os.Getenv("TF_LOG")+os.Getenv("TF_LOG_PROVIDER")+os.Getenv("TF_LOG_SDK") == "" {
		_ = os.Setenv("TF_LOG_SDK", "off")
	}
	server := terraform.NewServer(resource.Host{Getenv: os.Getenv})
	if err := tf5server.Serve(terraform.Address, func() tfprotov5.ProviderServer { return server }); err != nil {
		log.Fatal(err)
	}
}
