.PHONY: pulumi-cli sdks test-pulumi

PULUMI_TOOLS := bin/tools/pulumi bin/tools/pulumi-language-yaml

pulumi-cli: $(PULUMI_TOOLS)

# The CLI must know its version, which Pulumi's SDKs check.
$(PULUMI_TOOLS):
	cd tools/pulumi && version=$$(go list -m -f '{{.Version}}' github.com/pulumi/pulumi/pkg/v3) && \
	go build -ldflags "-X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=$$version" -o ../../bin/tools/ tool

sdks: pulumi-cli
	go build -o bin/ ./cmd/pulumi-resource-steady
	rm -rf sdk && mkdir sdk
	PULUMI_SKIP_UPDATE_CHECK=true PULUMI_HOME="$(CURDIR)/bin/tools/pulumi-home" \
	bin/tools/pulumi package get-schema ./bin/pulumi-resource-steady > sdk/schema.json
	go run -C tools/pulumi ./sdkgen ../../sdk < sdk/schema.json

test-pulumi: sdks
	STEADY_TEST_PULUMI="$(CURDIR)/bin/tools" go test -count 1 -timeout 30m ./internal/adapter/pulumi/endtoend
