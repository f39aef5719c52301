"""Prints pip constraints that pin each dependency to the lowest version that zenv allows.

Arguments such as `torch==2.13.0` replace a package's pin.
"""

import re
import sys
import tomllib
from pathlib import Path

if __name__ == "__main__":
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    extras = [each for group in project["optional-dependencies"].values() for each in group]
    ranges = "\n".join(project["dependencies"] + extras)
    pins = dict(re.findall(r"^([\w-]+)(?:\[\w+\])?>=([\w.]+)", ranges, re.MULTILINE))
    pins.update(argument.split("==") for argument in sys.argv[1:])
    print(*(f"{name}=={version}" for name, version in pins.items()), sep="\n")
