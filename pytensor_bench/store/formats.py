"""Reading our JSON: its format number first, and then the type of every value."""

import json
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from pytensor_bench.system.errors import BenchError

# Of every file that we write. Raise it with any new key.
FORMAT = 3
Document = dict[str, Any]
_T = TypeVar("_T")


class DamagedError(BenchError):
    """A file does not decode as what it should be. No other error counts as damage."""

    def __init__(self, path: Path, fault: object, advice: str = "Restore or delete it.") -> None:
        super().__init__(f"{path} is damaged ({fault}). {advice}")
        self.fault = fault


def load(path: Path) -> Document:
    content = path.read_bytes()
    try:
        # Not msgspec's decoder, since asv writes NaN.
        found = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise DamagedError(path, error) from None
    return convert(found, Document, path)


def convert(stored: object, kind: type[_T], path: Path) -> _T:
    try:
        return msgspec.convert(stored, kind)
    except msgspec.ValidationError as error:
        raise DamagedError(path, error) from None


def parse(stored: object, kind: type[_T], path: Path) -> _T:
    """A key that we don't know is refused, since writing the file again would lose it."""
    rest = dict(convert(stored, Document, path))
    if convert(rest.pop("format", None), int, path) > FORMAT:
        raise BenchError(f"{path} was written by a newer pytensor-bench. Upgrade this one.")
    parsed = convert(rest, kind, path)
    if key := _unknown_key(rest, msgspec.to_builtins(parsed)):
        raise BenchError(
            f"{path} has the key {key}, which this pytensor-bench does not know, and would lose. "
            "Upgrade it, or remove the key."
        )
    return parsed


def read(path: Path, kind: type[_T], advice: str) -> _T | None:
    """None if there is no such file."""
    try:
        return parse(load(path), kind, path) if path.exists() else None
    except DamagedError as error:
        raise DamagedError(path, error.fault, advice) from None


def stored(value: object) -> Document:
    return {"format": FORMAT, **msgspec.to_builtins(value)}


def _unknown_key(stored: Any, known: Any) -> str | None:
    if stored == known or not isinstance(stored, dict | list):
        return None
    for key, value in stored.items() if isinstance(stored, dict) else enumerate(stored):
        if isinstance(stored, dict) and key not in known:
            return json.dumps(key)
        if found := _unknown_key(value, known[key]):
            return found
    return None
