name: empty-label
runtime: yaml
description: An empty label is a label. It is stored, and it is no change.

resources:
  labelled:
    type: pulumi:providers:steady
    properties:
      defaultLabels:
        unit: ""
  data:
    type: steady:storage:Bucket
    properties:
      location: US
      labels:
        owner: ""
        team: data
    options:
      provider: ${labelled}

outputs:
  labels: ${data.effectiveLabels}
