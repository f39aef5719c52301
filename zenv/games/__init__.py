"""The built-in games: a folder each, and a line here."""

from zenv import catalogue

catalogue.add("zombie-dice", "zenv/ZombieDice-v0", "zenv.games.zombie_dice:GAME")
catalogue.add("undead-dice", "zenv/UndeadDice-v0", "zenv.games.undead_dice:GAME")
catalogue.add("village", "zenv/Village-v0", "zenv.games.village:GAME")
