# Run with: promtool test rules charts/collider/tests/alerts.yaml
rule_files: [../files/alerts.yaml]
evaluation_interval: 1m

tests:
  - name: a regression fires once for two replicas, and resolves
    interval: 1m
    input_series:
      - series: 'collider_experiment_regressed{namespace="shop", experiment="payments", broker="Kafka", pod="a"}'
        values: 0 1 1 0
      - series: 'collider_experiment_regressed{namespace="shop", experiment="payments", broker="Kafka", pod="b"}'
        values: 0 1 1 0
      - series: 'collider_build_info{pod="a"}'
        values: 1 1 1 1
    alert_rule_test:
      - {alertname: ColliderIdempotencyRegression, eval_time: 0m, exp_alerts: []}
      - alertname: ColliderIdempotencyRegression
        eval_time: 1m
        exp_alerts: &regression
          - exp_labels: {namespace: shop, experiment: payments, broker: Kafka, severity: critical}
            exp_annotations:
              summary: shop/payments was verified and is now violated
              description: >-
                The consumer no longer handles each message as it claims. See what happened with:
                kubectl collider report -n shop payments
      - {alertname: ColliderIdempotencyRegression, eval_time: 3m, exp_alerts: []}

  - name: a regression outlasts a restart, and the old pod does not keep it alive
    interval: 1m
    input_series:
      - series: 'collider_experiment_regressed{namespace="shop", experiment="payments", broker="Kafka", pod="a"}'
        values: 1 stale
      - series: 'collider_build_info{pod="a"}'
        values: 1 stale
      - series: 'collider_experiment_regressed{namespace="shop", experiment="payments", broker="Kafka", pod="b"}'
        values: _ _ _ 1 0
      - series: 'collider_build_info{pod="b"}'
        values: _ _ _ 1 1
    alert_rule_test:
      - {alertname: ColliderIdempotencyRegression, eval_time: 2m, exp_alerts: *regression}
      - {alertname: ColliderIdempotencyRegression, eval_time: 3m, exp_alerts: *regression}
      - {alertname: ColliderIdempotencyRegression, eval_time: 4m, exp_alerts: []}

  - name: deleting the experiment resolves its alert
    interval: 1m
    input_series:
      - series: 'collider_experiment_regressed{namespace="shop", experiment="payments", broker="Kafka"}'
        values: 1 stale
      - series: 'collider_build_info{pod="a"}'
        values: 1 1
    alert_rule_test:
      - {alertname: ColliderIdempotencyRegression, eval_time: 0m, exp_alerts: *regression}
      - {alertname: ColliderIdempotencyRegression, eval_time: 1m, exp_alerts: []}

  - name: a violation fires, and outlasts a restart
    interval: 1m
    input_series:
      - series: 'collider_experiment_verdict{namespace="shop", experiment="payments", broker="Kafka", verdict="Violated"}'
        values: 0 1 stale _ 0
      - series: 'collider_experiment_verdict{namespace="shop", experiment="payments", broker="Kafka", verdict="Verified"}'
        values: 1 0 stale _ 1
      - series: 'collider_build_info{pod="a"}'
        values: 1 1 stale _ 1
    alert_rule_test:
      - {alertname: ColliderExperimentViolated, eval_time: 0m, exp_alerts: []}
      - alertname: ColliderExperimentViolated
        eval_time: 1m
        exp_alerts: &violated
          - exp_labels: {namespace: shop, experiment: payments, broker: Kafka, severity: warning}
            exp_annotations:
              summary: shop/payments is violated
              description: >-
                The consumer does not handle each message as it claims. See what happened with:
                kubectl collider report -n shop payments
      - {alertname: ColliderExperimentViolated, eval_time: 3m, exp_alerts: *violated}
      - {alertname: ColliderExperimentViolated, eval_time: 4m, exp_alerts: []}

  - name: an inconclusive verdict gets half an hour to clear
    interval: 1m
    input_series:
      - series: 'collider_experiment_verdict{namespace="shop", experiment="payments", broker="Kafka", verdict="Inconclusive"}'
        values: 1x40
      - series: 'collider_build_info{pod="a"}'
        values: 1x40
    alert_rule_test:
      - {alertname: ColliderExperimentInconclusive, eval_time: 29m, exp_alerts: []}
      - alertname: ColliderExperimentInconclusive
        eval_time: 31m
        exp_alerts:
          - exp_labels: {namespace: shop, experiment: payments, broker: Kafka, severity: warning}
            exp_annotations:
              summary: shop/payments has no verdict either way
              description: >-
                A regression would go unseen. Read the cause with:
                kubectl describe collisionexperiment -n shop payments

  - name: an overdue tick is stale
    interval: 1m
    input_series:
      - series: 'collider_experiment_next_run_timestamp_seconds{namespace="shop", experiment="payments", broker="Kafka"}'
        values: 0x80
    alert_rule_test:
      - {alertname: ColliderExperimentStale, eval_time: 60m, exp_alerts: []}
      - alertname: ColliderExperimentStale
        eval_time: 70m
        exp_alerts: &stale
          - exp_labels: {namespace: shop, experiment: payments, broker: Kafka, severity: warning}
            exp_annotations:
              summary: shop/payments is not being tested on schedule
              description: >-
                Its verdict is out of date. Look for a queued or inconclusive run with:
                kubectl get collisionruns -n shop -l collider.dev/experiment=payments

  - name: a day of inconclusive runs is stale
    interval: 1m
    input_series:
      - series: 'collider_experiment_next_run_timestamp_seconds{namespace="shop", experiment="payments", broker="Kafka"}'
        values: 600+60x1500
      - series: 'collider_experiment_last_conclusive_timestamp_seconds{namespace="shop", experiment="payments", broker="Kafka"}'
        values: 0x1500
      - series: 'collider_experiment_verdict{namespace="shop", experiment="payments", broker="Kafka", verdict="Inconclusive"}'
        values: 1x1500
    alert_rule_test:
      - {alertname: ColliderExperimentStale, eval_time: 23h, exp_alerts: []}
      - {alertname: ColliderExperimentStale, eval_time: 25h, exp_alerts: *stale}

  - name: a weekly schedule is not stale between its runs
    interval: 1m
    input_series:
      - series: 'collider_experiment_next_run_timestamp_seconds{namespace="shop", experiment="payments", broker="Kafka"}'
        values: 604800x1500
      - series: 'collider_experiment_last_conclusive_timestamp_seconds{namespace="shop", experiment="payments", broker="Kafka"}'
        values: 0x1500
      - series: 'collider_experiment_verdict{namespace="shop", experiment="payments", broker="Kafka", verdict="Inconclusive"}'
        values: 0x1500
    alert_rule_test:
      - {alertname: ColliderExperimentStale, eval_time: 25h, exp_alerts: []}

  - name: an operator that only stands by is down
    interval: 1m
    input_series:
      - series: 'collider_leader{pod="a"}'
        values: 1x9 stale
      - series: 'collider_leader{pod="b"}'
        values: 0x20
    alert_rule_test:
      - {alertname: ColliderOperatorDown, eval_time: 12m, exp_alerts: []}
      - alertname: ColliderOperatorDown
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: No Collider operator is leading
              description: >-
                No run starts, and no verdict changes. Check the operator's pods and their logs.
