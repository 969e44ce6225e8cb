apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tokendrop
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: tokendrop
