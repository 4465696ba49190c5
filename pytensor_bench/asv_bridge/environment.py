"""One asv environment for the whole history. Behind it, each commit runs on its own era."""

import json
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from asv import util
from asv.environment import Environment

from pytensor_bench.asv_bridge import workload_versions
from pytensor_bench.asv_bridge.tracked_tests import sources_of
from pytensor_bench.environments import compiler
from pytensor_bench.environments.installs import ensure_install
from pytensor_bench.measure import catalogue
from pytensor_bench.measure.target import Target
from pytensor_bench.measure.worker import HungError, crash, error_of
from pytensor_bench.model.series import NoBuild, Outcome, Series
from pytensor_bench.signatures.signer import Signer
from pytensor_bench.store import listing
from pytensor_bench.store.records import KEY, Notes
from pytensor_bench.system import cache, console
from pytensor_bench.system.errors import BenchError, UnavailableError, UnbuildableError

# What asv's Spawner expects back: the output, the error output and the exit code.
_Reply = tuple[str, str, int]


class ErasEnvironment(Environment):
    tool_name = "eras"
    matches_python_fallback = False

    def __init__(self, conf: Any, python: str, requirements: Any, tagged_env_vars: Any) -> None:
        if python != "auto" or requirements or tagged_env_vars:
            raise BenchError(
                "Python and the packages come from envs/, by era, so results can't be labelled "
                'with others. Keep "pythons": ["auto"], and use neither "matrix" nor --python.'
            )
        self._commit: str | None = None
        # asv reads this before it sets it.
        self._requirements = requirements
        super().__init__(conf, python, requirements, tagged_env_vars)
        # Where the commit runs, or else why it does not.
        self.placement: Target | Outcome = Outcome("unmeasured", "no commit is installed")
        self._subject = "pytensor"
        # By workload file, what its stored results stand for.
        self._work: dict[str, Any] = {}
        self._series: dict[str, Series] = {}
        self._signer = Signer(is_quiet=True)
        # Of the commit that is installed, by series.
        self._digests: dict[str, str | None] = {}
        # By commit, what has been seen since its results were last saved.
        self.unsaved: defaultdict[str, Notes] = defaultdict(Notes)

    @classmethod
    def matches(cls, python: str) -> bool:
        return python == "auto"

    def create(self) -> None:
        """An era is built when a commit first needs it."""

    def _get_installed_commit_hash(self) -> str | None:
        return self._commit

    def install_project(self, conf: Any, repo: Any, commit_hash: str) -> None:
        """A commit that can't run fails in each benchmark instead, which `asv find` survives."""
        if commit_hash == self._commit:
            return
        self._subject = repo.history.project
        sources_of(conf, repo.history)
        try:
            sources = workload_versions.sources_of(conf, repo.history, commit_hash)
            self._work = conf.work or {}
            self.placement = Target(ensure_install(repo.history.revision(commit_hash)), sources)
        except (UnbuildableError, UnavailableError) as error:
            cache.require_space()
            self.placement = NoBuild.of(error)
            console.note(f"warning: {repo.history.label(commit_hash)} is left out. {error}")
        else:
            self._series = {each.asv_id: each for each in catalogue.all_series(self.placement)}
        self._commit, self._digests = commit_hash, {}

    def sign(self, asv_ids: Iterable[str]) -> None:
        """Have the signatures of these series stored with their values."""
        if isinstance(self.placement, Target):
            chosen = [self._series[each] for each in asv_ids if each in self._series]
            found = self._signer.of(self.placement, chosen)
            self._digests = {name: each.digest for name, each in found.items()}

    @property
    def target(self) -> Target:
        if isinstance(self.placement, Outcome):
            # On this error, asv's discovery tries another commit.
            raise util.UserError(self.placement.reason)
        return self.placement

    def run(self, args: list[str], **options: Any) -> Any:
        mode = args[1] if len(args) > 1 else None
        if mode == "run_server":
            raise BenchError("JAX and Numba can't be forked. Use --launch-method spawn.")
        if mode == "run":
            return self._run_series(self._series[args[3]], args, options)
        reply = self._launch(args, self.target.variables(None), options)
        if mode == "discover":
            self._keep_own_subject(Path(args[-1]))
        return reply

    def _keep_own_subject(self, path: Path) -> None:
        """A history has only the benchmarks that its revisions can change."""
        own = {s.benchmark: s for s in self._series.values() if s.subject == self._subject}
        found = (each for each in json.loads(path.read_bytes()) if each["name"] in own)
        kept = [listing.with_role(each, own[each["name"]]) for each in found]
        for each in kept:
            if note := self._work.get(own[each["name"]].process or ""):
                each[KEY][workload_versions.NOTE] = note
        path.write_text(json.dumps(kept), "utf-8")

    def _launch(self, args: list[str], variables: dict[str, str], options: dict[str, Any]) -> Any:
        command = [str(self.target.python), *args]
        return util.check_output(command, **(options | {"env": variables}))

    def _run_series(self, series: Series, args: list[str], options: dict[str, Any]) -> _Reply:
        assert self._commit is not None
        started = time.monotonic()
        outcome, reply = self._attempt(series, args, options)
        self.unsaved[self._commit].costs[series.name] = round(time.monotonic() - started, 1)
        self.unsaved[self._commit].outcomes[series.name] = outcome
        if digest := self._digests.get(series.name):
            self.unsaved[self._commit].signatures[series.name] = digest
        if reply:
            return reply
        if outcome.status != "broken":
            Path(args[-1]).write_text("NaN", encoding="utf-8")
        return f"{outcome.status}: {outcome.reason}", "", int(outcome.status == "broken")

    def _attempt(
        self, series: Series, args: list[str], options: dict[str, Any]
    ) -> tuple[Outcome, _Reply | None]:
        if isinstance(self.placement, Outcome):
            return self.placement, None
        notes = self.unsaved[str(self._commit)]
        notes.era = self.placement.era.name
        if series.skip:
            return Outcome("skipped", series.skip), None
        try:
            variables = self.placement.variables(series.layer)
        except UnavailableError as error:
            return Outcome("unmeasured", str(error)), None
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            report_file = Path(scratch, "report.json")
            variables = {"PYTENSOR_BENCH_REPORT": str(report_file), "TMPDIR": scratch} | variables
            output, _, code = reply = self._launch(args, variables, options)
            report = json.loads(report_file.read_bytes()) if report_file.exists() else {}
        notes.versions |= report.get("versions", {})
        if report.get("kind") == "Skipped":
            return Outcome("skipped", report["reason"]), None
        if code == 0:
            return Outcome("ok"), reply
        compiler.require_fit_machine(self.placement.install.stack)
        fault = error_of(report["kind"], report["reason"]) if report.get("reason") else crash(code)
        if code == util.TIMEOUT_RETCODE:
            fault = HungError(f"timed out after {options['timeout']:.0f} s")
        log = cache.write_log("benchmark", f"{series.name} on {self.placement.label}\n{output}")
        # asv itself would say no more than "failed".
        console.note(f"{series.name} failed: {fault}. Log: {log}")
        return fault.outcome, reply
