# kubectl apply -k deploy. Set the image in tracer/kustomization.yaml first: see docs/deploying.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [tracer, operator]
