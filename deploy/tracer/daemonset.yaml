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
      priorityClassName: whystw
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - {operator: Exists, effect: NoSchedule}
      containers:
        - name: whystw
          image: localhost/whystw
          args:
            - serve
            - --all
            - --json
            - --listen=[::]:9747 # IPv4 too
            - --record=/var/lib/whystw
            - --keep=200m
          ports:
            - {name: metrics, containerPort: 9747}
          readinessProbe:
            httpGet: {path: /ready, port: metrics}
            timeoutSeconds: 5
          # Patient, and not /ready: a restart cures neither a busy node nor a missing capability.
          livenessProbe:
            httpGet: {path: /, port: metrics}
            periodSeconds: 30
            timeoutSeconds: 10
            failureThreshold: 5
          # The request is its share of a crowded node. No CPU limit: a throttled tracer loses
          # events just when the node is in trouble.
          resources:
            requests: {cpu: 200m, memory: 128Mi, ephemeral-storage: 256Mi}
            limits: {memory: 512Mi}
          securityContext:
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              # Older kernels need ../sys-admin, and whystw's log then says so.
              add: [BPF, PERFMON, SYS_PTRACE, DAC_READ_SEARCH, CHECKPOINT_RESTORE]
            seccompProfile:
              type: RuntimeDefault
            # The default profile forbids reading processes that run under any other.
            # Before Kubernetes 1.30, replace this field with the pod annotation
            # container.apparmor.security.beta.kubernetes.io/whystw: unconfined
            appArmorProfile:
              type: Unconfined
            # Likewise SELinux's container_t, which may not load BPF programs either.
            seLinuxOptions:
              type: spc_t
          volumeMounts:
            - {name: cgroup, mountPath: /sys/fs/cgroup, readOnly: true}
            # The entries of these two folders name the pods and containers. No log is opened.
            - {name: pods, mountPath: /var/log/pods, readOnly: true}
            - {name: containers, mountPath: /var/log/containers, readOnly: true}
            - {name: recordings, mountPath: /var/lib/whystw}
      volumes:
        - name: cgroup
          hostPath: {path: /sys/fs/cgroup, type: Directory}
        - name: pods
          hostPath: {path: /var/log/pods, type: Directory}
        - name: containers
          hostPath: {path: /var/log/containers, type: Directory}
        - name: recordings
          emptyDir: {sizeLimit: 256Mi} # above --keep, or the pod would be evicted
