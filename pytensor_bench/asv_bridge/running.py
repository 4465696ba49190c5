"""asv's runner, driven by our commands: quiet, and saving after every benchmark."""

import contextlib
import math
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from asv import util
from asv.benchmarks import Benchmarks
from asv.results import Results
from asv.runner import BenchmarkResult

from pytensor_bench.asv_bridge import machine, saving
from pytensor_bench.asv_bridge.environment import ErasEnvironment
from pytensor_bench.asv_bridge.runner import run_benchmarks
from pytensor_bench.measure.target import Target
from pytensor_bench.model.series import Outcome, Series
from pytensor_bench.plans.first_pairs import Sampled
from pytensor_bench.store.records import Notes
from pytensor_bench.system.errors import BenchError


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
        with self._results_of(commit) as results:
            for _, members in groupby(chosen, lambda series: series.benchmark):
                exact = [f"^{re.escape(series.name)}$" for series in members]
                run_benchmarks(Benchmarks(self._conf, everything, exact), environment, results)
                saving.save(results, self._conf.results_dir)
                if time.monotonic() > deadline:
                    return

    def keep(
        self, commit: str, sampled: Mapping[Series, Sampled], versions: Mapping[str, str]
    ) -> None:
        """Store samples that workers have taken, as if asv's runner had."""
        listed = {each["name"]: each for each in self.list_benchmarks()}
        with self._results_of(commit) as results:
            for series, taken in sampled.items():
                benchmark, place = listed[series.benchmark], series.index or 0
                size = math.prod(map(len, benchmark["params"]))
                values = [math.nan] * size
                samples: list[Any] = [None] * size
                numbers = list(samples)
                # asv works out the result from the samples, if it is given any number.
                values[place], samples[place], numbers[place] = 0.0, list(taken.samples), 1
                result = BenchmarkResult(values, samples, numbers, 0, "", None)
                results.add_result(benchmark, result, selected_idx={place})
            notes = Notes(self._environment.target.era.name, dict(versions))
            notes.outcomes = {series.name: Outcome("ok") for series in sampled}
            notes.costs = {series.name: round(each.seconds, 1) for series, each in sampled.items()}
            results.unsaved = {commit: notes}
            saving.save(results, self._conf.results_dir)

    @contextlib.contextmanager
    def _results_of(self, commit: str) -> Iterator[Any]:
        environment = self._environment
        environment.install_project(self._conf, self._repo, commit)
        params = vars(self._machine) | {"python": environment.python}
        date = self._repo.get_date(commit)
        results = Results(params, {}, commit, date, environment.python, environment.name, {})
        try:
            saving.load(results, self._conf.results_dir)
            yield results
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
