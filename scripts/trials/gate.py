"""The example workflow as an adopter would see it: a push warms, and a pull request follows."""

import argparse
import contextlib
import json
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from pytensor_bench.revisions import git
from pytensor_bench.system.units import quantity
from tests.github.hub import GITHUB, Hub

_PYTENSOR = "pymc-devs/pytensor"


class _Adopter:
    def __init__(self, folder: Path, clone: Path) -> None:
        self.folder, self.hub = folder, Hub(folder, {"PIP_NO_CACHE_DIR": "1"})
        self.repo = self.hub.repository(_PYTENSOR)
        self.repo.git("fetch", "--tags", str(clone), "+refs/heads/*:refs/upstream/*")

    def push(self, commit: str) -> None:
        self.repo.git("update-ref", "refs/heads/main", commit)
        self._time(f"push of {commit[:9]}", "push")

    def pull_request(self, commit: str, title: str) -> float:
        self.repo.git("update-ref", "refs/pull/1/merge", commit)
        pull = {"head": {"sha": commit}, "base": {"sha": self.repo.git("rev-parse", f"{commit}^")}}
        event = {"payload": {"pull_request": pull}, "ref": "refs/pull/1/merge"}
        return self._time(f"{title} for {commit[:9]}", "pull_request", **event)

    def _time(self, title: str, event: str, **details: object) -> float:
        # The first step would do it, but a new runner has nothing to remove.
        shutil.rmtree(self.hub.home / ".cache", ignore_errors=True)
        workflow, started = (GITHUB / "examples/speed.yml").read_text(), time.monotonic()
        with (self.folder / f"{title}.log").open("w") as log, contextlib.redirect_stdout(log):
            done = self.hub.run(workflow, event, _PYTENSOR, **details)
        seconds = time.monotonic() - started
        print(f"{title}: {seconds:.0f} s, exit code {done.returncode}", flush=True)
        for report in done.artifacts.glob("*/report.json"):
            rows = json.loads(report.read_bytes())["results"]
            print(f"  {sum(bool(row['samples']) for row in rows)} of {len(rows)} series were timed")
        return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commits", nargs="+", help="each is a pull request, the oldest first")
    parser.add_argument("--repo", type=Path, required=True)
    parser.add_argument("--cold", action="store_true", help="without any cache")
    args = parser.parse_args()
    commits = [git.lines(args.repo, "rev-parse", each)[0] for each in args.commits]
    adopter, times = _Adopter(Path(tempfile.mkdtemp()), args.repo.resolve()), []
    print(f"The logs and caches are in {adopter.folder}", flush=True)
    for commit in commits:
        parent = adopter.repo.git("rev-parse", f"{commit}^")
        if args.cold:
            adopter.repo.git("update-ref", "refs/heads/main", parent)
        else:
            adopter.push(parent)
        times.append(adopter.pull_request(commit, "cold gate" if args.cold else "gate"))
    print(f"median: {statistics.median(times):.0f} s")
    for archive in sorted(adopter.folder.glob("caches/**/pytensor-bench-*")):
        print(f"{archive.name}: {quantity(archive.stat().st_size, 'bytes')}, not compressed")


if __name__ == "__main__":
    main()
