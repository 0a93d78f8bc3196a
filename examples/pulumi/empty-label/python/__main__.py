"""An empty label is a label. It is stored, and it is no change."""

import pulumi
import pulumi_steady as steady

labelled = steady.Provider("labelled", default_labels={"unit": ""})

data = steady.storage.Bucket(
    "data",
    location="US",
    labels={"owner": "", "team": "data"},
    opts=pulumi.ResourceOptions(provider=labelled),
)

pulumi.export("labels", data.effective_labels)
