# For the Prometheus Operator, beside deploy/kubernetes. It needs the gateway's token in a secret:
# kubectl create secret generic ohmo-metrics --from-literal=token=THE_TOKEN
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: ohmo
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: ohmo
  podMetricsEndpoints:
    - port: http
      authorization:
        credentials:
          name: ohmo-metrics
          key: token
