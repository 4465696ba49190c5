"""Describing the machine to asv without its prompt."""

import os
import platform
from dataclasses import asdict
from pathlib import Path
from typing import Any

from asv import util
from asv.machine import Machine, MachineCollection

from pytensor_bench.store import machines
from pytensor_bench.system import console, hardware


def describe(results: Path, name: str | None = None) -> Any:
    """Other hardware under a known name gets a name of its own, so that times are never mixed."""
    name = util.sanitize_filename(name or os.environ.get("PYTENSOR_BENCH_MACHINE") or _own_name())
    facts = asdict(hardware.describe())
    old_name, name = name, machines.name_for(name, facts, results)
    if differing := machines.differences(old_name, facts, results):
        key, known = next(iter(differing.items()))
        console.note(
            f"warning: The hardware of {old_name} has changed ({key} was {known}, and is "
            f"{facts[key]}). These results go under {name}, and are drawn apart."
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
