# Do not edit: `make rules` writes this from ../alerts.yml.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {name: whystw, namespace: whystw}
spec:
  groups:
    - name: whystw
      rules:
        - alert: JvmStuck
          expr: whystw_stuck_seconds{kind="safepoint"} > 5
          labels:
            severity: critical
          annotations: &stuck
            summary: >-
              {{ $labels.main }} (pid {{ $labels.pid }}){{ with $labels.runs_in }} in {{ . }}{{ end }}
              has been in one {{ $labels.kind }} for {{ $value | humanizeDuration }}.
            description: whystw's log on {{ $labels.instance }} says which thread holds it, and why.

        - alert: JvmThreadsStuck
          expr: whystw_stuck_seconds{kind!="safepoint"} > 60
          labels:
            severity: warning
          annotations: *stuck

        - alert: JvmLongPause
          expr: >-
            max_over_time(whystw_recent_max_lost_seconds{kind="safepoint"}[5m]) > 1
            or (whystw_recent_max_lost_seconds > 1 and ignoring (kind) whystw_jvm_traced_seconds > 300)
          labels:
            severity: warning
          annotations:
            summary: >-
              {{ $labels.main }} (pid {{ $labels.pid }}){{ with $labels.runs_in }} in {{ . }}{{ end }}
              lost {{ $value | humanizeDuration }} to one {{ $labels.kind }}.
            description: whystw's log on {{ $labels.instance }} has the verdict.

        - alert: JvmLosingTime
          expr: rate(whystw_problem_seconds_total[2m]) > 0.05
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: >-
              {{ $labels.main }} (pid {{ $labels.pid }}){{ with $labels.runs_in }} in {{ . }}{{ end }}
              loses {{ $value | humanizePercentage }} of its time: {{ $labels.problem }}
              {{- if eq $labels.problem "neighbour" }}
              {{- range printf "whystw_neighbour_info{instance=%q,pid=%q}" $labels.instance $labels.pid | query }}
              {{- printf " (%s)" .Labels.neighbour }}{{ end }}{{ end }}.
            description: whystw's log on {{ $labels.instance }} has the diagnosis, and what to change.

        - alert: WhystwCannotTrace
          expr: whystw_jvm_untraceable == 1
          for: 15m
          labels:
            severity: info
          annotations:
            summary: >-
              {{ $labels.main }} (pid {{ $labels.pid }}){{ with $labels.runs_in }} in {{ . }}{{ end }}
              is not traced: {{ $labels.reason }}.
            description: whystw's log on {{ $labels.instance }} says what to change.

        - alert: WhystwLosingData
          expr: >-
            increase(whystw_lost_events_total[10m]) > 0
            or increase(whystw_dropped_lines_total[10m]) > 0
          labels:
            severity: info
          annotations:
            summary: whystw on {{ $labels.instance }} lost events or lines of output.
            description: Some episodes have no verdict. Give it more CPU, or look at its log pipeline.
