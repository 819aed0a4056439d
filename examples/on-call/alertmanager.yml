route:
  receiver: thinkthread
  group_by: [alertname]
  # These are this short only so that the example is quick.
  group_wait: 0s
  group_interval: 5s

receivers:
  - name: thinkthread
    webhook_configs:
      - url: http://127.0.0.1:8080/hooks/prod
        send_resolved: true
        http_config:
          authorization:
            credentials_file: hook-secret
