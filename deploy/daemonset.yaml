# whystw on every node. Build the image from Containerfile, push it, and put its name below.
apiVersion: v1
kind: Namespace
metadata:
  name: whystw
  labels:
    pod-security.kubernetes.io/enforce: privileged # no lower level allows hostPID
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: whystw
  namespace: whystw
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: whystw
  template:
    metadata:
      labels:
        app.kubernetes.io/name: whystw
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9747"
    spec:
      hostPID: true
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - {operator: Exists, effect: NoSchedule}
      containers:
        - name: whystw
          image: localhost/whystw:0.1.0
          ports:
            - {name: metrics, containerPort: 9747}
          readinessProbe:
            httpGet: {path: /ready, port: metrics}
          # No CPU limit: a throttled tracer loses events just when the node is in trouble.
          resources:
            requests: {cpu: 20m, memory: 64Mi}
            limits: {memory: 512Mi}
          securityContext:
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              # Before Linux 6.10, add SYS_ADMIN; on 5.10, SYS_RESOURCE too.
              add: [BPF, PERFMON, SYS_PTRACE, DAC_READ_SEARCH, CHECKPOINT_RESTORE]
            seccompProfile:
              type: RuntimeDefault
            # The default profile forbids reading processes that run under any other.
            # Before Kubernetes 1.30, replace this field with the pod annotation
            # container.apparmor.security.beta.kubernetes.io/whystw: unconfined
            appArmorProfile:
              type: Unconfined
          volumeMounts:
            - {name: cgroup, mountPath: /sys/fs/cgroup, readOnly: true}
      volumes:
        - name: cgroup
          hostPath: {path: /sys/fs/cgroup, type: Directory}
