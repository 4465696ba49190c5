"""Where the suite is."""

from pathlib import Path

SUITE = Path(__file__).parents[2]
