# Dice of the Undead without cards, where `zenv solve` can say exactly how good the result is.
version: 2
game: undead-dice
options: {green_deck: none, red_deck: none}
opponents: heuristic
init: ppo-v2
reward: shaped
steps: 90_000_000
num_envs: 4096
ppo:
  n_steps: 8
  batch_size: 8192
  optimizer: soap
  precondition_frequency: 100
  learning_rate: {start: 0.003, end: 0}
  ent_coef: {start: 0.05, end: 0.01}
  gae_lambda: 0
  vf_coef: 10
evaluation:
  times: 4
  games: 10_000
  final_games: 20_000
