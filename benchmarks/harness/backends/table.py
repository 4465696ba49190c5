"""What backends.toml says."""

import tomllib

from ..api.paths import SUITE

ENTRIES = tomllib.loads((SUITE / "backends.toml").read_text("utf-8-sig"))
DIRECT = ["direct_numpy", *(f"direct_{name}" for name, e in ENTRIES.items() if e.get("direct"))]
COUNTED = [name for name, entry in ENTRIES.items() if entry.get("counted")]


def revision_of(library: str | None) -> str:
    """What the version of each call in that library ends with."""
    number = ENTRIES.get(library or "", {}).get("revision")
    return f"+{library}{number}" if number else ""
