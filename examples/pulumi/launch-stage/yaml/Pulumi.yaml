name: launch-stage
runtime: yaml
description: Cloud Run reports the stage of the features in use, and drops zeros. Neither is a change.

resources:
  app:
    type: steady:cloudrunv2:Service
    properties:
      location: us-central1
      deletionProtection: false
      launchStage: BETA
      scaling:
        minInstanceCount: 0
      template:
        containers:
          - image: example/app:1
    options:
      # A pipeline deploys the image.
      ignoreChanges: ["template.containers[0].image"]

outputs:
  name: ${app.name}
  uri: ${app.uri}
