from dataclasses import replace

from pytensor_bench._cli import revision_names, sides
from pytensor_bench._cli.options import Options
from pytensor_bench._measure import checks
from pytensor_bench._measure.signer import Signer
from pytensor_bench._system.units import count


def warm(name: str, options: Options) -> int:
    """A series that fails is no fault here: a comparison will say so."""
    [revision] = revision_names.revisions([name], options.repo)
    ready = sides.prepare(revision, revision, replace(options, only_affected=True))
    signatures = Signer().of(ready.head, ready.series)
    # Only C modules are shared between revisions.
    on_c = [each for each in ready.series if each.library == "c" and each.role == "backend"]
    checks.check(ready.head, on_c)
    print(
        f"The cache holds {ready.head.label}'s environments, the signatures of "
        f"{count(len(signatures), 'series')}, and the C modules of {len(on_c):,}."
    )
    return 0
