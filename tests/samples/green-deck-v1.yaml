version: 1
cards:
  - {name: Last Gasp, copies: 2, settings: {rolls: 1, wild: 3}}
  - {name: Calm}
