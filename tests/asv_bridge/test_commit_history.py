"""A history like upstream's, with one commit that makes each call hundreds of times slower."""

import json
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from pytensor_bench.stats.pairs import judge
from pytensor_bench.store import records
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


@pytest.mark.slow
def test_run_confirms_the_slow_commit_and_goes_past_the_unbuildable_one(shell, history, first_run):
    report = json.loads((shell.folder / "run.json").read_bytes())
    large = [change for change in report["changes"] if (change["ratio"] or 0) > 5]
    statuses = {each["commit"]: each["results"][0]["status"] for each in report["revisions"]}
    assert first_run.returncode == 1
    assert [(change["verdict"], change["head"]) for change in large] == [("slower", history.slow)]
    assert statuses.pop(history.unbuildable) == "broken"
    assert list(statuses.values()) == ["ok"] * 3
    assert "scan_perform.pyx does not compile" in first_run.stdout
    assert "html/commits" in first_run.stdout


@pytest.mark.slow
def test_run_is_not_green_when_its_budget_ends_before_a_slowdown_is_settled(new_shell, history):
    shell = new_shell(str(history.repo.path))
    arguments = "run", history.mended, history.slow, "-b", SELECTION, "--threshold", "100%"
    cut = shell.bench(*arguments, "--budget", "0.1")
    assert (cut.returncode, "The time is up" in cut.stderr) == (2, True)
    assert shell.bench(*arguments).returncode == 1


@pytest.mark.slow
def test_the_version_comes_from_the_tags(shell, history, first_run):
    imported = stored(shell)[history.merge].notes.versions["pytensor"]
    assert imported == f"3.1.1+2.g{history.merge[:8]}"


@pytest.mark.slow
def test_a_second_run_measures_nothing_again(shell, history, first_run):
    before = stored(shell)[history.slow].readings
    again = shell.bench("run", history.mended, history.slow, "-b", SELECTION, "--no-confirm")
    assert (again.returncode, stored(shell)[history.slow].readings) == (1, before)


@pytest.mark.slow
def test_a_subject_stays_text_on_the_site(shell, history, first_run, browse):
    with browse(shell, "asv.conf.json") as page:
        page.get_by_role("link", name="Overview").click()
        card = page.locator("article", has_text="slower")
        expect(card).to_contain_text(f"{history.slow[:8]} <img src=x onerror")
    assert not list(shell.folder.rglob("pwned"))


def test_asv_find_names_the_slow_commit_and_publish_then_lists_it(new_shell, history):
    shell = new_shell(str(history.repo.path))
    done = shell.asv("find", f"{history.mended}..main", SELECTION)
    assert done.returncode == 0
    assert f"Greatest regression found: {history.slow[:8]}" in done.stdout
    assert "\x1b[31m" not in done.output
    assert shell.asv("publish").returncode == 0
    [entry] = json.loads((shell.folder / "html/commits/regressions.json").read_bytes())[
        "regressions"
    ]
    [(before, _, old, new)] = entry[6]
    assert (entry[0], before, new > 5 * old) == ("overhead.Exp.time_c(True)", None, True)


@pytest.mark.slow
def test_asv_find_goes_past_an_end_that_does_not_build_and_may_store_nothing(new_shell, history):
    shell = new_shell(str(history.repo.path))
    done = shell.asv("find", "--skip-save", f"{history.unbuildable}..main", SELECTION)
    assert f"Greatest regression found: {history.slow[:8]}" in done.stdout
    assert "does not compile" in done.stdout and not stored(shell)


@pytest.mark.slow
def test_asv_find_says_that_nothing_changed_in_a_flat_range(shell, history):
    """A graph's size is exact, so noise decides nothing."""
    done = shell.asv("find", f"{history.mended}..main", r"GraphSize\.track_numba\(.radon")
    assert (done.returncode, "Nothing changed" in done.stdout) == (0, True)
    assert "Greatest" not in done.stdout


@pytest.mark.slow
def test_asv_find_is_not_green_on_a_range_that_it_could_not_time(shell, history):
    done = shell.asv("find", f"{history.merge}..{history.unbuildable}", SELECTION)
    assert (done.returncode, "could not be judged" in done.output) == (2, True)


@pytest.mark.slow
def test_asv_find_does_not_call_a_slowdown_an_improvement(shell, history):
    done = shell.asv("find", "--invert", f"{history.mended}..{history.slow}", SELECTION)
    assert "No improvement found" in done.stdout and "Greatest" not in done.stdout


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["main~1..main", "Fibonacci"], "more than one benchmark"),
        (["main~1..main", "Typo"], "No benchmark matches"),
        (["main..main", SELECTION], "no two commits"),
        (["--python", "same", "main~1..main", SELECTION], "Leave out --python"),
    ],
)
def test_asv_find_names_what_is_wrong_with_its_arguments(shell, arguments, complaint):
    done = shell.asv("find", *arguments)
    assert (done.returncode, complaint in done.output) == (2, True)
    assert "Traceback" not in done.output


@pytest.mark.slow
def test_asv_continuous_sees_it_and_keeps_its_pairs(new_shell, history):
    shell = new_shell(str(history.repo.path))
    done = shell.asv("continuous", "-b", SELECTION, history.mended, history.slow)
    assert (done.returncode, "PERFORMANCE DECREASED" in done.stdout) == (1, True)
    [pairs] = stored(shell)[history.slow].notes.pairs[history.mended].values()
    assert (judge(pairs).verdict, pairs.threshold) == ("slower", 0.03)


@pytest.mark.slow
def test_asv_continuous_is_not_misled_by_raw_times(new_shell, history):
    """The workload dawdles only under asv's own runner, and only on the head."""
    shell = new_shell(str(history.repo.path))
    (shell.folder / "workloads/moody.py").write_text(
        "import os, time, numpy as np, pytensor.tensor as pt\n"
        "def build():\n"
        "    x = pt.vector()\n"
        "    return [x], -x, [np.ones(3)]\n"
        f"IS_HEAD = '{history.mended[:8]}' in os.environ['PYTENSOR_BENCH_VERSION']\n"
        "IS_SLOW = IS_HEAD and 'PYTENSOR_BENCH_REPORT' in os.environ\n"
        "def direct_numpy(x):\n"
        "    IS_SLOW and time.sleep(0.003)\n"
        "    return -x\n"
    )
    selection = "-b", "moody.time_direct_numpy", history.merge, history.mended
    paired = shell.asv("continuous", "--factor", "2", *selection)
    assert (paired.returncode, "NOT SIGNIFICANTLY CHANGED" in paired.stdout) == (0, True)
    raw = shell.asv("continuous", "--no-stats", *selection)
    assert (raw.returncode, "These are raw times" in raw.stdout) == (1, True)


@pytest.mark.slow
def test_asv_continuous_judges_a_series_that_only_one_side_skips_as_compare_does(new_shell):
    shell = new_shell()
    selection = "--config", "asv.releases.json", "-b", r"Convolution.time_c\(24"
    lost = shell.asv("continuous", *selection, "rel-3.1.1", "rel-2.26.4")
    assert (lost.returncode, "broken" in lost.stdout) == (1, True)
    gained = shell.asv("continuous", *selection, "rel-2.26.4", "rel-3.1.1")
    assert (gained.returncode, "fixed" in gained.stdout) == (0, True)


@pytest.mark.slow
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
