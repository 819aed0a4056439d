# The intervals are this short only so that the example is quick.
global:
  scrape_interval: 1s
  evaluation_interval: 1s

rule_files: [rules.yml]

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["127.0.0.1:9093"]

scrape_configs:
  - job_name: checkout
    static_configs:
      - targets: ["127.0.0.1:8000"]
