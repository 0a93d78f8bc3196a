// This program deploys through the Automation API, on the generated Node.js SDK, and prints the service's name.
import * as pulumi from "@pulumi/pulumi";
import * as steady from "@steady/pulumi";

async function program(): Promise<{ name: pulumi.Output<string> }> {
  const provider = new steady.Provider("labelled", { defaultLabels: { unit: "" } });
  const data = new steady.storage.Bucket("data", { location: "US" }, { provider });
  const app = new steady.cloudrunv2.Service("app", {
    location: "us-central1",
    launchStage: "BETA",
    scaling: { minInstanceCount: 0 },
    template: { containers: [{ image: "example/app:1", envs: [{ name: "DATA", value: data.url }] }] },
  }, { provider });
  return { name: app.name };
}

async function main(): Promise<void> {
  const stack = await pulumi.automation.LocalWorkspace.createOrSelectStack({ stackName: "test", projectName: "test", program });
  const result = await stack.up();
  await stack.preview({ refresh: true, expectNoChanges: true });
  process.stdout.write(result.outputs.name.value);
}

main().catch((error: unknown) => {
  console.error(error);
  process.exit(1);
});
