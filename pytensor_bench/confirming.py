"""Putting the differences between raw times to the test, since most of them are the weather."""

import time
from collections import defaultdict
from collections.abc import Sequence

from pytensor_bench import changes, console
from pytensor_bench.changes import Step
from pytensor_bench.environments.installs import common_era, ensure_install
from pytensor_bench.errors import UnavailableError, UnbuildableError
from pytensor_bench.histories.history import History
from pytensor_bench.measuring import pairing
from pytensor_bench.measuring.series import Series
from pytensor_bench.measuring.target import Sources, Target
from pytensor_bench.verdicts.pairs import REPORT_ERROR_RATE, Pairs, judge


def confirm(
    history: History, sources: Sources, chosen: Sequence[Series], steps: list[Step], seconds: float
) -> None:
    """Store pairs in each step's head record. What the time cuts off is taken up next time."""
    deadline = time.monotonic() + seconds
    by_ends = defaultdict(list)
    for step in steps:
        by_ends[step.base.commit, step.head.commit].append(step)
    groups = [group for group in map(changes.suspects, by_ends.values()) if group]
    error_rate = REPORT_ERROR_RATE / max(1, sum(map(len, groups)))
    # First those that can be laid at a commit's door, and of those the largest.
    groups.sort(key=lambda g: (g[0].base.notes.era != g[0].head.notes.era, -g[0].raw_move))
    by_name = {series.name: series for series in chosen}
    for group in groups:
        if time.monotonic() > deadline:
            console.note("The time for pairing is up. Run the same command again to go on.")
            return
        try:
            _pair(history, sources, group, by_name, error_rate, deadline)
        except (UnavailableError, UnbuildableError) as error:
            console.note(f"warning: {history.label(group[0].head.commit)} can't be paired. {error}")


def _pair(
    history: History,
    sources: Sources,
    group: list[Step],
    by_name: dict[str, Series],
    error_rate: float,
    deadline: float,
) -> None:
    base, head = group[0].base, group[0].head
    revisions = history.revision(base.commit), history.revision(head.commit)
    era = common_era(*revisions)
    stored = head.notes.pairs.setdefault(base.commit, {})
    questions = {}
    for series in (by_name[step.series] for step in group):
        if series.name not in stored or stored[series.name].version != series.version:
            stored[series.name] = Pairs(series.version, error_rate, across_eras=era is None)
        if judge(stored[series.name]).kind == "open":
            questions[series] = stored[series.name]
    if questions:
        console.note(
            f"Pairing {len(questions)} series on {revisions[0].label} and {revisions[1].label} "
            f"(at most {console.duration(deadline - time.monotonic())} more)"
        )
        ends = [Target(ensure_install(revision, era), sources) for revision in revisions]
        asked = [pairing.Question(s, ends[0], ends[1], pairs) for s, pairs in questions.items()]
        budget = pairing.Budget(deadline - time.monotonic(), tries_all=False)
        pairing.settle(asked, budget, head.save_notes)
