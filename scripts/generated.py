"""A workspace with made-up results on a made-up history, for tests and for scripts/scale."""

import contextlib
import json
import math
import random
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from pytensor_bench.analysis.timeline import Timeline
from pytensor_bench.cli.init import init
from pytensor_bench.model.series import Outcome
from pytensor_bench.revisions import git
from pytensor_bench.revisions.history import CommitHistory
from pytensor_bench.stats.pairs import Pairs, is_undecided
from pytensor_bench.store import listing, records
from pytensor_bench.store.records import Notes

# A series' true seconds at each position, or None where it fails.
Truth = Callable[[int], float | None]
_COLUMNS = ["result", "params", "version", "started_at"]
_HARDWARE = {"os": "Linux", "arch": "x86_64", "cpu": "made up", "num_cpu": "2"}


class Generated:
    def __init__(
        self, folder: Path, subjects: Sequence[str], seed: int = 0, fewest_pairs: int = 3
    ) -> None:
        self.folder, self.repo = folder, folder / "history.git"
        self.results = folder / "results" / "commits"
        self._chance, self._fewest_pairs = random.Random(seed), fewest_pairs
        with contextlib.redirect_stdout(None):
            init(folder, None)
        config = json.loads((folder / "asv.conf.json").read_bytes())
        config |= {"repo": self.repo.name, "show_commit_url": "revisions.html#"}
        (folder / "asv.conf.json").write_text(json.dumps(config), encoding="utf-8")
        git.output(folder, "init", "--bare", "--initial-branch=main", self.repo.name)
        stream = "".join(
            f"commit refs/heads/main\ncommitter test <> {1_700_000_000 + 3600 * place} +0000\n"
            f"data {len(subject.encode())}\n{subject}\n"
            for place, subject in enumerate(subjects)
        )
        git.output(self.repo, "fast-import", "--quiet", stdin=stream.encode())
        self.commits = git.lines(self.repo, "rev-list", "--reverse", "main")

    def store(
        self,
        place: int,
        series: Mapping[str, Truth],
        paired_with: Sequence[int] = (),
        machine: str = "made-up",
        noise: float = 0.3,
        era: str = "numpy2",
        version: str = "1",
    ) -> Path:
        """Raw values move with the load. Pairs are added until they are judged, as real ones."""
        commit, load = self.commits[place], math.exp(self._chance.gauss(0, noise))
        notes = Notes(era, {"python": "3.12.1"}, measured="2026-01-01T00:00:00.000+00:00")
        notes.is_watched, rows = bool(paired_with), {}
        for name, truth in series.items():
            seconds = truth(place)
            rows[name] = [[seconds and seconds * load], [], version, place]
            notes.outcomes[name] = Outcome("ok") if seconds else Outcome("broken", "it crashed")
            for base in paired_with:
                if seconds and (before := truth(base)):
                    pairs = self._pairs(math.log(seconds / before), version)
                    notes.pairs.setdefault(self.commits[base], {})[name] = pairs
        facts = _HARDWARE | {"machine": machine}
        document = {
            "commit_hash": commit,
            "env_name": "eras-pyauto",
            "date": 1000 * (1_700_000_000 + 3600 * place),
            "params": facts | {"python": "auto"},
            "python": "auto",
            "requirements": {},
            "result_columns": _COLUMNS,
            "results": rows,
            "version": 2,
        }
        path = self.results / machine / f"{commit[:8]}-eras-pyauto.json"
        notes.write(document, path)
        path.with_name("machine.json").write_text(json.dumps(facts | {"version": 1}), "utf-8")
        return path

    def timeline(self) -> Timeline:
        """Of every series that has been stored."""
        stored = records.read_all(self.results)
        series = {
            name: listing.described(name, "1", "seconds")
            for each in stored
            for name in each.readings
        }
        return Timeline(CommitHistory(str(self.repo)).ancestry(self.commits[-1:]), stored, series)

    def describe(self, names: Sequence[str], version: str = "1") -> None:
        """Write asv's list of the benchmarks."""
        benchmarks: listing.Benchmarks = {
            name: {
                "name": name,
                "code": f"{name}: A made-up workload.",
                "params": [],
                "param_names": [],
                "type": "time",
                "unit": "instructions" if "instructions" in name else "seconds",
                "version": version,
            }
            for name in names
        }
        listing.write(self.results, benchmarks)

    def _pairs(self, log_ratio: float, version: str) -> Pairs:
        pairs = Pairs(version, 0.005, across_eras=False)
        while len(pairs.log_ratios) < self._fewest_pairs or is_undecided(pairs):
            pairs.log_ratios.append(round(self._chance.gauss(log_ratio, 0.005), 5))
        return pairs
