# whystw on every node. This folder needs no Prometheus Operator.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [namespace.yaml, priorityclass.yaml, networkpolicy.yaml, daemonset.yaml]
images:
  - name: localhost/whystw
    newName: localhost/whystw # where you pushed the image of ../Containerfile
    newTag: 0.2.0
