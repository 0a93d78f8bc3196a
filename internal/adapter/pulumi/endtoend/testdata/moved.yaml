name: test
runtime: yaml
resources:
  app:
    type: steady:cloudrunv2:Service
    properties:
      name: app-0a1b2c3
      location: us-central1
      launchStage: BETA
      template:
        containers:
          - image: example/app:1
            ports: {containerPort: 9000}
            resources:
              cpuIdle: true
              limits: {cpu: "1", memory: 2Gi}
  data:
    type: steady:storage:Bucket
    properties:
      name: data-4d5e6f7
      location: EU
      labels: {owner: ""}
      cors:
        - {origins: ["https://example.com"], methods: [GET]}
