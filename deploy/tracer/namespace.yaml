apiVersion: v1
kind: Namespace
metadata:
  name: whystw
  labels:
    pod-security.kubernetes.io/enforce: privileged # no lower level allows hostPID
