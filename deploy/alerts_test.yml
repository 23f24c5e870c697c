# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a new JVM's first slow safepoint fires at once, and outlasts the JVM
    interval: 1m
    input_series:
      - series: whystw_safepoint_recent_max_delay_seconds{instance="a",pid="7",main="Shop",cause="throttled"}
        values: _ _ 0.08 stale
      - series: whystw_safepoint_recent_max_delay_seconds{instance="a",pid="7",main="Shop",cause="io"}
        values: 0.01+0x10
    alert_rule_test:
      - {eval_time: 1m, alertname: JvmSafepointDelayed}
      - eval_time: 2m
        alertname: JvmSafepointDelayed
        exp_alerts: &delayed
          - exp_labels: {severity: warning, instance: a, pid: "7", main: Shop, cause: throttled}
            exp_annotations:
              summary: "A safepoint of Shop (pid 7) was delayed by 80ms: throttled."
              description: whystw's log on a has the verdict.
      - {eval_time: 6m, alertname: JvmSafepointDelayed, exp_alerts: *delayed}
      - {eval_time: 8m, alertname: JvmSafepointDelayed}

  - name: each other rule fires for its fault, and not before
    interval: 1m
    input_series:
      - {series: 'whystw_safepoint_open_seconds{instance="a"}', values: 0 2 62}
      - {series: 'whystw_safepoint_recent_max_duration_seconds{instance="a"}', values: 0.2 0.2 3}
      - {series: 'whystw_safepoint_duration_seconds_sum{instance="a"}', values: 0+12x20}
      - {series: 'whystw_safepoint_duration_seconds_sum{instance="calm"}', values: 0+3x20}
      - {series: 'whystw_handshake_recent_max_delay_seconds{instance="a"}', values: 0.1 0.1 0.7}
      - {series: 'whystw_finding_age_seconds{instance="a"}', values: _ _ 10+60x18}
      - {series: 'whystw_jvm_untraceable{instance="a",reason="probes"}', values: 1+0x20}
      - {series: 'whystw_jvm_untraceable{instance="calm",reason="descriptors"}', values: 1+0x5 stale}
      - {series: 'whystw_lost_events_total{instance="a"}', values: 0 0 9}
      - {series: 'whystw_dropped_lines_total{instance="a"}', values: 0 0 4}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 1m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples:
          - {labels: '{alertname="JvmStuckAtSafepoint"}', value: 1}
          - {labels: '{alertname="JvmSafepointLong"}', value: 1}
          - {labels: '{alertname="JvmHandshakeDelayed"}', value: 1}
          - {labels: '{alertname="JvmFinding"}', value: 1}
          - {labels: '{alertname="WhystwLosingData"}', value: 1}
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="JvmOftenAtSafepoint",instance="a"}', value: 1}
          - {labels: '{alertname="WhystwCannotTrace",instance="a"}', value: 1}
