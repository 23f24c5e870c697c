# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a new JVM's first long pause fires at once, and outlasts the JVM
    interval: 1m
    input_series:
      - series: whystw_recent_max_lost_seconds{instance="a",pid="7",main="Shop",kind="safepoint"}
        values: _ _ 2 stale
    alert_rule_test:
      - {eval_time: 1m, alertname: JvmLongPause}
      - eval_time: 2m
        alertname: JvmLongPause
        exp_alerts: &paused
          - exp_labels: {severity: warning, instance: a, pid: "7", main: Shop, kind: safepoint}
            exp_annotations:
              summary: Shop (pid 7) lost 2s to one safepoint.
              description: whystw's log on a has the verdict.
      - {eval_time: 6m, alertname: JvmLongPause, exp_alerts: *paused}
      - {eval_time: 8m, alertname: JvmLongPause}

  - name: a throttled pod and one with a noisy neighbour fire by name, and a healthy one does not
    interval: 1m
    input_series:
      - series: whystw_problem_seconds_total{instance="a",pid="7",main="Shop",runs_in="pod shop/web-0",problem="cpu-quota"}
        values: 0+18x10
      - series: whystw_problem_seconds_total{instance="a",pid="8",main="Cart",runs_in="pod shop/cart-0",problem="neighbour"}
        values: 0+6x10
      - series: whystw_neighbour_info{instance="a",pid="8",neighbour="Reindex in pod batch/job-0"}
        values: 1+0x10
      - series: whystw_problem_seconds_total{instance="a",pid="9",main="Calm",problem="neighbour"}
        values: 0+1x10
    alert_rule_test:
      - {eval_time: 4m, alertname: JvmLosingTime}
      - eval_time: 8m
        alertname: JvmLosingTime
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, pid: "7", main: Shop, runs_in: pod shop/web-0, problem: cpu-quota}
            exp_annotations:
              summary: "Shop (pid 7) in pod shop/web-0 loses 30% of its time: cpu-quota."
              description: whystw's log on a has the diagnosis, and what to change.
          - exp_labels: {severity: warning, instance: a, pid: "8", main: Cart, runs_in: pod shop/cart-0, problem: neighbour}
            exp_annotations:
              summary: "Cart (pid 8) in pod shop/cart-0 loses 10% of its time: neighbour (Reindex in pod batch/job-0)."
              description: whystw's log on a has the diagnosis, and what to change.

  - name: a start-up of two minutes fires nothing, nor do pauses in which Java threads ran
    interval: 1m
    input_series:
      - {series: 'whystw_jvm_traced_seconds{pid="7"}', values: 0+60x15}
      - {series: 'whystw_problem_seconds_total{pid="7",problem="cpu-quota"}', values: 0 40 80+0x13}
      - {series: 'whystw_recent_max_lost_seconds{pid="7",kind="stall"}', values: 0 3 3 3 3 0+0x10}
      - {series: 'whystw_stuck_seconds{pid="7",kind="stall"}', values: 0 20 0+0x13}
      - {series: 'whystw_finding_age_seconds{pid="7",kind="class-loading"}', values: 0+60x15}
      - {series: 'whystw_safepoint_recent_max_duration_seconds{pid="7"}', values: 2+0x15}
      - {series: 'whystw_safepoint_recent_max_delay_seconds{pid="7",cause="runqueue"}', values: 2+0x15}
      - {series: 'whystw_safepoint_duration_seconds_sum{pid="7"}', values: 0+30x15}
      - {series: 'whystw_recent_max_lost_seconds{pid="7",kind="safepoint"}', values: 0.001+0x15}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[15m])', eval_time: 15m, exp_samples: []}

  - name: each other rule fires for its fault, and not before
    interval: 1m
    input_series:
      - {series: 'whystw_stuck_seconds{instance="a",kind="safepoint"}', values: 0 2 62}
      - {series: 'whystw_stuck_seconds{instance="a",kind="handshake"}', values: 0 30 90}
      - {series: 'whystw_stuck_seconds{instance="a",kind="stall"}', values: 0 30 90}
      - {series: 'whystw_jvm_traced_seconds{instance="a"}', values: 900+60x2}
      - {series: 'whystw_recent_max_lost_seconds{instance="a",kind="stall"}', values: 0.2 0.2 3}
      - {series: 'whystw_jvm_untraceable{instance="a",reason="probes"}', values: 1+0x20}
      - {series: 'whystw_jvm_untraceable{instance="calm",reason="descriptors"}', values: 1+0x5 stale}
      - {series: 'whystw_lost_events_total{instance="a"}', values: 0 0 9}
      - {series: 'whystw_dropped_lines_total{instance="a"}', values: 0 0 4}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 1m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples:
          - {labels: '{alertname="JvmStuck"}', value: 1}
          - {labels: '{alertname="JvmThreadsStuck"}', value: 2}
          - {labels: '{alertname="JvmLongPause"}', value: 1}
          - {labels: '{alertname="WhystwLosingData"}', value: 1}
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="WhystwCannotTrace",instance="a"}', value: 1}
