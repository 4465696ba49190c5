"""Whether anything that is slower is called identical, and whether harmless edits are."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from packaging.version import Version

from pytensor_bench.cli.options import Options
from pytensor_bench.environments import eras
from pytensor_bench.environments.installs import ensure_install
from pytensor_bench.measure import catalogue
from pytensor_bench.measure.processes import Processes
from pytensor_bench.measure.question import Goal, Question
from pytensor_bench.measure.scheduler import Limit
from pytensor_bench.measure.target import Sources, Target
from pytensor_bench.model.series import Series
from pytensor_bench.revisions.revision import Release
from pytensor_bench.signatures import affected
from pytensor_bench.signatures.signer import Signer
from pytensor_bench.store.journal import scheduled
from pytensor_bench.system import bundle, cache
from pytensor_bench.system.units import change, first_of
from scripts.signature_trial import edits
from scripts.upstream import Upstream

# What was measured, the figure, the target, and whether it is met.
Row = tuple[str, str, str, bool]
_ONE_PAIR = Goal(lambda pairs: not pairs.log_ratios, lambda pairs: not pairs.log_ratios)
_SLOWER = 1.05
_WORKLOAD = """
import numpy as np
import pytensor.tensor as pt

def build():
    x = pt.vector("x")
    return [x], pt.exp(x){}, [np.linspace(0, 1, 1000)]
"""
_DIGESTS = """
import sys
from pytensor_bench.cli.options import Options
from pytensor_bench.signatures.signer import Signer
options = Options(repo=sys.argv[1])
target = options.target(sys.argv[2])
for name, signature in Signer().of(target, options.choose(target, "full")).items():
    print(name, signature.digest)
"""


def slowing(upstream: Upstream, start: str, only: str) -> Iterator[Row]:
    """One pair shows that each edit does slow its series."""
    options = Options(repo=str(upstream.path))
    for kind, own in edits.SLOWING.items():
        for edit in (each for each in own if only in f"{kind}: {each.name}"):
            base, head = map(options.target, edit.commits(upstream, start))
            yield _row(f"{kind}: {edit.name}", base, head, _named(head, edit.series))


def two_workloads(scratch: Path) -> tuple[Target, Target, Series]:
    """Of one name, on one release. The second does more."""
    install, targets = ensure_install(Release.of(Version(edits.RELEASE))), []
    for number, extra in enumerate(("", " + pt.gammaln(x + 1)")):
        file = scratch / str(number) / "mine.py"
        file.parent.mkdir()
        file.write_text(_WORKLOAD.format(extra), encoding="utf-8")
        targets.append(Target(install, Sources(bundle.BENCHMARKS, (file,))))
    return targets[0], targets[1], _named(targets[1], "user.mine.time_c")


def beside_the_source(scratch: Path) -> Iterator[Row]:
    """The workload, the packages and the interpreter."""
    yield _row("the workload", *two_workloads(scratch))
    old, new = eras.all_eras()[:2]
    release, sources = Release.of(new.first), Sources(bundle.BENCHMARKS)
    base, head = (Target(ensure_install(release, era), sources) for era in (old, new))
    found = differences_of(base, head, _named(head, "overhead.Exp.time_c(True)"))
    yield "the packages and the interpreter", found or "IDENTICAL", "differs", bool(found)


def harmless(upstream: Upstream, start: str, backends: Sequence[str]) -> Iterator[Row]:
    options = Options(repo=str(upstream.path), backends=backends)
    for edit in edits.HARMLESS:
        base, head = map(options.target, edit.commits(upstream, start))
        found = affected.between(Signer(), base, head, options.choose(head, "full")).differences
        differing = [name for name, own in found.items() if own]
        yield edit.name, first_of(differing) or f"all {len(found)}", "identical", not differing


def itself(upstream: Upstream, start: str, scratch: Path) -> Row:
    """In a copy of the repository, with a new cache."""
    elsewhere = new_cache(scratch / "another-cache")
    copy = shutil.copytree(upstream.path, scratch / "another folder")
    here, there = (
        subprocess.check_output(
            [sys.executable, "-c", _DIGESTS, repo, start],
            env=os.environ | {"PYTENSOR_BENCH_CACHE": str(root)},
            text=True,
        ).splitlines()
        for repo, root in ((upstream.path, cache.root()), (copy, elsewhere))
    )
    differing = [
        a.rpartition(" ")[0]
        for a, b in zip(here, there, strict=True)
        if a != b or a.endswith("None")
    ]
    figure = first_of(differing) or f"all {len(here)}"
    return "a revision, elsewhere", figure, "identical", not differing


def new_cache(folder: Path) -> Path:
    """It has nothing but the packages."""
    folder.mkdir()
    for name in ("stacks", "layers"):
        (cache.root() / name).mkdir(exist_ok=True)
        (folder / name).symlink_to(cache.root() / name)
    return folder


def _row(title: str, base: Target, head: Target, series: Series) -> Row:
    found = differences_of(base, head, series)
    with scheduled(Processes(), Path.cwd(), Limit(), is_fresh=True) as scheduler:
        [paired] = scheduler.ask([Question(series, base, head, goal=_ONE_PAIR)])
    row = paired.judgement
    figure = f"{change(row.ratio) or row.reason}; {found or 'IDENTICAL'}"
    return title, figure, "slower, and differs", bool(found) and (row.ratio or 0) > _SLOWER


def differences_of(base: Target, head: Target, series: Series) -> str:
    signer = Signer(is_quiet=True)
    return ", ".join(affected.between(signer, base, head, [series]).differences[series.name])


def _named(target: Target, name: str) -> Series:
    return next(each for each in catalogue.all_series(target) if each.name == name)
