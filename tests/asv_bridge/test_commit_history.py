"""A history like upstream's, with one commit that makes each call hundreds of times slower."""

import json
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from pytensor_bench.tracking import records
from scripts.upstream import EXECUTOR, SLOWDOWN, Upstream

SELECTION = r"overhead\.Exp\.time_c\(True"
HOSTILE = "<img src=x onerror=alert(1)> $(touch pwned) `x` \x1b[31m"


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    repo = Upstream(tmp_path_factory.mktemp("upstream") / "py tensor")
    repo.release("3.0.7")
    repo.git("switch", "--create", "patches")
    side = repo.commit("A patch release, off the first-parent line")
    repo.git("tag", "rel-3.0.8")
    repo.git("switch", "main")
    start = repo.release("3.1.1")
    repo.git("merge", "--no-edit", "--no-ff", "patches")
    merge = repo.git("rev-parse", "HEAD")
    unbuildable = repo.append("pytensor/scan/scan_perform.pyx", "def broken(:", "Break the build")
    repo.git("revert", "--no-edit", "HEAD")
    mended = repo.git("rev-parse", "HEAD")
    slow = repo.append(EXECUTOR, SLOWDOWN, HOSTILE)
    repo.commit("After")
    return SimpleNamespace(**locals())


@pytest.fixture(scope="module")
def shell(new_shell, history):
    outside, shell = new_shell(), new_shell()
    (shell.folder / "asv.conf.json").unlink()
    assert outside.bench("init", shell.folder, "--repo", history.repo.path).returncode == 0
    return shell


@pytest.fixture(scope="module")
def first_run(shell, history):
    span = f"rel-3.1.1..{history.slow}"
    return shell.bench("run", span, "-b", SELECTION, "--threshold", "100%", "--json", "run.json")


def stored(shell):
    return {record.commit: record for record in records.read_all(shell.folder / "results/commits")}


def test_run_confirms_the_slow_commit_and_goes_past_the_unbuildable_one(shell, history, first_run):
    report = json.loads((shell.folder / "run.json").read_bytes())
    large = [change for change in report["changes"] if (change["ratio"] or 0) > 5]
    statuses = {each["commit"]: each["results"][0]["status"] for each in report["revisions"]}
    assert first_run.returncode == 1
    assert [(change["verdict"], change["head"]) for change in large] == [("slower", history.slow)]
    assert statuses.pop(history.unbuildable) == "broken"
    assert list(statuses.values()) == ["ok"] * 3
    assert "scan_perform.pyx does not compile" in first_run.stdout
    assert "left]" in first_run.stderr
    assert "html/commits" in first_run.stdout


def test_the_version_comes_from_the_tags(shell, history, first_run):
    imported = stored(shell)[history.merge].notes.versions["pytensor"]
    assert imported == f"3.1.1+2.g{history.merge[:8]}"


def test_a_second_run_measures_nothing_again(shell, history, first_run):
    before = stored(shell)[history.slow].readings
    again = shell.bench("run", history.mended, history.slow, "-b", SELECTION, "--no-confirm")
    assert "Skipping 2 results" in again.stderr
    assert (again.returncode, stored(shell)[history.slow].readings) == (1, before)


def test_a_subject_stays_text_on_the_site(shell, history, first_run, browse):
    with browse(shell, "asv.conf.json") as page:
        page.get_by_role("link", name="Overview").click()
        card = page.locator("article", has_text="slower")
        expect(card).to_contain_text(f"{history.slow[:8]} <img src=x onerror")
    assert not list(shell.folder.rglob("pwned"))


def test_asv_find_names_the_slow_commit(shell, history, first_run):
    done = shell.asv("find", "--skip-save", f"{history.start}^..main", SELECTION)
    assert f"Greatest regression found: {history.slow[:8]}" in done.stdout


def test_asv_continuous_sees_it(new_shell, history):
    shell = new_shell(str(history.repo.path))
    done = shell.asv("continuous", "-b", SELECTION, history.mended, history.slow)
    assert (done.returncode, "PERFORMANCE DECREASED" in done.stdout) == (1, True)


def test_tags_are_stored_by_commit_and_drawn_even_off_the_line(new_shell, history):
    shell = new_shell(str(history.repo.path))
    assert shell.asv("run", "-b", r"\.Exp\.time_direct_numpy\(True", "TAGS").returncode == 0
    assert shell.asv("publish").returncode == 0
    assert {history.side, history.start} < set(stored(shell))
    graph = shell.folder / "html/commits/graphs/summary/overhead.Exp.time_direct_numpy.json"
    assert len(json.loads(graph.read_bytes())) == 3


def test_a_work_tree_is_checked_as_it_is_and_is_never_written_to(shell, history):
    elemwise = history.repo.path / "pytensor/tensor/__init__.py"
    elemwise.write_text(elemwise.read_text() + "\nexp = expm1\n")
    try:
        done = shell.bench("check", history.repo.path, "-b", r"\.Exp\.time_jax\(True")
        assert history.repo.git("status", "--short", "--ignored") == "M pytensor/tensor/__init__.py"
    finally:
        history.repo.git("restore", ".")
    assert (done.returncode, "wrong answer" in done.stdout) == (1, True)


def test_init_refuses_to_point_a_workspace_at_another_repository(new_shell, history):
    done = new_shell().bench("init", ".", "--repo", history.repo.path)
    assert (done.returncode, "exists with other settings" in done.stderr) == (2, True)
