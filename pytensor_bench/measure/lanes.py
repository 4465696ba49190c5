"""Sharing series out among the cores. A lane has one set of processes, for series of one kind."""

import contextlib
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterator, Mapping
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

from pytensor_bench.measure.worker_pool import WorkerPool
from pytensor_bench.model.series import Series
from pytensor_bench.system import console
from pytensor_bench.system.units import first_of

# A further lane for one kind has to start its own processes, so it needs this much work.
_LEAST_SECONDS_OF_A_LANE = 0.5


class Lane(contextlib.ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self.pools: dict[Hashable, WorkerPool] = {}
        # How many it may use now.
        self.cores = 1
        self.is_interrupted = False

    def pool(self, key: Hashable, make: Callable[[], WorkerPool]) -> WorkerPool:
        if key not in self.pools:
            self.pools[key] = self.enter_context(make())
            if self.is_interrupted:
                self.pools[key].interrupt()
        return self.pools[key]

    def interrupt(self) -> None:
        """For another thread. What the lane then reports is not to be kept."""
        self.is_interrupted = True
        for pool in list(self.pools.values()):
            pool.interrupt()


class Lanes:
    def __init__(
        self, costs: Mapping[Series, float], cores: int, most_lanes: int | None = None
    ) -> None:
        """`costs` has the seconds that each series is expected to take, in the order wanted."""
        self._costs, self._cores, self._most_lanes = costs, cores, most_lanes or cores
        self._waiting: dict[Hashable, deque[Series]] = {}
        for series in costs:
            self._waiting.setdefault(_kind_of(series), deque()).append(series)
        self._open: dict[Lane, Hashable] = {}
        self._done: list[Series] = []
        self._lock, self._started = threading.Lock(), time.monotonic()
        self.most_at_once = 1

    def run(self, work: Callable[[Lane, Series], None]) -> None:
        with ThreadPoolExecutor(self._cores) as threads:
            try:
                # The first lanes are opened together, or the first would take every core.
                first = [self._new_lane() for _ in range(self._most_lanes)]
                running = [threads.submit(self._serve, lane, work) for lane in first if lane]
                for each in wait(running, return_when=FIRST_EXCEPTION).done:
                    each.result()
            except BaseException:
                with self._lock:
                    self._waiting.clear()
                    for lane in self._open:
                        lane.interrupt()
                raise

    def shown(self, title: str) -> contextlib.AbstractContextManager[object]:
        return console.showing(lambda: f"{title}: {self.progress()}")

    def seconds_left(self) -> float | None:
        """At the pace so far, once each lane's start has been averaged with some work."""
        if len(done := list(self._done)) <= self.most_at_once:
            return None
        share = sum(map(self._costs.__getitem__, done)) / sum(self._costs.values())
        return (time.monotonic() - self._started) * (1 - share) / share

    def progress(self) -> str:
        pools = [pool for lane in list(self._open) for pool in list(lane.pools.values())]
        busy = [f"{s.name} on {pool.target.label}" for pool in pools if (s := pool.compiling)]
        text = console.so_far(len(self._done), len(self._costs), self.seconds_left())
        return text + (f". Compiling {first_of(busy)}" if busy else "")

    def _serve(self, lane: Lane | None, work: Callable[[Lane, Series], None]) -> None:
        while lane:
            with lane:
                for series in self._share_of(lane):
                    work(lane, series)
                    self._done.append(series)
            lane = self._new_lane()

    def _new_lane(self) -> Lane | None:
        """For the first kind that has none, or else for the one with most work to spare."""
        with self._lock:
            lanes = Counter(self._open.values())
            shares = {
                kind: sum(map(self._costs.__getitem__, own)) / (lanes[kind] + 1)
                for kind, own in self._waiting.items()
                if len(own) > lanes[kind]
            }
            kind = next((each for each in shares if not lanes[each]), None)
            if not kind and max(shares.values(), default=0) >= _LEAST_SECONDS_OF_A_LANE:
                kind = max(shares, key=shares.__getitem__)
            if not kind:
                return None
            self._open[lane := Lane()] = kind
            self.most_at_once = max(self.most_at_once, len(self._open))
            return lane

    def _share_of(self, lane: Lane) -> Iterator[Series]:
        while True:
            with self._lock:
                if not (own := self._waiting.get(self._open[lane])):
                    del self._open[lane]
                    return
                series, lane.cores = own.popleft(), self._cores // len(self._open)
            yield series


def _kind_of(series: Series) -> Hashable:
    """Series of one kind need the same imports."""
    library = None if series.role == "lifecycle" else series.library
    return series.subject, library, series.layer, series.is_counted, series.process
