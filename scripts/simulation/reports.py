"""Whole reports of `compare` on made-up processes: how often one is wrong."""

import math
import random
from collections.abc import Iterator, Sequence

from pytensor_bench.model.verdict import OF_SPEED, Verdict
from pytensor_bench.plans.compare import Row
from pytensor_bench.stats.pairs import TIME_THRESHOLD
from scripts.simulation.project import Project

CALLS = (1e-6, 1e-2, 5.0)


def report(
    seed: object,
    process: str,
    ratios: Sequence[float],
    budget: float | None = None,
    call: float = CALLS[0],
) -> tuple[list[Row], int]:
    """Each series' call takes `call` seconds on the base, and its ratio times that on the head."""
    works = [f"w{place}" for place in range(len(ratios))]
    project = Project(works, seed, process)
    project.budget, project.machine.call = budget, call
    base = project.repository.tip
    return project.compare(base, project.repository.push(**dict(zip(works, ratios, strict=True))))


def false_alarms(process: str, rows: int, reports: int) -> int:
    made = _reports(f"flat {process}", process, rows, 1.0, reports, any_budget=True)
    return sum(any(row.judgement.verdict in OF_SPEED for row in own) for own, _ in made)


def passed(process: str, rows: int, reports: int, ratio: float, any_budget: bool) -> int:
    """The reports that exit 0, though one series is that much slower."""
    made = _reports(f"{ratio} {process}", process, rows, ratio, reports, any_budget)
    return sum(code == 0 for _, code in made)


def hidden(process: str, rows: int, reports: int) -> int:
    """The rows that are called unchanged, when each is slower by twice the threshold."""
    ratios = [1 + 2 * TIME_THRESHOLD] * rows
    made = (report(("hidden", process, seed), process, ratios)[0] for seed in range(reports))
    return sum(row.judgement.verdict == Verdict.UNCHANGED for own in made for row in own)


def _reports(
    seed: str, process: str, rows: int, ratio: float, reports: int, any_budget: bool
) -> Iterator[tuple[list[Row], int]]:
    """A budget is none, or enough for anything from half a pair of each series to fifteen."""
    for trial in range(reports):
        rng, ratios = random.Random(f"{seed} {trial}"), [1.0] * rows
        ratios[rng.randrange(rows)], call = ratio, rng.choice(CALLS)
        pairs = math.exp(rng.uniform(math.log(0.5), math.log(15)))
        budget = pairs * rows * (0.5 + 12 * call) if any_budget and trial % 4 else None
        yield report((seed, trial), process, ratios, budget, call)
