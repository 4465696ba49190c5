"""The parts of `bisect --markdown` that let someone on another machine repeat a change."""

import itertools
from collections.abc import Sequence
from pathlib import Path

from pytensor_bench.explain.reproduction import Reproduction
from pytensor_bench.reports.document import Block, Bullets, Code
from pytensor_bench.revisions.history import is_url
from pytensor_bench.system import hardware
from pytensor_bench.system.units import listing


def portable(options: Sequence[str]) -> list[str]:
    """Without this machine's paths. In a clone, the commands need no --repo."""
    kept = []
    for option, value in zip(options[::2], options[1::2], strict=True):
        if option == "--workload" or (option == "--pytest" and value.startswith("/")):
            kept.append((option, Path(value).name))
        elif option != "--repo" or (is_url(value) and not value.startswith("file:")):
            kept.append((option, value))
    return list(itertools.chain(*kept))


def blocks(series: str, found: Reproduction | None) -> list[Block]:
    machine = hardware.describe()
    facts = [f"Machine: {machine.cpu}, {machine.num_cpu} cores, {machine.os}, one thread"]
    facts += (
        [f"On {label}: {listing(each)}" for label, each in found.versions.items()] if found else []
    )
    setting: list[Block] = ["It was measured with:", Bullets(facts)]
    if not (found and found.script):
        return [*setting, f"No script with PyTensor alone could be made for {series}."]
    return [
        *setting,
        f"This script times {series} with PyTensor alone. Run it on each side.",
        Code(found.script.rstrip(), "python"),
        "The fastest of three runs on each side gave these raw times, which move with the load:",
        Bullets([f"On {label}: {text}" for label, text in found.printed.items()]),
    ]
