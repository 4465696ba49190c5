"""Installing revisions that a job will need, on the core that would otherwise wait."""

import contextlib
import threading
from collections.abc import Iterator, Sequence

from pytensor_bench.environments.installs import ensure_install
from pytensor_bench.revisions.history import History
from pytensor_bench.system.errors import BenchError


@contextlib.contextmanager
def in_background(history: History, commits: Sequence[str]) -> Iterator[None]:
    """They are installed when the block ends."""

    def build() -> None:
        # The job will meet the same error, and knows what to make of it.
        with contextlib.suppress(BenchError, OSError):
            for commit in commits:
                ensure_install(history.revision(commit))

    # A daemon, so that an interrupted job does not wait for pip.
    thread = threading.Thread(target=build, daemon=True)
    thread.start()
    yield
    thread.join()
