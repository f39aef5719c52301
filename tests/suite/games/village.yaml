variants:
  - {}
  - {reserve: 13, zombie_pile: 1, overflow: discard}
  - {players: 2, refill_cured: false}
  - {players: 3, reserve: 1}
  - {players: 4, zombie_pile: 60, overflow: discard}
