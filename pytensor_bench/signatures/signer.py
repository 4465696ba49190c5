"""Each series' signature on a revision: from the cache, or else from a worker."""

import contextlib
import functools
import json
import math
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pytensor_bench.environments import compiler, isolation
from pytensor_bench.environments.layers import Layer
from pytensor_bench.measure import catalogue
from pytensor_bench.measure.target import Target
from pytensor_bench.measure.worker import BrokenError, Worker
from pytensor_bench.measure.worker_pool import WorkerPool
from pytensor_bench.model.series import Series
from pytensor_bench.model.signature import FAILURE, SKIP, Signature
from pytensor_bench.signatures.known import Outline, SignatureCache
from pytensor_bench.system import cache, console, cores
from pytensor_bench.system.errors import BenchError, UnavailableError
from pytensor_bench.system.storage import write_atomically
from pytensor_bench.system.units import count

# The worker ends each series at its own limit.
_FOREVER_SECONDS = 10**6
_NO_TIME = Signature(failure="there was no time to read its code")


@dataclass
class Signer:
    is_quiet: bool = False
    # What is not found in this time has a failure in place of a digest.
    seconds_left: Callable[[], float] = lambda: math.inf
    _caches: dict[str, SignatureCache] = field(default_factory=dict, init=False)

    def of(self, target: Target, chosen: Sequence[Series]) -> dict[str, Signature]:
        listed = [catalogue.as_on(target, series) for series in chosen]
        found = self._probed(target, [series for series in listed if holds_pytensor(series)])
        return {s.name: _whole(target, s, found.get(s.name, Signature())) for s in listed}

    def texts(self, target: Target, chosen: Sequence[Series]) -> dict[str, Signature]:
        """With texts in place of digests. They are large and seldom wanted, so none is kept."""
        return self.afresh(target, chosen, keeps_texts=True)

    def afresh(
        self, target: Target, chosen: Sequence[Series], keeps_texts: bool = False
    ) -> dict[str, Signature]:
        """Without the cache, whose key takes seconds to work out on a new source."""
        listed = [catalogue.as_on(target, series) for series in chosen]
        found = self._ask(target, [s for s in listed if holds_pytensor(s)], keeps_texts)
        return {s.name: _whole(target, s, found.get(s.name, Signature())) for s in listed}

    def _probed(self, target: Target, chosen: list[Series]) -> dict[str, Signature]:
        if not chosen:
            return {}
        setting, source = setting_of(target), outline_of(target)
        # A workload file can read anything, so nothing shows that it is the same as last time.
        known = self._caches.setdefault(
            setting, SignatureCache(setting, is_kept=not target.sources.workload_files)
        )
        # A test can change while the suite stays the same.
        keys = {series.name: f"{series.name} {series.version}" for series in chosen}
        found = known.find(source, set(keys.values()))
        asked = self._ask(target, [s for s in chosen if keys[s.name] not in found], False)
        found |= {keys[name]: each for name, each in asked.items()}
        known.keep(source, {key: each for key, each in found.items() if not each.failure})
        return {name: found[key] for name, key in keys.items()}

    def _ask(self, target: Target, chosen: list[Series], keeps_texts: bool) -> dict[str, Signature]:
        if chosen and not self.is_quiet:
            console.note(f"Reading the code of {count(len(chosen), 'series')} on {target.label}")
        by_layer = defaultdict(list)
        for series in chosen:
            by_layer[series.layer].append(series)
        with tempfile.TemporaryDirectory() as folder:
            progress = functools.partial(_progress, Path(folder), len(chosen), time.monotonic())
            with contextlib.nullcontext() if self.is_quiet else console.showing(progress):
                found = _from_workers(
                    target, by_layer, Path(folder), keeps_texts, self.seconds_left
                )
        if any(each.failure for each in found.values()):
            cache.require_space()
        for series in filter(lambda _: self.seconds_left() > 0, chosen):
            found[series.name] = _unless_real(target, series, found[series.name])
        return found


def holds_pytensor(series: Series) -> bool:
    return series.subject == "pytensor" and series.role != "direct" and not series.skip


def outline_of(target: Target) -> Outline:
    path = target.install.folder / f"outline-{_digest_of_suite(target)}.json"
    if not path.exists():
        with Worker(target) as worker:
            try:
                found = worker.ask("outline", store=str(_outlines(target)))
            except BrokenError as error:
                cache.require_space()
                raise BenchError(f"The source of {target.label} can't be read: {error}") from None
        write_atomically(path, json.dumps(found))
    return json.loads(path.read_bytes())


def surroundings(target: Target, series: Series) -> dict[str, dict[str, str]]:
    """The parts of a signature that are known without looking at PyTensor."""
    stack = target.home_of(series).install.stack
    packages = {
        "the packages": "\n".join([stack.folder.name, *stack.era.lock]),
        "the interpreter": _interpreter(stack.python),
        "the compiler and the processor": compiler.identity(),
        "the process's variables": _variables(),
    }
    if series.layer:
        packages[series.layer] = " ".join(stack.layer_requirements)
    work = {"its version": series.version, "its skip": series.skip or ""}
    return {"dependencies": packages, "workload": work}


def _unless_real(target: Target, series: Series, probed: Signature) -> Signature:
    """An error may be the probe's own, so it counts only once a real call has failed as well."""
    if not (probed.failure and probed.read):
        return probed
    key = cache.digest(series.name, series.version, probed.failure)
    mark = cache.root() / "signatures" / f"failures-{setting_of(target)}" / f"{key}.status"
    if not mark.exists():
        with WorkerPool(target) as pool:
            status = pool.attempt(series, lambda worker: worker.prepare(series)).status
        if status == "unmeasured":
            return probed
        # A success is kept too, or a head that then breaks would make its base look broken.
        write_atomically(mark, status)
    if mark.read_text("utf-8") != "broken":
        return probed
    return Signature({"runtime": {FAILURE: probed.failure}}, key, read=probed.read)


def _whole(target: Target, series: Series, probed: Signature) -> Signature:
    if probed.failure:
        return probed
    own = surroundings(target, series)
    parts = {a: {**own.get(a, {}), **probed.parts.get(a, {})} for a in {*own, *probed.parts}}
    digest = cache.digest(json.dumps(own, sort_keys=True), probed.digest or "")
    return replace(probed, parts=parts, digest=digest)


def _progress(folder: Path, total: int, started: float) -> str:
    done = len(list(folder.glob("*/*.json")))
    return f"Reading the code: {console.at_this_pace(done, total, started)}"


def _from_workers(
    target: Target,
    by_layer: dict[str | None, list[Series]],
    folder: Path,
    keeps_texts: bool,
    seconds_left: Callable[[], float],
) -> dict[str, Signature]:
    """Two at once, since each starts with some seconds of importing on one core."""
    found = {series.name: _NO_TIME for own in by_layer.values() for series in own}
    workers: dict[str | None, Worker] = {}

    def ask(layer: str | None) -> None:
        own = Path(tempfile.mkdtemp(dir=folder))
        found.update(_from_worker(target, workers[layer], by_layer[layer], own, keeps_texts))

    def stop() -> None:
        for worker in workers.values():
            worker.kill()

    for layer in filter(lambda _: seconds_left() > 0, by_layer):
        try:
            workers[layer] = Worker(target, layer)
        except UnavailableError as error:
            found |= {series.name: Signature(failure=str(error)) for series in by_layer[layer]}
    timer = threading.Timer(min(seconds_left(), _FOREVER_SECONDS), stop)
    with ThreadPoolExecutor(2) as threads:
        try:
            timer.start()
            list(threads.map(ask, workers))
        finally:
            timer.cancel()
            stop()
    return found


def _from_worker(
    target: Target, worker: Worker, chosen: list[Series], folder: Path, keeps_texts: bool
) -> dict[str, Signature]:
    """Those that it has found by the time that it is stopped still count."""
    lack = _NO_TIME
    with worker:
        try:
            worker.ask(
                "sign",
                _FOREVER_SECONDS,
                names=[series.name for series in chosen],
                store=str(_outlines(target)),
                folder=str(folder),
                modules=str(compiler.objects_for(target.install.stack)),
                cores=cores.for_building(),
                seconds=math.ceil(max(series.timeout for series in chosen)),
                keeps_texts=keeps_texts,
            )
        except BrokenError as error:
            lack = _NO_TIME if worker.is_killed else Signature(failure=str(error))
    built = " ".join(map(_build_of, target.install.layers(chosen[0].layer)))
    found = {series.name: lack for series in chosen}
    for position, series in enumerate(chosen):
        with contextlib.suppress(FileNotFoundError, json.JSONDecodeError):
            reply = json.loads((folder / f"{position}.json").read_bytes())
            found[series.name] = _signature(reply, built)
    return found


def _build_of(layer: Layer) -> str:
    return " ".join([layer.folder.name, *sorted(layer.variables)])


def _signature(reply: dict[str, Any], layer: str) -> Signature:
    if "failure" in reply:
        return Signature(failure=reply["failure"], read=frozenset(reply.get("read", ())))
    if "skip" in reply:
        skip = {"runtime": {SKIP: reply["skip"]}}
        return Signature(skip, cache.digest(reply["skip"]), read=frozenset(reply["read"]))
    parts = reply["parts"] | ({"dependencies": {"the layer's build": layer}} if layer else {})
    digest = cache.digest(json.dumps(parts, sort_keys=True))
    return Signature(parts, digest, read=frozenset(reply["read"]))


def setting_of(target: Target) -> str:
    """A digest of all but PyTensor's source: the packages, the machine and the suite."""
    stack = target.install.stack
    machine = compiler.identity(), _interpreter(stack.python), _variables()
    files = (x for path in target.sources.workload_files for x in (str(path), path.read_bytes()))
    return cache.digest(
        stack.folder.name, *stack.layer_requirements, *machine, _digest_of_suite(target), *files
    )


def _variables() -> str:
    given = isolation.inherited().items()
    numerical = {n: v for n, v in given if n.startswith(("OPENBLAS_", "LD_", "CUDA_"))}
    return str(isolation.FIXED | numerical)


@functools.cache
def _interpreter(python: Path) -> str:
    program = python.resolve()
    return f"{program.name} of {program.stat().st_size} bytes"


def _digest_of_suite(target: Target, pattern: str = "*") -> str:
    folder = target.sources.benchmarks
    files = sorted(p for p in folder.rglob(pattern) if p.is_file() and "__pycache__" not in p.parts)
    return cache.digest(*(x for p in files for x in (str(p.relative_to(folder)), p.read_bytes())))


def _outlines(target: Target) -> Path:
    key = f"{target.era.python}-{_digest_of_suite(target, 'outline.py')}"
    return cache.root() / "signatures" / f"outlines-{key}"
