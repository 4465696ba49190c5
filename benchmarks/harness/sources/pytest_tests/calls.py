"""How a test hands over its call: `benchmark(...)` and `benchmark.pedantic(...)`."""

import statistics
import sys
import time
import timeit
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ...api.errors import Skipped
from ...api.libraries import jax
from ...backends.jax import Jax
from ...sharing.compilers import sharing
from ...timing import instructions, placement
from ...timing.batches import Batches, _own_seconds

# As pytest-benchmark spells it, so that the shortest calls read the same.
_CALL = "function(*arguments, **keywords)"
# A turn of one short call would find the processor's caches cold.
_MOST_TURNS = 10
# Of the lists and dicts in a result.
_DEEPEST = 4


@dataclass
class Call:
    """It is made as often as the timing needs."""

    function: Callable[..., Any]
    arguments: Sequence[Any]
    keywords: Mapping[str, Any]

    @property
    def turns(self) -> int | None:
        """How many samples it gives, if the test has fixed that."""
        return None

    def once(self) -> Any:
        return self.function(*self.arguments, **self.keywords)

    def warm_up(self) -> None:
        if hasattr(self, "batches"):
            return
        # The first call may compile, and would pass for the usual length of one.
        with sharing():
            result, statement = self.once(), _CALL
        if pending := _pending(result):
            is_flat = not isinstance(result, dict) and len(pending) == len(_pending(result, 1))
            nested = f"wait(pending({_CALL}))"
            statement = Jax().blocking(_CALL, result) if is_flat else nested
        variables = vars(self) | {"wait": _wait, "pending": _pending}
        self.batches = Batches(statement, variables)

    def sample(self) -> float:
        if not instructions.are_counted():
            placement.move_heap()
        return self.batches.sample()

    def result(self) -> Any:
        """What the test gets back."""
        return self.once()


@dataclass
class Pedantic(Call):
    """It is made exactly as often as pytest-benchmark would make it."""

    setup: Callable[[], Any] | None
    teardown: Callable[..., Any] | None
    rounds: int
    warmup_rounds: int
    iterations: int
    # Of the rounds and the warm-up rounds, and of the turns.
    _made: int = 0
    _taken: int = 0
    # What the timer's statement reads, and where it leaves its result.
    _given: list[Any] = field(default_factory=list)
    _last: list[Any] = field(default_factory=lambda: [None])

    def __post_init__(self) -> None:
        if min(self.rounds, self.iterations, self.warmup_rounds + 1) < 1:
            raise ValueError("pedantic needs at least one round of at least one iteration")
        if self.setup and self.iterations > 1:
            raise ValueError("pedantic takes a setup only with one iteration")

    @property
    def turns(self) -> int:
        return min(self.rounds, _MOST_TURNS)

    def once(self) -> Any:
        self._round(1)
        return self._last[0]

    def warm_up(self) -> None:
        if instructions.are_counted():
            raise Skipped("a pedantic call can't be repeated as a count needs")
        self._rounds_up_to(self.warmup_rounds)

    def sample(self) -> float:
        self._taken += 1
        timed = self._taken * self.rounds // self.turns
        return statistics.median(self._rounds_up_to(self.warmup_rounds + timed))

    def result(self) -> Any:
        self._rounds_up_to(self.warmup_rounds + self.rounds)
        return self.once() if self.iterations > 1 else self._last[0]

    def _rounds_up_to(self, total: int) -> list[float]:
        wanted, self._made = total - self._made, max(total, self._made)
        return [self._round(self.iterations) for _ in range(wanted)]

    def _round(self, calls: int) -> float:
        arguments, keywords = self.arguments, self.keywords
        if given := self.setup and self.setup():
            if arguments or keywords:
                raise TypeError("pedantic takes arguments from its setup or its caller, not both")
            arguments, keywords = given
        self._given[:] = self.function, arguments, keywords, self._last
        seconds = _own_seconds(lambda: self._timer.timeit(calls))
        if pending := _pending(self._last[0]):
            started = time.perf_counter()
            _wait(pending)
            seconds += time.perf_counter() - started
        if self.teardown:
            self.teardown(*arguments, **keywords)
        return seconds / calls

    @cached_property
    def _timer(self) -> timeit.Timer:
        setup = "function, arguments, keywords, last = given; last[0] = None"
        return timeit.Timer(f"last[0] = {_CALL}", setup, globals={"given": self._given})


class Fixture:
    """What a test gets as `benchmark`."""

    enabled, disabled = True, False

    def __init__(self, item: Any, hand_over: Callable[[Call], Any]) -> None:
        self.name, self.fullname, self.group = item.name, item.nodeid, None
        self.extra_info: dict[str, Any] = {}
        self._hand_over, self._is_used = hand_over, False

    def __call__(self, function_to_benchmark: Any, *arguments: Any, **keywords: Any) -> Any:
        return self._use(Call(function_to_benchmark, arguments, keywords))

    def pedantic(
        self,
        target: Any,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
        setup: Callable[[], Any] | None = None,
        teardown: Callable[..., Any] | None = None,
        rounds: int = 1,
        warmup_rounds: int = 0,
        iterations: int = 1,
    ) -> Any:
        counts = rounds, warmup_rounds, iterations
        return self._use(Pedantic(target, args, kwargs or {}, setup, teardown, *counts))

    def _use(self, call: Call) -> Any:
        if self._is_used:
            raise RuntimeError("a test can use the benchmark fixture only once")
        self._is_used = True
        return self._hand_over(call)


def _pending(result: Any, depth: int = _DEEPEST) -> list[Any]:
    """JAX's arrays, which may not have been computed yet when they are returned."""
    if "jax" not in sys.modules:
        return []
    if depth and isinstance(result, list | tuple | dict):
        members = result.values() if isinstance(result, dict) else result
        return [array for each in members for array in _pending(each, depth - 1)]
    return [result] if isinstance(result, jax.Array) else []


def _wait(arrays: list[Any]) -> None:
    for array in arrays:
        array.block_until_ready()
