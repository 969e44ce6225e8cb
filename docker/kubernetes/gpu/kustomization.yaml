apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
images:
  - {name: tokendrop, newTag: cuda}
patches:
  - patch: |-
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: tokendrop
      spec:
        # A new pod cannot start before an old one has given up its GPU.
        strategy:
          rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
        template:
          spec:
            tolerations:
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
            containers:
              - name: server
                args: [--model=/model, --shutdown-delay=5, --device=cuda]
                resources:
                  limits: {cpu: "4", memory: 8Gi, nvidia.com/gpu: 1}
  # The processor says little of a GPU's load. This needs an adapter that offers
  # Prometheus's metrics to the cluster; without one there are two replicas.
  - patch: |-
      apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata:
        name: tokendrop
      spec:
        maxReplicas: 4
        metrics:
          - type: Pods
            pods:
              metric: {name: tokendrop_queued_sentences}
              target: {type: AverageValue, averageValue: "500"}
