# Example Prometheus rules. operations.md describes the metrics and the failures.
# Gauges that come from SQL are the same on every instance, hence max without.
groups:
  - name: tombola
    rules:
      - alert: TombolaInstanceDown
        expr: up{job="tombola"} == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes."

      - alert: TombolaStoreDown
        expr: tombola_store_up == 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write to {{ $labels.store }}, so its draws get 503."

      - alert: TombolaDrawsFailing
        expr: >
          sum(rate(tombola_http_requests_total{route="/v1/strategies/:id/draws", status=~"5.."}[2m]))
          / sum(rate(tombola_http_requests_total{route="/v1/strategies/:id/draws"}[2m])) > 0.01
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of draw requests fail. The label code says why."

      - alert: TombolaDrawsSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(tombola_http_request_seconds_bucket{route="/v1/strategies/:id/draws"}[5m]))) > 0.5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "One draw request in a hundred takes {{ $value | humanizeDuration }} or more."

      - alert: TombolaFlushBehind
        expr: max(tombola_flush_lag_seconds) > 30
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Draws have gone uncounted for {{ $value | humanizeDuration }}. Check that a worker runs."

      - alert: TombolaKeepsRepairing
        expr: sum by (kind) (increase(tombola_repairs_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Repairs of kind {{ $labels.kind }} keep coming. Look for eviction in Redis, or for a process that keeps dying."

      - alert: TombolaAwardRunsOut
        expr: max without (instance) (tombola_stock_left > 0 and predict_linear(tombola_stock_left[30m], 3600) < 0)
        for: 10m
        labels: {severity: info}
        annotations:
          summary: "At this pace award {{ $labels.award }} of strategy {{ $labels.strategy }} sells out within an hour."

      - alert: TombolaWebhooksLate
        expr: max without (instance) (tombola_webhook_lag_seconds) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A win of strategy {{ $labels.strategy }} has waited {{ $value | humanizeDuration }} for its webhook."

      - alert: TombolaDeadLetters
        expr: max without (instance) (tombola_dead_letters) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} dead letters of kind {{ $labels.kind }} wait in GET /v1/dead-letters."
