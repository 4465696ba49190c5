"""One run of pytest in this process, and what went wrong in it."""

import importlib
import traceback
from collections.abc import Callable, Generator, Sequence
from pathlib import Path
from typing import Any

from ...api.errors import Rejected, Skipped, describe
from ...api.libraries import pytest
from ...timing import guards
from ...timing.seeding import seeded
from ...timing.settings import require_variables
from . import settings
from .files import OwnFiles

# These write beside the tests, take over signals, or collect all garbage several times at the end.
_LEFT_OUT = ("cacheprovider", "faulthandler", "threadexception", "unraisableexception")
_OPTIONS = (
    # A project's own options are for its plugins, which are not installed here.
    *("--override-ini=addopts=", "--disable-plugin-autoload"),
    *(f"-pno:{name}" for name in _LEFT_OUT),
    *("--capture=no", "--tb=short", "-qq", "--disable-warnings"),
)


class Session:
    """A plugin of pytest's, and the way to run pytest with it."""

    def __init__(self, root: Path, path: Path, test: str = "") -> None:
        self._root, self._argument = root, f"{path}::{test}" if test else str(path)
        self.files = OwnFiles(root, path if path.is_file() else path / "test.py")
        self.items: list[Any] = []
        # The first skip or failure.
        self.trouble: Rejected | Skipped | None = None
        self.is_found = True

    def run(
        self,
        is_wanted: Callable[[Any], bool],
        fixture: Callable[[Any], Any] | None = None,
        options: Sequence[str] = (),
    ) -> None:
        """Without a function that makes the `benchmark` fixture, the tests are only collected."""
        # First, so that nothing beside the tests can take its place.
        importlib.import_module("pytensor")
        guards.revision_is_the_labelled_one()
        require_variables()
        arguments = [self._argument, f"--rootdir={self._root}", *_OPTIONS, *options]
        arguments += [] if fixture else ["--collect-only", "--no-summary"]
        with settings.Variables() as variables, seeded(), self.files.imported_anew():
            code = pytest.main(arguments, [_plugin(self, variables, is_wanted, fixture)])
        if code not in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
            self.trouble = self.trouble or Rejected(f"pytest ended with exit code {int(code)}")

    def fail(self, error: BaseException) -> None:
        # pytest wraps what an import raises in an error of its own.
        while type(error).__module__.startswith(("_pytest", "pytest")) and error.__cause__:
            error = error.__cause__
        frames = traceback.extract_tb(error.__traceback__)
        places = [(each.filename, each.lineno) for each in frames if each.filename in self.files]
        if isinstance(error, SyntaxError) and error.filename:
            places.append((error.filename, error.lineno))
        where = "".join(f"{Path(file).name}, line {line}: " for file, line in places[-1:])
        if not isinstance(self.trouble, Rejected):
            self.trouble = Rejected(where + describe(error))

    def skip(self, report: Any) -> None:
        if hasattr(report, "wasxfail"):
            reason = f"it is expected to fail: {report.wasxfail}".removesuffix(": ")
        else:
            reason = report.longrepr[2].removeprefix("Skipped: ")
        self.trouble = self.trouble or Skipped(reason or "it skips itself")


def _plugin(
    session: Session,
    variables: settings.Variables,
    is_wanted: Callable[[Any], bool],
    fixture: Callable[[Any], Any] | None,
) -> object:
    around = pytest.hookimpl(wrapper=True)

    class Plugin:
        @pytest.fixture
        def benchmark(self, request: Any) -> Any:
            assert fixture
            return fixture(request.node)

        def pytest_configure(self, config: Any) -> None:
            config.addinivalue_line("markers", "benchmark: pytest-benchmark's options, not read")

        @around
        def pytest_load_initial_conftests(self) -> Generator[None, Any, Any]:
            try:
                return (yield)
            except Exception as error:
                session.fail(error)
                raise

        @around
        def pytest_collection(self) -> Generator[None, Any, Any]:
            try:
                variables.drop_debugging()
                collected = yield
                variables.drop_debugging()
            except pytest.UsageError:
                session.is_found = session.trouble is not None
                raise
            except Exception as error:
                session.fail(error)
                raise
            return collected

        @pytest.hookimpl(trylast=True)
        def pytest_collection_modifyitems(self, items: list[Any]) -> None:
            timed = (each for each in items if "benchmark" in getattr(each, "fixturenames", ()))
            session.items = items[:] = list(filter(is_wanted, timed))

        def pytest_collectreport(self, report: Any) -> None:
            if report.skipped:
                session.skip(report)

        def pytest_exception_interact(self, call: Any) -> None:
            session.fail(call.excinfo.value)

        def pytest_runtest_logreport(self, report: Any) -> None:
            if report.skipped:
                session.skip(report)
            elif report.failed and isinstance(report.longrepr, str):
                # A strict xfail that has passed raises nothing.
                session.trouble = Rejected(report.longrepr)

    return Plugin()
