# Prometheus alerting rules for Collider. Each alert has a runbook in docs/reference/alerts.md.
#
# Every replica exports the same series, hence the `max`. While no replica is scraped, the
# first three alerts fall back on the last hour's values, so a restart resolves none of them.
groups:
  - name: collider
    rules:
      - alert: ColliderIdempotencyRegression
        expr: |
          max by (namespace, experiment, broker) (
            collider_experiment_regressed
            or (last_over_time(collider_experiment_regressed[1h]) unless on () collider_build_info)
          ) == 1
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.experiment }} was verified and is now violated"
          description: >-
            The consumer no longer handles each message as it claims. See what happened with:
            kubectl collider report -n {{ $labels.namespace }} {{ $labels.experiment }}

      - alert: ColliderExperimentViolated
        expr: |
          max by (namespace, experiment, broker) (
            collider_experiment_verdict{verdict="Violated"}
            or (last_over_time(collider_experiment_verdict{verdict="Violated"}[1h]) unless on () collider_build_info)
          ) == 1
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.experiment }} is violated"
          description: >-
            The consumer does not handle each message as it claims. See what happened with:
            kubectl collider report -n {{ $labels.namespace }} {{ $labels.experiment }}

      - alert: ColliderExperimentInconclusive
        expr: |
          max by (namespace, experiment, broker) (
            collider_experiment_verdict{verdict="Inconclusive"}
            or (last_over_time(collider_experiment_verdict{verdict="Inconclusive"}[1h]) unless on () collider_build_info)
          ) == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.experiment }} has no verdict either way"
          description: >-
            A regression would go unseen. Read the cause with:
            kubectl describe collisionexperiment -n {{ $labels.namespace }} {{ $labels.experiment }}

      # A tick is an hour overdue, or a scheduled experiment has been inconclusive for a day.
      - alert: ColliderExperimentStale
        expr: |
          time() - max by (namespace, experiment, broker) (collider_experiment_next_run_timestamp_seconds) > 3600
          or
          time() - max by (namespace, experiment, broker) (collider_experiment_last_conclusive_timestamp_seconds) > 86400
          and on (namespace, experiment) collider_experiment_next_run_timestamp_seconds
          and on (namespace, experiment) collider_experiment_verdict{verdict="Inconclusive"} == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.experiment }} is not being tested on schedule"
          description: >-
            Its verdict is out of date. Look for a queued or inconclusive run with:
            kubectl get collisionruns -n {{ $labels.namespace }} -l collider.dev/experiment={{ $labels.experiment }}

      - alert: ColliderOperatorDown
        expr: absent(collider_leader == 1)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: No Collider operator is leading
          description: No run starts, and no verdict changes. Check the operator's pods and their logs.
