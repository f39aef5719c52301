"""The same as `zenv train`. With no arguments, it trains Zombie Dice."""

import sys

from zenv.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
