"""Twelve bots as a class might hand them in, half of them broken."""

SOUND = {
    "ann.py": """
def act(view):
    print("thinking")
    return "stop" if sum(view.shotguns) >= 2 else "roll"
""",
    "bob.py": """
class Bob:
    def __init__(self):
        self.moves = 0

    def act(self, view):
        self.moves += 1
        return "stop" if self.moves % 3 == 0 else "roll"
""",
    "cat/bot.py": """
from helper import enough

def act(view):
    return "stop" if view.turn_brains >= enough() else "roll"
""",
    "cat/helper.py": """
import pathlib

def enough():
    return BRAINS

BRAINS = int(pathlib.Path(__file__).with_name("brains.txt").read_text())
""",
    "cat/brains.txt": "3",
    "dan/player.py": """
import helper

def act(view):
    return helper.ACTION
""",
    "dan/helper.py": "ACTION = 0",
    "eve.py": """
import zenv

fallback = zenv.load_agent("heuristic", "zombie-dice")

def act(view):
    return fallback.act(view)
""",
    "fay.py": """
import zombiedice

class Fay:
    def __init__(self, name):
        self.name, self.busts = name, 0

    def turn(self, gameState):
        shotguns = 0
        while shotguns < (1 if self.busts else 2):
            shotguns += zombiedice.roll()["shotgun"]
        self.busts += shotguns >= 3
""",
}
NAMES = {
    "ann": "{}/ann.py",
    "bob": "{}/bob.py:Bob",
    "cat": "{}/cat/bot.py",
    "dan": "{}/dan/player.py",
    "eve": "{}/eve.py",
    "fay": "zombiedice:{}/fay.py:Fay",
}
"""The same bots, as they are named without `--bots`."""

BROKEN = {
    "crash.py": "import ctypes\ndef act(view):\n    ctypes.string_at(0)",
    "flood.py": "def act(view):\n    while True:\n        print('brains ' * 1000)",
    "loop.py": "def act(view):\n    while view.turn_brains == 3:\n        pass\n    return 1",
    "nonsense.py": "def act(view):\n    return 'dance'",
    "sleep.py": "import time\ndef act(view):\n    time.sleep(3600)",
    "syntax.py": "def act(view)\n    return 0",
}


def hand_in(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder
