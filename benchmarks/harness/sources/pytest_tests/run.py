"""One case of a test, paused inside its `benchmark` call for as long as that is being timed.

So its fixtures and `with` blocks are in force, and its assertions see the timed call's result.
"""

import contextlib
import contextvars
import json
import os
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from ...api.errors import Rejected, Skipped
from ...api.libraries import greenlet, pytest
from ...reading.outline import digest
from ...sharing.compilers import sharing
from ...signature import profiling
from ...timing import launch, settings
from ...timing.batches import Batches
from .calls import Call, Fixture, Pedantic
from .collection import function_of, id_of
from .session import Session

# With fewer, the median would be of a round that has filled the compilers' caches.
_ROUNDS_THAT_HIDE_THE_FIRST = 3
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class TestCase:
    root: str
    file: str
    function: str
    version: str
    # Of its parameters, if it has any.
    id: str | None


class Run:
    """The test starts on first use, and again on the first use after it has ended."""

    def __init__(self, case: TestCase, options: Sequence[str] = ()) -> None:
        self._case, self._options = case, options
        self._variables = dict(os.environ)
        self._call: Call | None = None

    @property
    def call(self) -> Call:
        return self._call or self._start()

    @property
    def batches(self) -> Batches | None:
        return getattr(self.call, "batches", None)

    @property
    def turns(self) -> int | None:
        return self.call.turns

    def prime(self) -> None:
        call = self.call
        is_brief = isinstance(call, Pedantic) and (
            call.rounds < _ROUNDS_THAT_HIDE_THE_FIRST and not call.warmup_rounds
        )
        if is_brief:
            self._fill_caches()
        self._as_the_test(call.warm_up)

    def sample(self) -> float:
        return self._as_the_test(self.call.sample)

    def verify(self) -> None:
        result = self._as_the_test(self.call.result)
        settings.verify()
        self._call = None
        self._test.switch(result)
        if self._session.trouble:
            raise self._session.trouble

    def check(self) -> None:
        self.verify()

    def profile(self) -> Any:
        if isinstance(self.call, Pedantic):
            return profiling.by_function(self.call.once, 1)
        self.call.warm_up()
        return profiling.by_function(self.call.batches.run, self.call.batches.calls)

    def abandon(self) -> None:
        """Leave the test's `with` blocks, and tear its fixtures down."""
        if self._call:
            self._call = None
            self._test.throw(pytest.skip.Exception("it is not timed to its end"))

    def _start(self) -> Call:
        case = self._case
        self._session = Session(Path(case.root), Path(case.file), case.function)
        # A greenlet stays on the main thread, whose heap and signals are those of a usual call.
        self._test = greenlet.greenlet(self._session.run)
        # Settings such as np.errstate are in the context, which a greenlet would have to itself.
        contextvars.copy_context()
        self._test.gr_context = greenlet.getcurrent().gr_context
        # A pedantic call may time a compile, and count on its test to have warmed the compiler up.
        may_share = b"pedantic" not in Path(case.root, case.file).read_bytes()
        with sharing() if may_share else contextlib.nullcontext():
            self._call = self._test.switch(
                lambda item: (function_of(item), id_of(item)) == (case.function, case.id),
                lambda item: Fixture(item, self._test.parent.switch),
                self._options,
            )
        if not (self._call or self._session.items or self._session.trouble):
            raise Rejected("pytest collects no such case on this revision")
        return self._call or self._fail("the test never called `benchmark`")

    def _as_the_test(self, step: Callable[[], _Result]) -> _Result:
        """An error in the call is raised in the test, which may be expected to fail."""
        try:
            return step()
        except Skipped:
            raise
        except (Exception, pytest.skip.Exception, pytest.fail.Exception) as error:
            self._throw(error)

    def _throw(self, error: BaseException) -> NoReturn:
        self._call = None
        self._test.throw(type(error), error, error.__traceback__)
        self._fail("the call that is to be timed raises an error")

    def _fail(self, otherwise: str) -> NoReturn:
        raise self._session.trouble or Rejected(otherwise)

    def _fill_caches(self) -> None:
        """Once for each revision. In another process, since the first round here is timed."""
        case = self._case
        name = digest(str([case.function, case.id, case.version]))
        mark = Path(os.environ["PYTENSORRC"]).with_name(f"primed-{name}")
        if not mark.exists():
            launch.call(__name__, "check", json.dumps(astuple(case)), variables=self._variables)
            mark.touch()


def check(case: str) -> None:
    Run(TestCase(*json.loads(case))).check()
