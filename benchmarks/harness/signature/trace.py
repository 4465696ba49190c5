"""Which Python functions run, and in which phase of making and calling a function."""

import contextlib
import functools
import importlib.machinery
import sys
from collections import defaultdict
from collections.abc import Iterator
from types import CodeType, FrameType
from typing import Any

# The work of a phase that is left out here is judged by its product, such as the final graph.
LINK, FIRST_CALL, LATER_CALL = RUNTIME = ("link", "first call", "later call")
IMPORT, PRODUCE = "import", "produce"
# A timed call in someone else's program, outside the compiled functions that it calls.
TIMED = "timed"
_TOOL = 4


class Trace:
    def __init__(self, site: str) -> None:
        self._site = site
        self._phases = [PRODUCE]
        self._is_exact = False
        # By identity, since equal code objects can come from different files.
        self._codes: dict[str, dict[int, CodeType]] = defaultdict(dict)
        self._new: list[CodeType] = []
        # What the functions that ran in a call had in their closures.
        self.closures: list[tuple[CodeType, dict[str, Any]]] = []
        # The phases from which a wrapped method has been called.
        self.left_for_wrapped: set[str] = set()

    def start(self) -> None:
        self.wrap(importlib.machinery.SourceFileLoader, "exec_module", IMPORT)
        if sys.version_info >= (3, 12):
            sys.monitoring.use_tool_id(_TOOL, "pytensor-bench")
            event = sys.monitoring.events.PY_START
            sys.monitoring.register_callback(_TOOL, event, self._on_start)
            sys.monitoring.set_events(_TOOL, event)
        else:
            sys.setprofile(self._on_event)

    def stop(self) -> None:
        if sys.version_info >= (3, 12):
            sys.monitoring.set_events(_TOOL, 0)
        else:
            sys.setprofile(None)

    def codes(self, *phases: str) -> list[CodeType]:
        return [code for phase in phases for code in list(self._codes[phase].values())]

    def new_codes(self) -> list[CodeType]:
        """Of any phase, since this was last asked."""
        new, self._new = self._new, []
        return new

    @property
    def is_runtime(self) -> bool:
        return self._phases[-1] in RUNTIME

    @property
    def current(self) -> str:
        return self._phases[-1]

    def is_within(self, phase: str) -> bool:
        return phase in self._phases

    @contextlib.contextmanager
    def phase(self, name: str) -> Iterator[None]:
        was_exact = self._is_exact
        self._phases.append(name)
        if name == TIMED or (name in RUNTIME and (name == LATER_CALL or not was_exact)):
            self._is_exact = name != TIMED
            if sys.version_info >= (3, 12):
                sys.monitoring.restart_events()
        try:
            yield
        finally:
            self._phases.pop()
            self._is_exact = was_exact

    def wrap(self, owner: Any, method: str, phase: str) -> None:
        """Count what the method runs as that phase."""
        plain = getattr(owner, method)

        @functools.wraps(plain)
        def in_phase(*arguments: Any, **options: Any) -> Any:
            self.left_for_wrapped.add(self.current)
            with self.phase(phase):
                return plain(*arguments, **options)

        setattr(owner, method, in_phase)

    def _on_start(self, code: CodeType, offset: int) -> Any:
        is_ours = code.co_filename.startswith((self._site, "<string>"))
        if id(code) not in self._codes[self._phases[-1]]:
            self._note(code, sys._getframe(1))
        # Outside the runtime's phases one sighting is enough, and the rest then cost nothing.
        return None if is_ours and self._is_exact else vars(sys)["monitoring"].DISABLE

    def _on_event(self, frame: FrameType, event: str, argument: object) -> None:
        if event == "call" and id(frame.f_code) not in self._codes[self._phases[-1]]:
            self._note(frame.f_code, frame)

    def _note(self, code: CodeType, frame: FrameType) -> None:
        self._codes[self._phases[-1]][id(code)] = code
        self._new.append(code)
        is_call = self._phases[-1] == FIRST_CALL
        if is_call and code.co_freevars and code.co_filename.startswith(self._site):
            held = frame.f_locals
            self.closures.append((code, {n: held[n] for n in code.co_freevars if n in held}))
