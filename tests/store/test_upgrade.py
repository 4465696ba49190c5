"""The release of each format watched 3.1.1 and then 3.1.2, and raised an alert for a slowdown."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

HERE = Path(__file__).parent
SERIES = "algorithms.Fibonacci.time_c(1000)"
WATCH = "watch", "3.1.2", "-b", r"Fibonacci.time_c\(1000"


@pytest.fixture(params=["format-1/open-alert", "format-2"])
def old(shell, request):
    results = shutil.copytree(HERE / request.param, shell.folder / "results")
    packed = results / "releases/benchmarks.json.gz"
    packed.with_suffix("").write_bytes(gzip.decompress(packed.read_bytes()))
    packed.unlink()
    return shell


def test_it_is_published_as_it_is(old):
    files = {path: path.read_bytes() for path in old.folder.glob("results/**/*.json")}
    assert old.asv("publish", "--config", "asv.releases.json").returncode == 0
    site = old.folder / "html/releases"
    assert [
        each[0] for each in json.loads((site / "regressions.json").read_bytes())["regressions"]
    ] == [SERIES]
    overview = (site / "overview.html").read_text()
    assert "still present" in overview
    assert "explanations/" in overview or not list(old.folder.glob("results/*/explanations"))
    assert "over direct" in (site / "backends.html").read_text()
    assert files == {path: path.read_bytes() for path in old.folder.glob("results/**/*.json")}


@pytest.mark.slow
def test_the_watch_goes_on_with_the_same_alert_until_it_is_accepted(old):
    state = json.loads((old.folder / "results/releases.watch/state.json").read_bytes())
    [(guilty, before)] = state["alerts"].items()
    done = old.report(*WATCH)
    [alert] = done.data["alerts"]
    assert (done.returncode, done.data["opened"], done.data["closed"]) == (0, [], [])
    assert alert.items() >= (before | {"updated": alert["updated"]}).items()
    assert "Searching" not in done.stderr
    (old.folder / "accepted.toml").write_text('[[accepted]]\ncommit = "3.1.2"\nreason = "Why not"')
    assert old.report(*WATCH).data["closed"] == [guilty]
