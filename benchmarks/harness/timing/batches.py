"""One statement, run often enough to be timed or counted."""

import time
import timeit
from collections.abc import Callable, Mapping
from typing import Any

from . import clock, instructions

# A batch is long enough that asv's and our own Python around it is under 1% of its time.
_BATCH_SECONDS = 1e-3
_WARM_UP_BATCHES = 3
_WARM_AT_ONCE_SECONDS = 0.5


class Batches:
    def __init__(self, statement: str, variables: Mapping[str, Any]) -> None:
        self._variables = dict(variables)
        self._timer = timeit.Timer(
            statement,
            setup=f"{', '.join(variables)}, = given",
            timer=time.perf_counter,
            globals={"given": self._variables.values()},
        )
        self.calls = 1
        # Of what is measured, in one call.
        self._steps = 1
        if instructions.are_counted():
            # Python specialises a function's code during its first calls.
            self._timer.timeit(3)
            return
        for _ in range(_WARM_UP_BATCHES):
            seconds = self.sample()
            self.calls = max(1, round(_BATCH_SECONDS / seconds))
            if seconds > _WARM_AT_ONCE_SECONDS:
                break

    def _rebind(self, variables: Mapping[str, Any]) -> None:
        """The loop reads its variables anew for each batch."""
        self._variables.update(variables)

    def run(self) -> float:
        return self._timer.timeit(self.calls)

    def sample(self) -> float:
        """The cost of one call, after a batch that brings the caches back if calls are short."""
        if instructions.are_counted():
            return instructions.per_call(self._timer.timeit) / self._steps
        if self.calls > 1:
            self.run()
        return _own_seconds(self.run) / (self.calls * self._steps)


def _own_seconds(run: Callable[[], float]) -> float:
    """What `run` says that it took, without the time for which others had the core."""
    started, worked = clock.now(), time.process_time()
    seconds = run()
    # The inner figure has less around it, and the outer one leaves out waiting for the core.
    # Waiting for a thread of our own, as JAX has, is part of the call.
    own = max(time.process_time() - worked, clock.now() - started)
    return min(seconds, own) if own > 0 else seconds
