# The metrics name every JVM of a node and have no password. whystw itself connects to nothing.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: whystw
  namespace: whystw
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: whystw
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - port: 9747
      from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: monitoring
        - namespaceSelector:
            matchLabels:
              whystw-scraper: "true"
