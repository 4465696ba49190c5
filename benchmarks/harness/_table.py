"""What backends.toml says."""

import tomllib
from pathlib import Path

ENTRIES = tomllib.loads((Path(__file__).parents[1] / "backends.toml").read_text("utf-8-sig"))
DIRECT = ["direct_numpy", *(f"direct_{name}" for name, e in ENTRIES.items() if e.get("direct"))]
COUNTED = [name for name, entry in ENTRIES.items() if entry.get("counted")]
