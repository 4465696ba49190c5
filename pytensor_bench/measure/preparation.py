"""Building what a job will need, on the cores that would otherwise wait."""

import contextlib
import threading
from collections.abc import Iterable, Iterator, Sequence

from pytensor_bench.environments.installs import ensure_install
from pytensor_bench.measure.catalogue import Selection
from pytensor_bench.measure.target import Sources, Target
from pytensor_bench.measure.worker import Worker
from pytensor_bench.revisions.history import History
from pytensor_bench.system import console
from pytensor_bench.system.errors import BenchError


@contextlib.contextmanager
def in_background(
    history: History,
    lanes: Iterable[Sequence[str]],
    sources: Sources,
    compiled: Selection | None = None,
) -> Iterator[None]:
    """Each lane's commits are installed in turn, and all is done when the block ends.

    The series are compiled on a lane's first commit, whose modules and bytecode the others reuse.
    """

    def build(lane: Sequence[str]) -> None:
        # The job will meet the same error, and knows what to make of it.
        with contextlib.suppress(BenchError, OSError):
            for commit in lane:
                install = ensure_install(history.revision(commit))
                if compiled and commit == lane[0]:
                    _compile(Target(install, sources), compiled)

    # Daemons, so that an interrupted job does not wait for pip.
    threads = [threading.Thread(target=build, args=[lane], daemon=True) for lane in lanes]
    for thread in threads:
        thread.start()
    yield
    for thread in threads:
        thread.join()


def _compile(target: Target, selection: Selection) -> None:
    console.status(f"Compiling on {target.label}")
    with Worker(target) as worker:
        for series in selection.of(target):
            worker.prepare(series)
