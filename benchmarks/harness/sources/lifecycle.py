"""Base classes for quantities that need a process of their own, and caches in a known state."""

import contextlib
import functools
import importlib
import json
import os
import shlex
import shutil
import sys
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..api import errors
from ..api.libraries import imported_versions, note_versions
from ..backends.backend import BACKENDS
from ..backends.implementations import Compiled
from ..backends.table import ENTRIES
from ..reading.outline import digest
from ..sharing import compilers
from ..signature import phases, profiling
from ..timing import clock, cold, guards, launch, platforms, settings
from . import series, stages
from .series import Params
from .workload import Workload, case_of

_TIMED_IMPORT = f"""
import os, sys
clock = {{}}
with open({clock.__file__!r}) as source:
    exec(source.read(), clock)
profiler = os.environ.get("PYTENSOR_BENCH_PROFILE") == "1" and __import__("cProfile").Profile()
if profiler:
    profiler.enable()
started = clock["now"]()
# A user's file may have to set flags before the import.
if not os.environ["PYTENSOR_BENCH_FILE"]:
    import pytensor.tensor
import_seconds = clock["now"]() - started
if profiler:
    profiler.disable()
"""


class Stage(ABC):
    """One step of the life cycle, on each of the `subjects`."""

    # Each subject's workload, and the parameters for it.
    subjects: Mapping[str, tuple[type[Workload], Params]] = {}
    # Or "cold" or "warm". The usual ones are the revision's own, as a first process leaves them.
    caches = "usual"
    # Whether a process must run first, for the sake of the caches and the bytecode.
    needs_first_run = True
    samples = 3
    revision = 1
    unit = "seconds"
    timeout = 900.0
    params: Sequence[str] = []
    param_names: Sequence[str] = []
    # In place of several subjects: the one workload that it belongs to, and as which metric.
    _subject: type[Workload] | None = None
    _metric = "time"

    @staticmethod
    @abstractmethod
    def probe(case: Any, backend: Any) -> float:
        """A function from `stages`. It runs in the new process."""

    def measure(self, backend: str | None, params: Params) -> dict[str, Any]:
        runs = runs_of(type(self), backend, params)
        return {"samples": [runs.sample() for _ in range(self.samples)], "number": 1}

    @classmethod
    def _subject_of(cls, params: Params) -> tuple[type[Workload], Params] | None:
        return (cls._subject, ()) if cls._subject else cls.subjects[params[0]] if params else None

    @classmethod
    def _case(cls, params: Params) -> Any:
        return case_of(*subject) if (subject := cls._subject_of(params)) else None

    @classmethod
    def _version(cls) -> str:
        """A change in a subject is a change in the work."""
        kinds = [cls._subject] if cls._subject else [kind for kind, _ in cls.subjects.values()]
        return ".".join(map(str, [cls.revision, *(kind.revision for kind in kinds)]))

    @classmethod
    def _traits(cls) -> dict[str, Any]:
        # A compiler is another process, whose waiting for the core the clock would not leave out.
        can_overlap = cls.unit == "bytes" or (clock.IGNORES_LOAD and cls.caches == "usual")
        return {"can_overlap": can_overlap, "caches": cls.caches, "metric": cls._metric}

    def __init_subclass__(cls) -> None:
        if cls.__module__ == __name__:
            return
        if cls.subjects:
            cls.params, cls.param_names = list(cls.subjects), ["subject"]
        for name in dir(cls):
            if name.startswith("track_"):
                _offer(cls, name)


class OnBackends(Stage):
    """It has a `track_*()` method for each of these, such as `track_c`."""

    backends: Sequence[str] = list(BACKENDS)


def _tracking(backend: str) -> Callable[..., object]:
    def track(self: Stage, subject: str | None = None) -> object:
        return self.measure(backend, (subject,) if subject else ())

    return track


for _name in BACKENDS:
    setattr(OnBackends, f"track_{_name}", _tracking(_name))


class Runs:
    """The processes of one series."""

    # Of samples, each time that it is paired.
    turns = 1

    def __init__(self, stage: type[Stage], backend: str | None, params: Params) -> None:
        settings.require_variables()
        self._stage = stage
        self._request = [stage.__module__, stage.__name__, backend or "", *params]
        self._scratch = tempfile.TemporaryDirectory()
        name = digest(str([*self._request, stage._version()]))
        # For its warm caches. A user's file may do other work next time under the same version.
        is_own = stage._subject and stage.caches == "warm"
        parent = self._scratch.name if is_own else Path(os.environ["PYTENSORRC"]).parent
        self._home = Path(parent, f"stage-{name}")

    def prime(self) -> None:
        """The revision's caches outlive this process, so they are filled only once."""
        mark = self._home.with_suffix(".primed")
        if self._stage.needs_first_run and not mark.exists():
            self._run(self._stage.caches)
            mark.touch()

    def sample(self) -> float:
        self.prime()
        return self._run(self._stage.caches)

    def verify(self) -> None:
        """Each process has verified its own function."""

    def check(self) -> None:
        """Nothing is timed, so the state of the caches does not matter."""
        self._run("usual")

    def profile(self) -> Any:
        return self._run(self._stage.caches, PYTENSOR_BENCH_PROFILE="1")

    def _phases(self) -> Any:
        return self._run(self._stage.caches, PYTENSOR_BENCH_PROFILE="phases")

    def _run(self, caches: str, **extra: str) -> Any:
        folder = Path(self._scratch.name)
        if caches == "cold":
            shutil.rmtree(folder)
            folder.mkdir()
        answer_file = folder / "answer.json"
        answer_file.unlink(missing_ok=True)
        file = (self._stage._subject or Workload)._process or ""
        # It compiles what a user's process would, whatever other revisions have compiled.
        variables = os.environ | extra | {"PYTENSOR_BENCH_FILE": file, compilers.FOLDER: ""}
        if caches != "usual":
            variables |= private_caches(
                self._home if caches == "warm" else folder, caches == "warm"
            )
        request = str(answer_file), *self._request
        done = launch.call(__name__, "answer", *request, variables=variables, first=_TIMED_IMPORT)
        if not answer_file.exists():
            raise errors.crash(done.returncode)
        reply = json.loads(answer_file.read_bytes())
        note_versions(reply["versions"])
        if "reason" in reply:
            raise errors.from_reply(reply)
        return reply["value"]


def private_caches(folder: Path, share_objects: bool) -> dict[str, str]:
    """Settings that put every compiler's cache in the folder."""
    (folder / "pytensor").mkdir(parents=True, exist_ok=True)
    (folder / "tmp").mkdir(exist_ok=True)
    return {
        "PYTENSOR_FLAGS": f"base_compiledir={shlex.quote(str(folder / 'pytensor'))}",
        # The compiler is a stand-in that otherwise reuses what other revisions have compiled.
        "PYTENSOR_BENCH_COLD": "" if share_objects else "yes",
        "NUMBA_CACHE_DIR": str(folder / "numba"),
        "JAX_COMPILATION_CACHE_DIR": str(folder / "jax"),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
        "TORCHINDUCTOR_CACHE_DIR": str(folder / "torch"),
        # As for a user, torch tries out the processor's instructions.
        "TORCHINDUCTOR_VEC_ISA_OK": "",
        # torch keeps its precompiled headers under this one.
        "TMPDIR": str(folder / "tmp"),
    }


def answer(file: str, module: str, name: str, backend: str, *params: str) -> None:
    """The child's side of `Runs`."""
    stage = getattr(importlib.import_module(module), name)
    reply: dict[str, Any] = {}
    try:
        is_cold = os.environ.get("PYTENSOR_BENCH_COLD")
        with cold.without_compilers() if is_cold else contextlib.nullcontext():
            case = stage._case(params)
        guards.revision_is_the_labelled_one()
        is_file = os.environ["PYTENSOR_BENCH_FILE"]
        if is_cold and is_file and (library := ENTRIES[backend].get("library")):
            # Whether the file happens to import it must not decide the reading.
            importlib.import_module(library)
        probe = functools.partial(stage.probe, case, BACKENDS.get(backend))
        if profiler := sys.modules["__main__"].profiler:
            # Without a subject, the stage is the import, which is in the profile already.
            imported = profiling.functions_in(profiler, 1)
            reply["value"] = profiling.by_function(probe, 1) if case else imported
        elif stages._is_being_explained():
            reply["value"] = _by_phase(probe, stage.unit)
        else:
            reply["value"] = probe()
        settings.verify()
    except Exception as error:
        reply |= errors.reply(error)
        raise
    finally:
        reply["versions"] = imported_versions()
        Path(file).write_text(json.dumps(reply), encoding="utf-8")


def _by_phase(probe: Callable[[], float], unit: str) -> dict[str, Any]:
    read = platforms.peak_bytes if unit == "bytes" else clock.now
    before = {"importing and building": read()} if unit == "bytes" else {}
    seen = phases.Phases(read)
    seen.watch_rewrites()
    probe()
    return {"phases": before | seen.costs, "rewrite_costs": seen.rewrites}


@functools.cache
def runs_of(stage: type[Stage], backend: str | None, params: Params) -> Runs:
    return Runs(stage, backend, params)


def _offer(stage: type[Stage], method_name: str) -> None:
    backend = BACKENDS.get(method_name.removeprefix("track_"))
    name = backend.name if backend else None
    if backend and name not in getattr(stage, "backends", ()):
        setattr(stage, method_name, None)
        return

    def skip_reason(params: Params) -> str | None:
        subject = stage._subject_of(params)
        return Compiled(backend).skip_reason(*subject) if backend and subject else None

    kind = stage._subject or Workload
    layer = series.layers(backend.layer if backend else None, *kind._packages)
    prepare = functools.partial(runs_of, stage, name)
    traits: dict[str, Any] = stage._traits() | {"process": kind._process}
    method = series.Method("lifecycle", name, layer, skip_reason, prepare, **traits)
    series.publish(stage, method_name, method, stage._version())
