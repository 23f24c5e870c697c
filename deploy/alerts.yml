# Prometheus alert rules for `whystw serve`. Set the thresholds by what your service can bear.
#
# Single events are read from gauges, not from increase(): a counter that is born at 1, as with a
# JVM's first slow safepoint, never seems to increase.
groups:
  - name: whystw
    rules:
      - alert: JvmStuckAtSafepoint
        expr: whystw_safepoint_open_seconds > 5
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $labels.main }} (pid {{ $labels.pid }}) has been in one safepoint for
            {{ $value | humanizeDuration }}.
          description: whystw's log on {{ $labels.instance }} says which thread holds it, and why.

      - alert: JvmSafepointDelayed
        expr: max_over_time(whystw_safepoint_recent_max_delay_seconds[5m]) > 0.05
        labels:
          severity: warning
        annotations:
          summary: >-
            A safepoint of {{ $labels.main }} (pid {{ $labels.pid }}) was delayed by
            {{ $value | humanizeDuration }}: {{ $labels.cause }}.
          description: whystw's log on {{ $labels.instance }} has the verdict.

      - alert: JvmSafepointLong
        expr: max_over_time(whystw_safepoint_recent_max_duration_seconds[5m]) > 1
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.main }} (pid {{ $labels.pid }}) stood still for
            {{ $value | humanizeDuration }}.
          description: whystw's log on {{ $labels.instance }} has the verdict.

      - alert: JvmOftenAtSafepoint
        expr: rate(whystw_safepoint_duration_seconds_sum[5m]) > 0.1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.main }} (pid {{ $labels.pid }}) spends
            {{ $value | humanizePercentage }} of its time in safepoints.
          description: whystw_safepoint_seconds_total says in which operations.

      - alert: JvmHandshakeDelayed
        expr: >-
          max_over_time(whystw_handshake_recent_max_delay_seconds[5m]) > 0.5
          or whystw_handshake_open_seconds > 5
        labels:
          severity: warning
        annotations:
          summary: >-
            A handshake of {{ $labels.main }} (pid {{ $labels.pid }}) was held up for
            {{ $value | humanizeDuration }}.
          description: whystw's log on {{ $labels.instance }} has the verdict.

      - alert: JvmFinding
        expr: whystw_finding_age_seconds < 600
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.main }} (pid {{ $labels.pid }}): {{ $labels.kind }}."
          description: whystw's log on {{ $labels.instance }} has its cost and its cure.

      - alert: WhystwCannotTrace
        expr: whystw_jvm_untraceable == 1
        for: 15m
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.main }} (pid {{ $labels.pid }}) is not traced: {{ $labels.reason }}."
          description: "whystw's log on {{ $labels.instance }} says what to change."

      - alert: WhystwLosingData
        expr: >-
          increase(whystw_lost_events_total[10m]) > 0
          or increase(whystw_dropped_lines_total[10m]) > 0
        labels:
          severity: info
        annotations:
          summary: whystw on {{ $labels.instance }} lost events or lines of output.
          description: Some safepoints have no verdict. Give it more CPU, or look at its log pipeline.
