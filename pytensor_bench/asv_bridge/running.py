"""asv's runner, driven by our commands: quiet, and saving after every benchmark."""

import math
import re
import time
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from asv import util
from asv.benchmarks import Benchmarks
from asv.results import Results

from pytensor_bench._measure.target import Target
from pytensor_bench._model.series import Outcome, Series
from pytensor_bench._system.errors import BenchError
from pytensor_bench.asv_bridge import machine, saving
from pytensor_bench.asv_bridge._runner import run_benchmarks
from pytensor_bench.asv_bridge.environment import ErasEnvironment


class Run:
    def __init__(
        self, conf: Any, repo: Any, commits: Sequence[str], machine_name: str | None = None
    ) -> None:
        self._conf, self._repo = conf, repo
        self._machine = machine.describe(Path(conf.results_dir), machine_name)
        self.machine: str = self._machine.machine
        self.machine_facts: dict[str, str] = vars(self._machine)
        self._environment = ErasEnvironment(conf, "auto", {}, {})
        self._discovery_commit, self.newest = self._newest_that_installs(commits)
        self._benchmarks: Any = None

    def measure(
        self,
        commit: str,
        chosen: Sequence[Series],
        on_outcome: Callable[[Series, Outcome], None],
        deadline: float = math.inf,
    ) -> None:
        """The first benchmark is measured whatever the deadline, so that every run gets on."""
        environment, everything = self._environment, self.list_benchmarks()
        environment.on_outcome = on_outcome
        environment.install_project(self._conf, self._repo, commit)
        params = vars(self._machine) | {"python": environment.python}
        date = self._repo.get_date(commit)
        results = Results(params, {}, commit, date, environment.python, environment.name, {})
        try:
            saving.load(results, self._conf.results_dir)
            for _, members in groupby(chosen, lambda series: series.benchmark):
                exact = [f"^{re.escape(series.name)}$" for series in members]
                run_benchmarks(Benchmarks(self._conf, everything, exact), environment, results)
                saving.save(results, self._conf.results_dir)
                if time.monotonic() > deadline:
                    return
        except util.UserError as error:
            if isinstance(error.__context__, KeyboardInterrupt):
                raise KeyboardInterrupt from None
            raise BenchError(f"{error} Restore or delete that file.") from None

    def _newest_that_installs(self, commits: Sequence[str]) -> tuple[str, Target]:
        for commit in reversed(commits):
            self._environment.install_project(self._conf, self._repo, commit)
            placement = self._environment.placement
            if isinstance(placement, Target):
                return commit, placement
            reason = placement.reason
        raise BenchError(f"No revision that was asked for can be measured: {reason}")

    def list_benchmarks(self) -> list[dict[str, Any]]:
        """Have asv find them and store its list. Nothing is written to the results before this."""
        if self._benchmarks is None:
            self._benchmarks = Benchmarks.discover(
                self._conf, self._repo, [self._environment], [self._discovery_commit]
            )
            self._machine.save(self._conf.results_dir)
            self._benchmarks.save()
        return list(self._benchmarks.values())
