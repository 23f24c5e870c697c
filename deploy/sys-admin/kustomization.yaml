# All of deploy/, for kernels that keep uprobes for CAP_SYS_ADMIN. Linux 5.10 also needs
# CAP_SYS_RESOURCE, since it counts BPF maps as locked memory.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../tracer, ../operator]
patches:
  - target: {kind: DaemonSet, name: whystw}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/securityContext/capabilities/add/-
        value: SYS_ADMIN
      - op: add
        path: /spec/template/spec/containers/0/securityContext/capabilities/add/-
        value: SYS_RESOURCE
