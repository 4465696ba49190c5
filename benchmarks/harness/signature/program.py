"""The signature of a call in code that is not ours, which may compile and call whatever it likes.

If the call only runs compiled functions, it is described as a workload's is. If it runs more of
PyTensor, such as a rewrite, it rests on all of PyTensor that its process has run.
"""

import importlib
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

import numpy as np

from ..backends.backend import BACKENDS
from ..reading.values import Describer
from . import graph, recorders
from .probe import Found, Probe
from .recorders import Recorder
from .trace import FIRST_CALL, LATER_CALL, PRODUCE, TIMED

_STARTS_A_PROCESS = ("os.exec", "os.fork", "os.posix_spawn", "os.system", "subprocess.Popen")
_LARGEST_DIGESTED_BYTES = 1 << 20


class OutOfSight(BaseException):
    """Not an Exception, so that the program can't catch it."""


class Program:
    def __init__(self, probe: Probe, has_stand_ins: bool) -> None:
        self._probe, self._trace, self._has_stand_ins = probe, probe.trace, has_stand_ins
        self._used: dict[str, Recorder] = {}
        self._called: set[int] = set()
        self._inputs: list[str] = []

    def signature(self, start: Callable[[], Callable[[], object]], is_compile: bool) -> Found:
        """`start` runs the program up to the timed call, and returns that."""
        probe = self._probe
        self._watch_functions()
        _fix_the_order_in_eval()
        call = start()
        sys.addaudithook(self._refuse_processes)
        for _ in range(2):
            if not self._runs_more():
                with self._trace.phase(TIMED):
                    call()
        self._trace.stop()
        recorder = _Several(probe.outline, self._trace, probe.generated, probe.modules)
        recorder.parts = list(self._used.values())
        parts, read = probe.parts_of(recorder, graph.items_of(probe.functions))
        parts["workload"] = {"inputs": "\n".join(self._inputs)}
        has_code = self._used and all(each.has_code for each in recorder.parts)
        if is_compile or self._runs_more() or not has_code:
            return probe.with_compiler(recorder, parts, read)
        return parts, read

    def _runs_more(self) -> bool:
        is_ours = self._probe.outline.file_of
        return TIMED in self._trace.left_for_wrapped or any(map(is_ours, self._trace.codes(TIMED)))

    def _watch_functions(self) -> None:
        maker, function_class = self._probe.maker, self._probe.function_class
        create, call = maker.create, function_class.__call__

        def linked(own: Any, *arguments: Any, **options: Any) -> Any:
            # What PyTensor compiles for its own use needs true results.
            is_the_programs = _entry_point() == "function"
            with self._trace.phase(PRODUCE):
                recorder = self._recorder_for(type(own.linker).__name__)
            function = create(own, *arguments, **options)
            if is_the_programs and self._has_stand_ins:
                with self._trace.phase(PRODUCE):
                    recorder.before_calls(function)
            return function

        def called(own: Any, *arguments: Any, **options: Any) -> Any:
            if self._trace.current != TIMED:
                return call(own, *arguments, **options)
            is_first = id(own) not in self._called
            self._called.add(id(own))
            if is_first:
                with self._trace.phase(PRODUCE):
                    held = [each.storage[0] for each in own.input_storage if each.implicit]
                    self._inputs.append(_Inputs()([arguments, options, held]))
            with self._trace.phase(FIRST_CALL if is_first else LATER_CALL):
                return call(own, *arguments, **options)

        maker.create, function_class.__call__ = linked, called

    def _recorder_for(self, linker: str) -> Recorder:
        kind = next((b.recorder for b in BACKENDS.values() if b.linker == linker), "Recorder")
        if kind not in self._used:
            is_loaded = type(self._probe.recorder) is getattr(recorders, kind)
            self._used[kind] = self._probe.recorder if is_loaded else self._probe.installed(kind)
            self._used[kind].results_are_used = True
            self._used[kind].needs_true_results = not self._has_stand_ins
        return self._used[kind]

    def _refuse_processes(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _STARTS_A_PROCESS and self._trace.current == TIMED:
            raise OutOfSight("it starts a process, whose code can't be followed")


@dataclass
class _Several(Recorder):
    parts: list[Recorder] = field(default_factory=list)

    @property
    def follows_numba(self) -> bool:
        return any(each.follows_numba for each in self.parts)

    def code(self) -> dict[str, str]:
        return super().code() | {n: text for each in self.parts for n, text in each.code().items()}

    def definitions(self) -> set[str]:
        return {name for each in self.parts for name in each.definitions()}

    def settings(self) -> dict[str, Any]:
        return {name: value for each in self.parts for name, value in each.settings().items()}


class _Inputs(Describer):
    def _array(self, array: np.ndarray) -> str:
        """The program's own source decides what a large one holds, and a digest takes long."""
        if array.nbytes <= _LARGEST_DIGESTED_BYTES:
            return super()._array(array)
        return f"{array.dtype}{array.shape} strides {array.strides}"


def _fix_the_order_in_eval() -> None:
    """`Variable.eval` sorts its inputs by address, which would give each process another graph."""

    def in_order(items: Iterable[Any], key: Any = None, reverse: bool = False) -> list[Any]:
        return list(items) if key is id else sorted(items, key=key, reverse=reverse)

    vars(importlib.import_module("pytensor.graph.basic"))["sorted"] = in_order


def _entry_point() -> str:
    """The outermost of PyTensor's functions in this run of its frames."""
    frame: FrameType | None = sys._getframe(2)
    name = ""
    while frame and frame.f_globals.get("__name__", "").startswith("pytensor."):
        name, frame = frame.f_code.co_name, frame.f_back
    return name
