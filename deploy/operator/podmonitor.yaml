apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: whystw
  namespace: whystw
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: whystw
  podMetricsEndpoints:
    - port: metrics
      interval: 15s
      honorLabels: true # namespace, pod and container are the JVM's, not whystw's
      relabelings:
        # An alert says on which instance to read the log.
        - {sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: instance}
