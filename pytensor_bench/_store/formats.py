"""Reading our JSON: its format number first, and then the type of every value."""

import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from pytensor_bench._system import storage
from pytensor_bench._system.errors import BenchError

# What reading a file raises when it is not what it should be.
DAMAGE = (ValueError, KeyError, TypeError, AttributeError, IndexError, RecursionError)
_T = TypeVar("_T")


class DamagedError(BenchError):
    pass


def parse(stored: Mapping[str, Any], kind: type[_T], newest_format: int, path: Path) -> _T:
    storage.check_format(stored["format"], newest_format, path)
    return msgspec.convert(stored, kind)


def read(path: Path, kind: type[_T], newest_format: int, advice: str) -> _T | None:
    """None if there is no such file."""
    if not path.exists():
        return None
    try:
        return parse(json.loads(path.read_bytes()), kind, newest_format, path)
    except DAMAGE as error:
        raise DamagedError(f"{path} is damaged ({error}). {advice}") from None


def numbered(stored: Mapping[str, Any], since_format_2: Collection[str]) -> dict[str, Any]:
    """In the oldest format that holds it, so that an older release can read as much as it may."""
    kept = {key: value for key, value in stored.items() if value or key not in since_format_2}
    return {"format": 1 if kept.keys().isdisjoint(since_format_2) else 2, **kept}
