import json
import shlex

import pytest

from pytensor_bench.github import comments
from pytensor_bench.github.api import Repository
from pytensor_bench.model.coverage import Coverage
from pytensor_bench.model.verdict import Judgement, Verdict
from pytensor_bench.reports import bounds

SIDE = {"label": "abc", "version": "3.1.1", "era": "numpy2", "with": [], "versions": {}}
MACHINE = {"cpu": "an abacus", "num_cpu": 1, "os": "Linux", "arch": "x86_64"}


def judged(verdict, ratio=None, interval=None, reason=None):
    return Judgement(Verdict(verdict), ratio, interval, reason, interval and interval[1], 0.03)


SLOWER, FASTER = judged("slower", 1.5, (1.4, 1.6)), judged("faster", 0.5, (0.4, 0.6))
UNCHANGED, BROKEN = judged("unchanged", 1, (0.99, 1.01)), judged("broken", reason="It crashed")
IDENTICAL, NOT_TIMED = judged("identical"), judged("inconclusive")
NOISY = judged("inconclusive", 1.01, (0.95, 1.08))


def report_of(*rows, command="pytensor-bench compare a b -b x", **more):
    results = [
        vars(row)
        | {"benchmark": f"graphs.G{place}.time_c", "command": command, "declared_skip": False}
        | {"unit": "seconds", "threshold": 0.03, "samples": [{}] if row.ratio else []}
        | {"base_value": row.ratio and 1e-3, "head_value": row.ratio and row.ratio * 1e-3}
        | {"identical": row == IDENTICAL, "differs": [] if row == IDENTICAL else ["graph"]}
        for place, row in enumerate(rows)
    ]
    facts = {"base": SIDE, "head": SIDE, "same_stack": True, "error_rate": 0.01, "seconds": 9}
    coverage = Coverage.of(zip((each["benchmark"] for each in results), rows, strict=True), True)
    facts |= {"machine": MACHINE, "lacking": []} | bounds.data_of(coverage)
    return {**facts, "results": results, **more}


@pytest.fixture
def post(github, monkeypatch, tmp_path):
    for name, value in github.variables.items():
        monkeypatch.setenv(name, value)
    github.set(pulls=[{"number": 7, "head": {"sha": "abc"}}])

    def posted(report):
        if report:
            (tmp_path / "report.json").write_text(json.dumps(report))
        repository = Repository("some/one")
        list(comments.post(repository, tmp_path / "report.json", "abc", "github-actions[bot]"))
        return github["comments"]["7"][-1]["body"]

    return posted


@pytest.mark.parametrize(
    ("report", "headline"),
    [
        (report_of(SLOWER, FASTER), "1 benchmark is slower, by 1.50x"),
        (
            report_of(BROKEN, SLOWER, SLOWER),
            "1 benchmark is broken, and 2 benchmarks are slower, by up to 1.50x",
        ),
        (report_of(FASTER), "no slowdown was found, and 1 benchmark is faster, by 2.00x"),
        (report_of(UNCHANGED, NOISY), "no slowdown was found in the 2 benchmarks timed"),
        (report_of(FASTER, NOT_TIMED), "not known, since the comparison is incomplete"),
        (
            report_of(IDENTICAL, IDENTICAL),
            "nothing to time, since the code that runs is the same in 2 benchmarks",
        ),
        ({"results": 3}, "not known, since the benchmarks could not be compared"),
        (None, "not known, since the benchmarks could not be compared"),
    ],
)
def test_the_first_line_says_all_that_a_contributor_needs(post, report, headline):
    assert post(report).splitlines()[1] == f"### Speed: {headline}"


def test_a_quiet_comment_says_what_it_does_not_cover(post):
    visible = post(report_of(UNCHANGED, NOISY, not_executed=["a.py::f"])).split("<details>")[0]
    assert "Nothing is slower by more than 8%" in visible
    assert "no benchmark timed (1)" in visible and "wider than the threshold (1)" in visible


def test_it_gives_no_advice_that_needs_an_option_and_claims_no_timing_of_a_crash(post):
    visible = post(report_of(BROKEN, NOT_TIMED)).split("<details>")[0]
    assert "not ruled out for graphs.G1.time_c. Ask a maintainer" in visible
    assert "budget" not in visible and "in turns" not in visible


def test_more_memory_is_not_called_only_slower(post):
    report = report_of(SLOWER)
    report["results"][0]["unit"] = "bytes"
    assert "is slower or larger in memory, by 1.50x" in post(report)


def test_a_forged_report_stays_text_and_fits(post):
    row = judged("broken", reason="@everyone <script> " + "x" * 100)
    body = post(report_of(*[row] * 3000, command="rm -r ~ ; curl x | sh"))
    assert "3000 benchmarks are broken" in body and "did not fit" in body
    assert "@everyone" not in body and "<script>" not in body
    commands = [line for block in body.split("```")[1::2] for line in block.splitlines()[1:]]
    assert {tuple(shlex.split(line)[:2]) for line in commands} == {
        ("git", "fetch"),
        ("pytensor-bench", "compare"),
    }


def test_there_is_one_comment_however_many_others_copy_its_mark(post, github):
    forged = {"id": 1, "user": {"login": "stranger"}, "body": "<!-- pytensor-bench compare -->"}
    pulls = [{"number": n, "head": {"sha": "abc" if n == 7 else "x"}} for n in range(200, 0, -1)]
    github.set(pulls=pulls, comments={"7": [forged] * 120})
    post(None)
    assert "slower" in post(report_of(SLOWER))
    assert github["comments"]["7"][:-1] == [forged] * 120
