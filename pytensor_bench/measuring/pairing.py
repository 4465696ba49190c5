"""The same series on two revisions, in one fresh pair of processes after another."""

import time
from collections.abc import Callable, Mapping

from pytensor_bench.measuring.crew import Crew
from pytensor_bench.measuring.interleaving import Entrant, race
from pytensor_bench.measuring.series import Series
from pytensor_bench.measuring.target import Target
from pytensor_bench.verdicts.pairs import Pairs, judge, median_log_ratio


def settle(
    base: Target,
    head: Target,
    questions: Mapping[Series, Pairs],
    deadline: float,
    after_each_pair: Callable[[], None],
) -> None:
    """Add pairs to the questions that are open, until none is or the time is up.

    A process keeps its luck with memory layout for life, so a pair of them is one observation.
    """
    failed: set[Series] = set()
    while time.monotonic() < deadline:
        open_ones = [s for s in questions if s not in failed and judge(questions[s]).kind == "open"]
        if not open_ones:
            return
        with Crew(base) as base_crew, Crew(head) as head_crew:
            for series in open_ones:
                if time.monotonic() > deadline:
                    break
                before, after = Entrant(base_crew, series), Entrant(head_crew, series)
                race([before, after])
                if before.samples and after.samples:
                    log_ratio = median_log_ratio(after.samples, before.samples)
                    questions[series].log_ratios.append(log_ratio)
                else:
                    failed.add(series)
        after_each_pair()
