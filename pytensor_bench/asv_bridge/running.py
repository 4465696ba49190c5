"""asv's runner, driven by `pytensor-bench run`: quiet, and saving after every benchmark."""

import logging
import re
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from asv import util
from asv.benchmarks import Benchmarks
from asv.console import log
from asv.repo import get_repo
from asv.results import Results
from asv.runner import run_benchmarks

from pytensor_bench.asv_bridge import machine, publishing, repos, saving
from pytensor_bench.asv_bridge.environment import ErasEnvironment
from pytensor_bench.errors import BenchError
from pytensor_bench.histories import git
from pytensor_bench.histories.history import History, is_url
from pytensor_bench.measuring.series import Outcome, Series
from pytensor_bench.measuring.target import Target


class Ledger:
    """One history, with its results and its site."""

    def __init__(self, conf: Any, repo: str | None = None) -> None:
        # Whatever asv would say, we say in our own words.
        logging.getLogger().setLevel(logging.CRITICAL)
        log.dot = lambda: None
        if repo:
            conf.repo = repo if is_url(repo) else str(Path(repo).expanduser().resolve())
        self._conf, self._repo = conf, get_repo(conf)
        if not isinstance(self._repo, repos.CommitsRepo | repos.ReleasesRepo):
            raise BenchError('The config\'s "dvcs" must be pytensor-commits or pytensor-releases.')
        if repo:
            conf.branches = [self._repo.get_branch_name()]
        self.history: History = self._repo.history
        self.results, self.site = Path(conf.results_dir), Path(conf.html_dir)

    def is_on_the_graphs(self, commits: Sequence[str]) -> list[bool]:
        """asv draws the first-parent lines of the config's branches, and the tags."""
        drawn = {c for branch in self._conf.branches for c in self._repo.get_branch_commits(branch)}
        drawn.update(git.lines(self.history.repo, "rev-list", "--no-walk", "--tags"))
        return [commit in drawn for commit in commits]

    def publish(self) -> None:
        try:
            publishing.publish(self._conf, pull=False)
        except util.UserError as error:
            raise BenchError(f"asv could not publish: {error}") from None

    def start(self, commits: Sequence[str]) -> "Run":
        return Run(self._conf, self._repo, commits)


class Run:
    def __init__(self, conf: Any, repo: Any, commits: Sequence[str]) -> None:
        self._conf, self._repo = conf, repo
        self._machine = machine.describe(Path(conf.results_dir))
        self.machine: str = self._machine.machine
        self._environment = ErasEnvironment(conf, "auto", {}, {})
        self._discovery_commit, self.newest = self._newest_that_installs(commits)
        self._benchmarks: Any = None

    def measure(
        self, commit: str, chosen: Sequence[Series], on_outcome: Callable[[Series, Outcome], None]
    ) -> None:
        environment, everything = self._environment, self._discovered()
        environment.on_outcome = on_outcome
        environment.install_project(self._conf, self._repo, commit)
        params = vars(self._machine) | {"python": environment.python}
        date = self._repo.get_date(commit)
        results = Results(params, {}, commit, date, environment.python, environment.name, {})
        try:
            results.load_data(self._conf.results_dir)
            for _, members in groupby(chosen, lambda series: series.benchmark):
                exact = [f"^{re.escape(series.name)}$" for series in members]
                run_benchmarks(Benchmarks(self._conf, everything, exact), environment, results)
                saving.save(results, self._conf.results_dir)
        except util.UserError as error:
            if isinstance(error.__context__, KeyboardInterrupt):
                raise KeyboardInterrupt from None
            raise BenchError(f"{error} Restore or delete that file.") from None

    def _newest_that_installs(self, commits: Sequence[str]) -> tuple[str, Target]:
        for commit in reversed(commits):
            self._environment.install_project(self._conf, self._repo, commit)
            if isinstance(self._environment.placement, Target):
                return commit, self._environment.placement
        raise BenchError("None of these revisions can be measured. Mend the cause above.")

    def _discovered(self) -> list[dict[str, Any]]:
        """Nothing is written to the results folder before this."""
        if self._benchmarks is None:
            self._benchmarks = Benchmarks.discover(
                self._conf, self._repo, [self._environment], [self._discovery_commit]
            )
            self._machine.save(self._conf.results_dir)
            self._benchmarks.save()
        return list(self._benchmarks.values())
