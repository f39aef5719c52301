"""Methods side by side, over seeds and games: `zenv.compare`."""

from zenv.training.comparing.comparison import compare
from zenv.training.comparing.results import Comparison

__all__ = ["Comparison", "compare"]
