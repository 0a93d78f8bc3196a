"""Cloud Run reports the stage of the features in use, and drops zeros. Neither is a change."""

import pulumi
import pulumi_steady as steady

app = steady.cloudrunv2.Service(
    "app",
    location="us-central1",
    deletion_protection=False,
    launch_stage="BETA",
    scaling={"min_instance_count": 0},
    template={"containers": [{"image": "example/app:1"}]},
    # A pipeline deploys the image.
    opts=pulumi.ResourceOptions(ignore_changes=["template.containers[0].image"]),
)

pulumi.export("name", app.name)
pulumi.export("uri", app.uri)
