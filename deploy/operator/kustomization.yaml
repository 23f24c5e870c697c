# What the Prometheus Operator needs to scrape whystw and to alert.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [podmonitor.yaml, rules.yaml]
