"""Whether a head ever runs code that its base has compiled and that its edit has changed."""

from collections.abc import Iterator

from pytensor_bench.cli.options import Options
from pytensor_bench.measure import catalogue, checks
from pytensor_bench.model.series import Outcome
from scripts.signature_trial.editing import Edit
from scripts.signature_trial.soundness import Row
from scripts.throughput_trial import edits
from scripts.upstream import Upstream

# Any other failure could come from the edit's own code, before the compiler is asked.
_FROM_COMPILED_CODE = ("wrong answer", "IndexError", "output 0 has dtype")


def rows(upstream: Upstream, start: str) -> Iterator[Row]:
    for edit in edits.WRONG:
        base, head = outcomes(upstream, start, edit)
        figure = f"{base.reason or base.status}, then {head.reason or 'STALE'}"
        yield edit.name, figure, "ok, then wrong", is_seen(base, head)


def outcomes(upstream: Upstream, start: str, edit: Edit) -> list[Outcome]:
    """The base is built first, so that the store has its code."""
    found = []
    for target in map(Options(repo=str(upstream.path)).target, edit.commits(upstream, start)):
        [series] = [each for each in catalogue.all_series(target) if each.name == edit.series]
        found.append(checks.check(target, [series]).outcomes[series])
    return found


def is_seen(base: Outcome, head: Outcome) -> bool:
    return base.status == "ok" and (head.reason or "").startswith(_FROM_COMPILED_CODE)
