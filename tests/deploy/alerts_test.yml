# For `promtool test rules`. Of three replicas, b is slow and collects hard, and c's recorder is in trouble.
rule_files: [../../deploy/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - series: longpole_tail_excess_seconds{job="shop", instance="b", target="t", endpoint="GET /cart", kind="network", function="main.reload"}
        values: 0.4x40
      - series: longpole_tail_excess_seconds{job="shop", instance="a", target="t", endpoint="GET /cart", kind="network", function="main.reload"}
        values: 0.2x40
      - series: longpole_tail_excess_seconds{job="shop", instance="a", target="t", endpoint="GET /cart", kind="running", function="main.small"}
        values: 0.01x40
      - series: longpole_tail_excess_seconds{job="shop", instance="c", target="t", endpoint="GET /cart", kind="sleep", function="main.brief"}
        values: _x7 2 2 stale
      - { series: 'longpole_ranked_p99_seconds{job="shop", instance="a", target="t", endpoint="GET /cart"}', values: 0.12x40 }
      - { series: 'longpole_ranked_p99_seconds{job="shop", instance="b", target="t", endpoint="GET /cart"}', values: 0.5x40 }
      - { series: 'longpole_ranked_p99_seconds{job="shop", instance="c", target="t", endpoint="GET /cart"}', values: 0.02x40 }
      - { series: 'longpole_ranked_requests{job="shop", instance="a", target="t", endpoint="GET /cart"}', values: 500x40 }
      - { series: 'longpole_ranked_requests{job="shop", instance="b", target="t", endpoint="GET /cart"}', values: 500x40 }
      - { series: 'longpole_collections_total{job="shop", instance="a", target="t", function="main.decode"}', values: 0+900x40 }
      - { series: 'longpole_collections_total{job="shop", instance="b", target="t", function="main.decode"}', values: 0+60x40 }
      - { series: 'longpole_collections_total{job="shop", instance="b", target="t", function="main.export"}', values: 0+600x40 }
      - { series: 'longpole_collection_pause_seconds_total{job="shop", instance="a", target="t"}', values: 0+1x40 }
      - { series: 'longpole_collection_pause_seconds_total{job="shop", instance="b", target="t"}', values: 0+6x40 }
      - { series: 'longpole_recording{job="shop", instance="a", target="t"}', values: 1 0 0 1x40 }
      - { series: 'longpole_recording{job="shop", instance="c", target="t"}', values: 0x40 }
      - { series: 'longpole_snapshot_failures_total{job="shop", instance="a", target="t"}', values: 0x40 }
      - { series: 'longpole_snapshot_failures_total{job="shop", instance="c", target="t"}', values: 0x40 }
      - { series: 'longpole_on_snapshot_failures_total{job="shop", instance="a", target="t"}', values: 0x40 }
      - { series: 'longpole_on_snapshot_failures_total{job="shop", instance="c", target="t"}', values: 0x5 1x35 }
      - { series: 'longpole_events_lost_total{job="shop", instance="a", target="t"}', values: 0x40 }
      - { series: 'longpole_events_lost_total{job="shop", instance="c", target="t"}', values: 0+100x40 }
      - { series: 'longpole_throttled_seconds_total{job="shop", instance="a", target="t"}', values: 0+1x40 }
      - { series: 'longpole_throttled_seconds_total{job="shop", instance="b", target="t"}', values: 0+12x40 }
    alert_rule_test:
      - { eval_time: 4m, alertname: LongpoleFunctionBehindP99, exp_alerts: [] }
      - eval_time: 9m
        alertname: LongpoleFunctionBehindP99
        exp_alerts:
          - exp_labels: { severity: warning, job: shop, target: t, endpoint: GET /cart, kind: network, function: main.reload }
            exp_annotations: { summary: main.reload (network) adds 400ms to slow requests of GET /cart }
      - eval_time: 9m
        alertname: LongpoleReplicaSlowerThanTheRest
        exp_alerts:
          - exp_labels: { severity: warning, job: shop, instance: b, target: t, endpoint: GET /cart }
            exp_annotations: { summary: "GET /cart has a p99 of 500ms on b, over three times the median replica's" }
      - eval_time: 12m
        alertname: LongpoleFunctionSetsOffCollections
        exp_alerts:
          - exp_labels: { severity: warning, job: shop, instance: b, target: t, function: main.export }
            exp_annotations: { summary: "b is paused over 5% of the time, and main.export sets off the most collections" }
      - eval_time: 12m
        alertname: LongpoleNotRecording
        exp_alerts:
          - exp_labels: { severity: info, job: shop, instance: c, target: t }
            exp_annotations: { summary: c cannot record t; its log says why }
      - eval_time: 12m
        alertname: LongpoleSnapshotsLost
        exp_alerts:
          - exp_labels: { severity: info, job: shop, instance: c, target: t }
            exp_annotations: { summary: c could not write or pass on a snapshot of t; its log says why }
      - { eval_time: 30m, alertname: LongpoleSnapshotsLost, exp_alerts: [] }
      - eval_time: 30m
        alertname: LongpoleFallingBehind
        exp_alerts:
          - exp_labels: { severity: info, job: shop, instance: c, target: t }
            exp_annotations: { summary: "c misses part of what t does; give it more CPU, or a lighter detail" }
      - eval_time: 30m
        alertname: LongpoleServiceIsThrottled
        exp_alerts:
          - exp_labels: { severity: warning, job: shop, instance: b, target: t }
            exp_annotations: { summary: Its CPU quota stops t on b for 20% of the time }

  # Of two replicas, one is slow.
  - interval: 1m
    input_series:
      - { series: 'longpole_ranked_p99_seconds{job="shop", instance="a", target="t", endpoint="GET /cart"}', values: 0.1x20 }
      - { series: 'longpole_ranked_requests{job="shop", instance="a", target="t", endpoint="GET /cart"}', values: 500x20 }
      - { series: 'longpole_ranked_p99_seconds{job="shop", instance="b", target="t", endpoint="GET /cart"}', values: 0.4x20 }
      - { series: 'longpole_ranked_requests{job="shop", instance="b", target="t", endpoint="GET /cart"}', values: 500x20 }
    alert_rule_test:
      - eval_time: 9m
        alertname: LongpoleReplicaSlowerThanTheRest
        exp_alerts:
          - exp_labels: { severity: warning, job: shop, instance: b, target: t, endpoint: GET /cart }
            exp_annotations: { summary: "GET /cart has a p99 of 400ms on b, over three times the median replica's" }

  # A replica with too few requests is no standard.
  - interval: 1m
    input_series:
      - { series: 'longpole_ranked_p99_seconds{job="shop", instance="a", target="t", endpoint="GET /cart"}', values: 0.01x20 }
      - { series: 'longpole_ranked_requests{job="shop", instance="a", target="t", endpoint="GET /cart"}', values: 3x20 }
      - { series: 'longpole_ranked_p99_seconds{job="shop", instance="b", target="t", endpoint="GET /cart"}', values: 0.4x20 }
      - { series: 'longpole_ranked_requests{job="shop", instance="b", target="t", endpoint="GET /cart"}', values: 500x20 }
    alert_rule_test:
      - { eval_time: 9m, alertname: LongpoleReplicaSlowerThanTheRest, exp_alerts: [] }

  # Three services have an endpoint of one name, and one service runs in three namespaces.
  - interval: 1m
    input_series:
      - { series: 'longpole_ranked_p99_seconds{job="shop", instance="a", target="t", endpoint="GET /cart"}', values: 0.02x20 }
      - { series: 'longpole_ranked_requests{job="shop", instance="a", target="t", endpoint="GET /cart"}', values: 500x20 }
      - { series: 'longpole_ranked_p99_seconds{job="shop", instance="a", target="u", endpoint="GET /cart"}', values: 0.02x20 }
      - { series: 'longpole_ranked_requests{job="shop", instance="a", target="u", endpoint="GET /cart"}', values: 500x20 }
      - { series: 'longpole_ranked_p99_seconds{job="shop", instance="a", target="v", endpoint="GET /cart"}', values: 0.5x20 }
      - { series: 'longpole_ranked_requests{job="shop", instance="a", target="v", endpoint="GET /cart"}', values: 500x20 }
      - { series: 'longpole_ranked_p99_seconds{job="shop", instance="x", target="t", endpoint="GET /", namespace="x"}', values: 0.02x20 }
      - { series: 'longpole_ranked_requests{job="shop", instance="x", target="t", endpoint="GET /", namespace="x"}', values: 500x20 }
      - { series: 'longpole_ranked_p99_seconds{job="shop", instance="y", target="t", endpoint="GET /", namespace="y"}', values: 0.02x20 }
      - { series: 'longpole_ranked_requests{job="shop", instance="y", target="t", endpoint="GET /", namespace="y"}', values: 500x20 }
      - { series: 'longpole_ranked_p99_seconds{job="shop", instance="z", target="t", endpoint="GET /", namespace="z"}', values: 0.5x20 }
      - { series: 'longpole_ranked_requests{job="shop", instance="z", target="t", endpoint="GET /", namespace="z"}', values: 500x20 }
    alert_rule_test:
      - { eval_time: 9m, alertname: LongpoleReplicaSlowerThanTheRest, exp_alerts: [] }

  # Scraped by prometheus-operator without honorLabels: one healthy replica, whose endpoints differ.
  - interval: 1m
    input_series:
      - { series: 'longpole_ranked_p99_seconds{job="shop", instance="a", target="t", endpoint="longpole", exported_endpoint="GET /"}', values: 0.01x20 }
      - { series: 'longpole_ranked_requests{job="shop", instance="a", target="t", endpoint="longpole", exported_endpoint="GET /"}', values: 500x20 }
      - { series: 'longpole_ranked_p99_seconds{job="shop", instance="a", target="t", endpoint="longpole", exported_endpoint="GET /cart"}', values: 0.02x20 }
      - { series: 'longpole_ranked_requests{job="shop", instance="a", target="t", endpoint="longpole", exported_endpoint="GET /cart"}', values: 500x20 }
      - { series: 'longpole_ranked_p99_seconds{job="shop", instance="a", target="t", endpoint="longpole", exported_endpoint="GET /export"}', values: 0.9x20 }
      - { series: 'longpole_ranked_requests{job="shop", instance="a", target="t", endpoint="longpole", exported_endpoint="GET /export"}', values: 500x20 }
    alert_rule_test:
      - { eval_time: 9m, alertname: LongpoleReplicaSlowerThanTheRest, exp_alerts: [] }

  # The same, with a slow replica.
  - interval: 1m
    input_series:
      - { series: 'longpole_ranked_p99_seconds{job="shop", instance="a", target="t", endpoint="longpole", exported_endpoint="GET /cart"}', values: 0.02x20 }
      - { series: 'longpole_ranked_requests{job="shop", instance="a", target="t", endpoint="longpole", exported_endpoint="GET /cart"}', values: 500x20 }
      - { series: 'longpole_ranked_p99_seconds{job="shop", instance="b", target="t", endpoint="longpole", exported_endpoint="GET /cart"}', values: 0.5x20 }
      - { series: 'longpole_ranked_requests{job="shop", instance="b", target="t", endpoint="longpole", exported_endpoint="GET /cart"}', values: 500x20 }
      - { series: 'longpole_ranked_p99_seconds{job="shop", instance="a", target="t", endpoint="longpole", exported_endpoint="GET /export"}', values: 0.9x20 }
      - { series: 'longpole_ranked_requests{job="shop", instance="a", target="t", endpoint="longpole", exported_endpoint="GET /export"}', values: 500x20 }
      - { series: 'longpole_ranked_p99_seconds{job="shop", instance="b", target="t", endpoint="longpole", exported_endpoint="GET /export"}', values: 0.9x20 }
      - { series: 'longpole_ranked_requests{job="shop", instance="b", target="t", endpoint="longpole", exported_endpoint="GET /export"}', values: 500x20 }
      - series: longpole_tail_excess_seconds{job="shop", instance="b", target="t", endpoint="longpole", exported_endpoint="GET /cart", kind="network", function="main.reload"}
        values: 0.4x20
    alert_rule_test:
      - eval_time: 9m
        alertname: LongpoleReplicaSlowerThanTheRest
        exp_alerts:
          - exp_labels: { severity: warning, job: shop, instance: b, target: t, endpoint: GET /cart }
            exp_annotations: { summary: "GET /cart has a p99 of 500ms on b, over three times the median replica's" }
      - eval_time: 9m
        alertname: LongpoleFunctionBehindP99
        exp_alerts:
          - exp_labels: { severity: warning, job: shop, target: t, endpoint: GET /cart, kind: network, function: main.reload }
            exp_annotations: { summary: main.reload (network) adds 400ms to slow requests of GET /cart }

  # Recorder a has stopped and b never started. c is another program.
  - interval: 1m
    input_series:
      - { series: 'up{job="shop", instance="a"}', values: 1 0x20 }
      - { series: 'longpole_cpu_seconds_total{job="shop", instance="a"}', values: 1 stale }
      - { series: 'up{job="shop", instance="b", container="longpole"}', values: 0x20 }
      - { series: 'up{job="shop", instance="c"}', values: 0x20 }
    alert_rule_test:
      - eval_time: 15m
        alertname: LongpoleDown
        exp_alerts:
          - exp_labels: { severity: info, job: shop, instance: a }
            exp_annotations: { summary: a does not answer; its log says why }
          - exp_labels: { severity: info, job: shop, instance: b, container: longpole }
            exp_annotations: { summary: b does not answer; its log says why }
