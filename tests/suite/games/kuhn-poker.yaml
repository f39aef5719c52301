variants:
  - {}
