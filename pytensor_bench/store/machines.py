"""Machines' names. Raw times from different hardware never share one."""

import json
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from pytensor_bench.store import formats
from pytensor_bench.system import cache, storage
from pytensor_bench.system.hardware import Hardware

FILE = "machine.json"
_ASV_FORMAT = 1


def hardware_in(facts: Mapping[str, Any]) -> dict[str, str]:
    return {each.name: facts.get(each.name, "") for each in fields(Hardware)}


def name_for(name: str, facts: Mapping[str, Any], results: Path) -> str:
    """The name, or the name and a digest of the hardware if other hardware has it already."""
    suffix = f"-{cache.digest(*hardware_in(facts).values())[:6]}"
    plain = name.removesuffix(suffix)
    # Another workspace may know the same hardware by the other form of its name.
    for known in (name, plain, plain + suffix):
        if (results / known / FILE).exists() and not differences(known, facts, results):
            return known
    return plain + suffix if differences(name, facts, results) else name


def differences(name: str, facts: Mapping[str, Any], results: Path) -> dict[str, str]:
    """The stored facts of that machine's hardware that are not these."""
    known, own = _stored(results / name), hardware_in(facts)
    return {key: known[key] for key in own if known.get(key, own[key]) != own[key]}


def write(folder: Path, facts: Mapping[str, Any]) -> None:
    """Whatever else the file says of the machine stays."""
    whole = {**_stored(folder), **facts, "version": _ASV_FORMAT}
    storage.write_atomically(folder / FILE, json.dumps(whole, indent=4, sort_keys=True))


def _stored(folder: Path) -> formats.Document:
    try:
        return formats.load(folder / FILE)
    except (OSError, formats.DamagedError):
        return {}
