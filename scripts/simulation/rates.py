"""How often the watch raises an alert that it should not, over many nights."""

import math
from pathlib import Path

from pytensor_bench.stats.pairs import REPORT_ERROR_RATE, Pairs
from scripts.simulation.project import Project


def has_alert(
    nights: int, process: str, seed: object, series: int = 1, ratio: float = 1, flukes: bool = False
) -> bool:
    """Whether any night opens one. The first commit multiplies the time of one series by `ratio`.

    With `flukes`, that series' first pairs confirm a slowdown every night, which they may only
    once in a hundred nights for all of the series together.
    """
    project = Project([f"w{n}" for n in range(series)], (process, seed), process)
    project.watch()
    first = project.repository.tip
    project.repository.push(w0=ratio)
    for _ in range(nights):
        tip = project.repository.push()
        if flukes:
            _add_fluke(project, first, tip)
        if project.watch()[0]:
            return True
        _forget_all_but(project, {first, tip})
    return False


def _add_fluke(project: Project, base: str, head: str) -> None:
    project.run([head], pairs=False)
    record = project.store.files[Path(project.machine.name, head)][1]
    with project.store.editing(record) as notes:
        fluke = Pairs("1", REPORT_ERROR_RATE, False, [math.log(1.08) + n / 1e4 for n in range(9)])
        notes.pairs[base] = {project.series["w0"].name: fluke}


def _forget_all_but(project: Project, commits: set[str]) -> None:
    """Without a change, a night is paired only with the last one and with the anchor."""
    files = project.store.files
    project.store.files = {path: each for path, each in files.items() if each[1].commit in commits}
