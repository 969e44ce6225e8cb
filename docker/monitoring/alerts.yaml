# Prometheus rules for tokendrop-server. The times suit sentences typed by people.
groups:
  - name: tokendrop
    rules:
      - alert: TokendropDown
        expr: absent(tokendrop_model_info)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica is serving a model.
      - alert: TokendropFailing
        expr: >-
          sum(rate(tokendrop_requests_total{status=~"INTERNAL|UNKNOWN"}[5m]))
          / sum(rate(tokendrop_requests_total[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 1% of requests fail in the server.
      - alert: TokendropOverloaded
        expr: >-
          sum(rate(tokendrop_requests_total{status="RESOURCE_EXHAUSTED"}[5m]))
          / sum(rate(tokendrop_requests_total[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of requests are told to retry. Add replicas.
      - alert: TokendropSlow
        expr: >-
          histogram_quantile(0.9, sum by (le, model)
          (rate(tokendrop_model_request_seconds_bucket{rpc="Translate"}[5m]))) > 2.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A tenth of the calls to {{ $labels.model }} take over 2.5 s.
      - alert: TokendropReloadFailed
        expr: tokendrop_last_reload_failed == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: The last reload of {{ $labels.instance }} failed, and its log says why.
      - alert: TokendropReplicasDiffer
        expr: count by (model) (count by (model, hash) (tokendrop_model_info)) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Replicas serve different weights as {{ $labels.model }}.
