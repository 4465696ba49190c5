"""Data for the pages, as scripts, which a page can load even from a file."""

import json
from pathlib import Path
from typing import Any


def write(path: Path, data: Any) -> None:
    write_json(path, as_json(data))


def write_json(path: Path, text: str) -> None:
    """`provide` is in page.js."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"provide({text});\n", encoding="ascii")


def as_json(data: Any) -> str:
    return json.dumps(data, separators=(",", ":"))
