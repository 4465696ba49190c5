"""Machines' names. Raw times from different hardware never share one."""

import json
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from pytensor_bench._system import cache
from pytensor_bench._system.hardware import Hardware

FILE = "machine.json"


def hardware_in(facts: Mapping[str, Any]) -> dict[str, str]:
    return {each.name: facts.get(each.name, "") for each in fields(Hardware)}


def name_for(name: str, facts: Mapping[str, Any], results: Path) -> str:
    """The name itself, unless other hardware has it among these results."""
    if not differences(name, facts, results):
        return name
    return f"{name}-{cache.digest(*hardware_in(facts).values())[:6]}"


def differences(name: str, facts: Mapping[str, Any], results: Path) -> dict[str, str]:
    """The stored facts of that machine's hardware that are not these."""
    try:
        known = dict(json.loads((results / name / FILE).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
    own = hardware_in(facts)
    return {key: known[key] for key in own if known.get(key, own[key]) != own[key]}
