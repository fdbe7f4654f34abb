# Prometheus's configuration for one gateway. The file ohmo-token holds http.metrics_token.
rule_files: [alerts.yml]
scrape_configs:
  - job_name: ohmo
    authorization:
      credentials_file: ohmo-token
    static_configs:
      - targets: ["127.0.0.1:7420"]
