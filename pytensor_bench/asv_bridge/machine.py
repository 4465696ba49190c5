"""Describing the machine to asv without its prompt."""

import json
import os
import platform
from dataclasses import asdict
from pathlib import Path
from typing import Any

from asv import util
from asv.machine import Machine, MachineCollection

from pytensor_bench._system import cache, console, hardware


def describe(results: Path, name: str | None = None) -> Any:
    """Other hardware under a known name gets a name of its own, so that times are never mixed."""
    name = util.sanitize_filename(name or os.environ.get("PYTENSOR_BENCH_MACHINE") or _own_name())
    facts = asdict(hardware.describe())
    known = _stored(results / name / "machine.json")
    if differing := [key for key in facts if known.get(key, facts[key]) != facts[key]]:
        key, old_name = differing[0], name
        name += f"-{cache.digest(*facts.values())[:6]}"
        console.note(
            f"warning: The hardware of {old_name} has changed ({key} was {known[key]}, and is "
            f"{facts[key]}). These results go under {name}, on lines of their own."
        )
    machine = Machine()
    vars(machine).update(facts, machine=name)
    return machine


def _own_name() -> str:
    """The name that was given to `asv machine`, if that has been run."""
    try:
        return MachineCollection.load(platform.node())["machine"]
    except (util.UserError, KeyError):
        return platform.node() or "unnamed"


def _stored(path: Path) -> dict[str, str]:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
