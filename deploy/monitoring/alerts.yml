# Prometheus alert rules. Name this file under rule_files.
groups:
  - name: ohmo
    rules:
      - alert: OhmoAbsent
        expr: absent(ohmo_database_up)
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "No ohmo gateway is being scraped. See `ohmo gateway status`."
      - alert: OhmoDatabaseDown
        expr: ohmo_database_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach or write its database, and accepts no messages."
      - alert: OhmoChannelDown
        expr: min by (channel) (ohmo_channel_up) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.channel }} is not connected. `ohmo doctor` names the cause."
      - alert: OhmoJobsStalled
        expr: max(ohmo_queue_age_seconds{queue="jobs"}) > 60
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Work is due, and no replica is starting it."
      - alert: OhmoRepliesStuck
        expr: max(ohmo_queue_age_seconds{queue="outbox"}) > 300
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "A reply has waited over five minutes for its chat app."
      - alert: OhmoDeliveriesFailed
        expr: sum by (channel) (increase(ohmo_sends_total{result="failed"}[15m])) > 0
        for: 0m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.channel }} has refused a reply for good. The console lists it, with a retry button."
      - alert: OhmoModelFailing
        expr: sum by (kind) (increase(ohmo_model_errors_total[10m])) > 10
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Model requests keep failing ({{ $labels.kind }})."
      - alert: OhmoSpendHigh
        expr: sum(increase(ohmo_model_cost_dollars_total[1h])) > 10
        for: 0m
        labels: {severity: warning}
        annotations:
          summary: "Models have cost over $10 in the past hour."
