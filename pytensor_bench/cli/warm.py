import contextlib
from dataclasses import replace

from pytensor_bench.cli import revision_names, sides
from pytensor_bench.cli.options import Options
from pytensor_bench.environments import compiler
from pytensor_bench.measure import checks
from pytensor_bench.model.series import Series
from pytensor_bench.model.signature import COMPILER, Signature
from pytensor_bench.signatures.signer import Signer, holds_pytensor
from pytensor_bench.system.errors import UnavailableError
from pytensor_bench.system.storage import write_atomically
from pytensor_bench.system.units import count


def warm(name: str, options: Options) -> int:
    """A series that fails is no fault here: a comparison will say so."""
    [revision] = revision_names.revisions([name], options.repo)
    ready = sides.prepare(revision, revision, replace(options, only_affected=True))
    # Known signatures need no layer, and `cache --shrink` would drop one that looks unused.
    for layer in {each.layer for each in ready.series if holds_pytensor(each)}:
        with contextlib.suppress(UnavailableError):
            ready.head.variables(layer)
    signatures = Signer().of(ready.head, ready.series)
    # The marks lie among the compiled code, so that both leave the cache at the same age.
    stack = ready.head.install.stack
    stores = {"c": compiler.objects_for(stack)}
    stores |= dict.fromkeys(("numba", "jax"), compiler.jitted_for(stack))
    marks = {
        each: stores[each.library or "numba"] / f"warmed-{found.digest}"
        for each in ready.series
        if (found := signatures[each.name]).digest and found.runs and not each.skip
        if (each.role == "backend" and each.library in stores) or _is_test_of_a_call(each, found)
    }
    new = [each for each, mark in marks.items() if not mark.exists()]
    for series, outcome in checks.check(ready.head, new).outcomes.items():
        if outcome.status == "ok":
            write_atomically(marks[series], "")
    print(
        f"The cache holds {ready.head.label}'s environments, the signatures of "
        f"{count(len(signatures), 'series')}, and the compiled code of {len(marks):,}, "
        f"{len(new):,} of them new."
    )
    return 0


def _is_test_of_a_call(series: Series, signature: Signature) -> bool:
    return series.role == "test" and COMPILER not in signature.parts
