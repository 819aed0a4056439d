groups:
  - name: checkout
    rules:
      - alert: OrdersFailing
        expr: >
          sum by (job) (rate(checkout_orders_total{outcome="failed"}[10s]))
          / sum by (job) (rate(checkout_orders_total[10s])) > 0.2
        for: 3s
        labels:
          severity: page
        annotations:
          summary: "{{ $value | humanizePercentage }} of orders are failing"
