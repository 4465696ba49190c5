"""Two revisions made ready to be paired, and the series to pair on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pytensor_bench.cli.options import Options
from pytensor_bench.environments import pymc
from pytensor_bench.environments.installs import common_era, ensure_install
from pytensor_bench.measure.target import Target
from pytensor_bench.model.series import Series
from pytensor_bench.revisions.revision import Revision
from pytensor_bench.system import console

# Counting is that much slower than running.
_COUNTING_SLOWDOWN = 5


@dataclass(frozen=True)
class Sides:
    base: Target
    head: Target
    series: list[Series]


def install(base: Revision, head: Revision) -> None:
    """Before a budget starts, since the first build of an era alone takes a minute."""
    era = common_era(base, head)
    for revision in (head, base):
        ensure_install(revision, era)


def prepare(
    base: Revision,
    head: Revision,
    options: Options,
    default_suite: str = "core",
    every_metric: bool = False,
) -> Sides:
    era, sources = common_era(base, head), options.sources()
    if era is None:
        console.note(f"No one era runs {base.label} and {head.label}, so each gets its own.")
    newest = options.tests().on(Target(ensure_install(head, era), sources))
    selection = (options.of_every_metric if every_metric else options.selection)(default_suite)
    chosen = to_pair(selection.of(newest), options)
    # A NumPy that is wanted for its own benchmarks need not be one that PyTensor runs on.
    needs_pytensor = any(series.subject == "pytensor" for series in chosen)

    def target(revision: Revision, requirements: Sequence[str]) -> Target:
        install = ensure_install(revision, era, requirements if needs_pytensor else ())
        return Target(install, newest.sources, tuple(requirements))

    sides = target(base, options.base_with), target(head, options.head_with)
    if any(series.needs("pymc") for series in chosen):
        # A PyMC that was asked for and does not run is the request's fault.
        for side in (each for each in sides if pymc.chosen_in(each.install.stack)):
            side.install.pymc().version()
    options.try_files(sides[1], chosen, sides[0])
    return Sides(*sides, chosen)


def to_pair(chosen: Sequence[Series], options: Options) -> list[Series]:
    """A `track_instructions_*` series repeats a timed one, so it is paired only if named alone."""
    chosen = [each for each in chosen if each.role != "instructions"] or chosen
    if options.metric == "instructions":
        chosen = [replace(each, unit="instructions") for each in chosen]
    return [replace(each, timeout=_timeout(each, options.timeout)) for each in chosen]


def _timeout(series: Series, seconds: float) -> float:
    is_slow = series.is_counted or series.is_stage or series.needs_large_package
    return seconds * (_COUNTING_SLOWDOWN if is_slow else 1)
