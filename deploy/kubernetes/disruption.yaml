apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: ohmo
  labels:
    app.kubernetes.io/name: ohmo
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: ohmo
