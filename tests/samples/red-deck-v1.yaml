version: 1
cards:
  - {name: Parting Gift, copies: 3, steps: [swap, plague 2]}
