"""One asv config, opened for our commands: its history, its results and its site."""

import contextlib
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from asv import util
from asv.console import log
from asv.repo import get_repo

from pytensor_bench.asv_bridge import publishing, repos, saving
from pytensor_bench.asv_bridge.ancestry import ancestry_of
from pytensor_bench.asv_bridge.running import Run
from pytensor_bench.model.ancestry import Ancestry
from pytensor_bench.revisions.history import History, is_url
from pytensor_bench.store.accepted import Accepted
from pytensor_bench.store.result_store import ResultStore
from pytensor_bench.system import storage
from pytensor_bench.system.errors import BenchError


class Project:
    def __init__(self, conf: Any, repo: str | None = None) -> None:
        # Whatever asv would say, we say in our own words.
        logging.getLogger().setLevel(logging.CRITICAL)
        log.dot = lambda: None
        saving.make_lists_atomic()
        if repo:
            conf.repo = repo if is_url(repo) else str(Path(repo).expanduser().resolve())
        self.conf, self._repo = conf, get_repo(conf)
        if not isinstance(self._repo, repos.CommitsRepo | repos.ReleasesRepo):
            raise BenchError('The config\'s "dvcs" must be pytensor-commits or pytensor-releases.')
        if repo:
            conf.branches = [self._repo.get_branch_name()]
        self.history: History = repos.history_of(conf, self._repo)
        self.results, self.site = Path(conf.results_dir), Path(conf.html_dir)
        self.store = ResultStore(self.results)
        self.branch: str = self._repo.get_branch_name(conf.branches[0])
        self.accepted = Accepted.read(conf.accepted_file)

    @contextlib.contextmanager
    def opened(self, names: Sequence[str] = ()) -> Iterator[None]:
        with storage.sole_writer(self.results):
            self.history.update_for(names)
            yield

    def ancestry(self, also: Sequence[str] = ()) -> Ancestry:
        return ancestry_of(self.conf, self._repo, also)

    def date_of(self, commit: str) -> int:
        return self._repo.get_date(commit)

    def publish(self) -> None:
        try:
            publishing.publish(self.conf, pull=False, repo=self._repo)
        except util.UserError as error:
            raise BenchError(f"asv could not publish: {error}") from None

    def start(self, commits: Sequence[str]) -> Run:
        return Run(self.conf, self._repo, commits)
