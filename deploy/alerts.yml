# Prometheus alert rules. Set the two thresholds of 0.1 s to what your users would notice.
#
# Replicas of one service are those with the same job, namespace and target, so give them one `name` in the config.
# Without honorLabels, prometheus-operator puts the port's name in `endpoint`, and moves ours to `exported_endpoint`.
# The rules work either way.
groups:
  - name: longpole-findings
    rules:
      # One alert for a function, however many replicas it slows.
      - alert: LongpoleFunctionBehindP99
        expr: |
          max by (job, namespace, target, endpoint, kind, function) (
            label_replace(longpole_tail_excess_seconds, "endpoint", "$1", "exported_endpoint", "(.+)")
          ) > 0.1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ or $labels.function \"The host\" }} ({{ $labels.kind }}) adds {{ $value | humanizeDuration }} to slow requests of {{ $labels.endpoint }}"

      - alert: LongpoleServiceIsThrottled
        expr: rate(longpole_throttled_seconds_total[5m]) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Its CPU quota stops {{ $labels.target }} on {{ $labels.instance }} for {{ $value | humanizePercentage }} of the time"

      # The median of two lies halfway to the slower one, so a pair is compared with the faster.
      - alert: LongpoleReplicaSlowerThanTheRest
        expr: |
          max without (exported_endpoint) (label_replace(
            (longpole_ranked_p99_seconds > 0.1 and longpole_ranked_requests >= 100)
            > on (job, namespace, target, endpoint, exported_endpoint) group_left ()
            3 * (
              min by (job, namespace, target, endpoint, exported_endpoint) (longpole_ranked_p99_seconds unless longpole_ranked_requests < 100)
              and count by (job, namespace, target, endpoint, exported_endpoint) (longpole_ranked_p99_seconds unless longpole_ranked_requests < 100) == 2
              or quantile by (job, namespace, target, endpoint, exported_endpoint) (0.5, longpole_ranked_p99_seconds unless longpole_ranked_requests < 100)
            ),
            "endpoint", "$1", "exported_endpoint", "(.+)"
          ))
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.endpoint }} has a p99 of {{ $value | humanizeDuration }} on {{ $labels.instance }}, over three times the median replica's"

      - alert: LongpoleFunctionSetsOffCollections
        expr: |
          topk by (job, instance, target) (1, rate(longpole_collections_total[5m]))
          and on (job, instance, target) rate(longpole_collection_pause_seconds_total[5m]) > 0.05
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is paused over 5% of the time, and {{ $labels.function }} sets off the most collections"

  - name: longpole-health
    rules:
      # A sidecar that cannot start leaves its pod ready, so nothing else tells of it.
      - alert: LongpoleDown
        expr: up{container="longpole"} == 0 or (up == 0 and on (job, instance) last_over_time(longpole_cpu_seconds_total[1d]))
        for: 10m
        labels: { severity: info }
        annotations:
          summary: "{{ $labels.instance }} does not answer; its log says why"

      - alert: LongpoleNotRecording
        expr: longpole_recording == 0
        for: 10m
        labels: { severity: info }
        annotations:
          summary: "{{ $labels.instance }} cannot record {{ $labels.target }}; its log says why"

      - alert: LongpoleSnapshotsLost
        expr: increase(longpole_snapshot_failures_total[15m]) + increase(longpole_on_snapshot_failures_total[15m]) > 0
        labels: { severity: info }
        annotations:
          summary: "{{ $labels.instance }} could not write or pass on a snapshot of {{ $labels.target }}; its log says why"

      - alert: LongpoleFallingBehind
        expr: increase(longpole_events_lost_total[15m]) > 0 or increase(longpole_unread_seconds_total[15m]) > 60
        for: 15m
        labels: { severity: info }
        annotations:
          summary: "{{ $labels.instance }} misses part of what {{ $labels.target }} does; give it more CPU, or a lighter detail"
