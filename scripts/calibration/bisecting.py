"""How often `bisect`, and stock `asv find`, name the commit that was made slower."""

import random
import re
from collections import Counter
from collections.abc import Iterator

from pytensor_bench.reports.comparison import exactly
from scripts.calibration.comparing import Row
from scripts.calibration.laboratory import SHORT_C, Laboratory, Stopwatch

_COMMITS, _UNBUILDABLE = 64, 6


def culprits(lab: Laboratory, trials: int, percent: float, with_asv: bool) -> Iterator[Row]:
    steps = round(lab.steps_for_doubling([SHORT_C])[SHORT_C] * percent / 100)
    case = f"{percent:g}% more time in one of {_COMMITS} commits"
    ours, stock = Stopwatch(case), Stopwatch(f"{case}, asv")
    found, found_by_asv = Counter[str](), Counter[str]()
    for seed in range(trials):
        good, culprit, bad = _history(lab, random.Random(seed), steps)
        ours.start()
        changes = lab.bench("bisect", f"{good}..{bad}", *exactly(SHORT_C))["changes"]
        named = [change["commits"] for change in changes]
        outcome = "right" if named == [[culprit]] else "wrong" if any(named) else "no commit"
        ours.stop(f"{outcome} {[round(change['ratio'], 3) for change in changes]}")
        found[outcome] += 1
        if with_asv:
            lab.forget()
            stock.start()
            done = lab.run("asv", "find", "--skip-save", f"{good}^..{bad}", exactly(SHORT_C)[1])
            answer = re.search(r"Greatest regression found: (\w+)", done.stdout)
            outcome = (
                ("right" if culprit.startswith(answer[1]) else "wrong") if answer else "no commit"
            )
            stock.stop(outcome)
            found_by_asv[outcome] += 1
    yield case, "bisect", _tally(found), str(ours)
    if with_asv:
        yield case, "asv find", _tally(found_by_asv), str(stock)


def _history(lab: Laboratory, chance: random.Random, steps: int) -> tuple[str, str, str]:
    """The commits that don't build are neither the culprit, nor its parent, nor the last."""
    place = chance.randrange(1, _COMMITS + 1)
    others = [at for at in range(1, _COMMITS) if at not in (place - 1, place)]
    unbuildable = chance.sample(others, _UNBUILDABLE)
    source = lab.upstream.path / "pytensor/scan/scan_perform.pyx"
    whole = source.read_bytes()
    commits = [lab.slowed({}, "Start")]
    for at in range(1, _COMMITS + 1):
        source.write_bytes(b"def broken(:\n" if at in unbuildable else whole)
        commits.append(lab.slowed({SHORT_C: steps} if at >= place else {}, f"Change {at}"))
    return commits[0], commits[place], commits[-1]


def _tally(outcomes: Counter[str]) -> str:
    return ", ".join(f"{outcome} in {n} of {outcomes.total()}" for outcome, n in outcomes.items())
