"""What the configs name. asv imports this, and then runs the user's command."""

import contextlib
import functools
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TextIO

from asv import util
from asv.commands import Command
from asv.commands import run as asv_run
from asv.commands.continuous import Continuous
from asv.commands.find import Find
from asv.commands.publish import Publish
from asv.console import log
from asv.machine import Machine
from asv.repo import get_repo
from asv.results import Results

from pytensor_bench.asv_bridge import (
    configs,
    continuous,
    environment,
    find,
    machine,
    publishing,
    repos,
    runner,
    saving,
)
from pytensor_bench.store.workspace import COMMITS_CONFIG, Workspace
from pytensor_bench.system import console, failures, housekeeping, storage

# asv finds these among the subclasses of its own classes.
__all__ = ["environment", "repos"]


@functools.cache
def setup() -> None:
    Results.save, Results.load_data = saving.save, saving.load_and_keep_saving
    saving.make_lists_atomic()
    Publish.run = staticmethod(publishing.publish)
    Find.run_from_conf_args, Continuous.run_from_conf_args = find.run, continuous.run
    asv_run.run_benchmarks = runner.sign_and_run
    # Its worker processes would install commits into copies of the environment.
    util.get_multiprocessing = lambda parallel: (1, None)
    for command in util.iter_subclasses(Command):
        if command.__name__ not in ("Machine", "Quickstart"):
            writes = command.__name__ not in ("Preview", "Show", "Compare")
            run = command.run_from_conf_args
            run = _labelled_raw(run) if command.__name__ in ("Show", "Compare") else run
            command.run_from_conf_args = staticmethod(_prepared(run, writes))


def _labelled_raw(run: Callable[..., Any]) -> Callable[..., Any]:
    def run_command(conf: Any, args: Any) -> Any:
        console.note(continuous.RAW)
        return run(conf, args)

    return run_command


def _prepared(run: Callable[..., Any], writes: bool) -> Callable[..., Any]:
    def load_machine(conf: Any, machine_name: str | None = None, **_: Any) -> Any:
        return machine.describe(Path(conf.results_dir), machine_name)

    def run_command(conf: Any, args: Any) -> Any:
        try:
            # asv has moved to the config's folder.
            configs.complete(conf, Workspace(Path.cwd()), (), Path(args.config or COMMITS_CONFIG))
            Machine.load = staticmethod(functools.partial(load_machine, conf))
            if str(conf.dvcs).endswith("-releases"):
                repos.adopt_stored(conf, get_repo(conf).history)
            if getattr(args, "range", None) == "TAGS":
                # asv would store the results under the first eight letters of each tag.
                args.range = _tagged_commits(conf)
            if not writes:
                return run(conf, args)
            housekeeping.begin()
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            stderr: Any = _AfterLog(sys.stderr)
            with storage.sole_writer(Path(conf.results_dir)), contextlib.redirect_stderr(stderr):
                return run(conf, args)
        except KeyboardInterrupt:
            message = "Interrupted. What was stored is kept."
        except Exception as error:
            message = str(error) if isinstance(error, util.UserError) else failures.explain(error)
        log.error(console.printable(message))
        # asv would exit 1, which from `asv continuous` means that a commit is slower.
        return 2

    return run_command


class _AfterLog:
    """A stream that first ends the line which asv's log leaves open."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        log.flush()
        return getattr(self._stream, name)


def _tagged_commits(conf: Any) -> list[str]:
    repo = get_repo(conf)
    repo.pull()
    return repo.history.in_order(set(repo.get_tags().values()))[::-1]
