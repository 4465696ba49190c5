import math
from pathlib import Path

from pytensor_bench import console
from pytensor_bench.commands import naming, sides
from pytensor_bench.commands.options import Options, check_writable
from pytensor_bench.errors import BenchError
from pytensor_bench.explaining.gathering import Evidence
from pytensor_bench.measuring.pairing import Budget
from pytensor_bench.reports import bisection
from pytensor_bench.searching.bisecting import Bisector, Traced
from pytensor_bench.searching.explained import explain_causes
from pytensor_bench.site import explanation
from pytensor_bench.storage import write_atomically

_CHANGED = ("slower", "faster", "broken", "fixed")
# The whole search rests on the ends, so they get more time than `compare` would give them.
_ENDS_OVER_COMPARE = 3


def bisect(span: str, page: Path | None, explains: bool, options: Options) -> int:
    good, dots, bad = span.partition("..")
    if not (good and dots):
        raise BenchError(f"{span} is not a range. Write it as GOOD..BAD, such as 3.0.7..3.4.1.")
    if page:
        check_writable(page)
    history = naming.history_for([good, bad or "HEAD"], options.repo, options.library)
    commits = [history.commit(good), *history.commits(span)]
    seconds = options.budget or math.inf
    bisector = Bisector(history, commits, options.sources(), options.threshold, seconds)
    selected = options.choose(bisector.any_target(), "core", history.project)
    chosen = sides.to_pair([each for each in selected if each.role != "direct"], options)
    if not chosen:
        raise BenchError(
            "A direct row holds no PyTensor, so no commit can change it. Name another."
        )
    usual = options.budget_for(chosen)
    budget = usual if options.budget else Budget(usual.seconds * _ENDS_OVER_COMPARE, True)
    traced = []
    for series, (whole, pairs) in bisector.ends(chosen, budget).items():
        if whole.verdict in _CHANGED:
            traced.append(bisector.trace(series, whole, pairs))
        else:
            traced.append(Traced(series, whole, []))
    explained: dict[tuple[str, str], Evidence] = {}
    if explains:
        explain_causes(bisector, traced, explained)
    if page and explained:
        write_atomically(page, explanation.page(next(iter(explained.values()))))
    report = bisection.report(history, traced, explained, options.repeated())
    report.deliver(options.json_file, options.markdown_file)
    if any(each.whole.verdict == "inconclusive" for each in traced):
        console.note("Some ends are not settled. The same command goes on with their pairs.")
    else:
        bisector.journal.discard()
    if all(each.whole.verdict == "skipped" for each in traced):
        console.note("error: Nothing that was selected runs on either end. The report says why.")
        return 2
    return 0 if any(each.causes for each in traced) else 1
