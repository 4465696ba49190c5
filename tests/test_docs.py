import math
import re
import shlex

import pytest

from pytensor_bench.cli.main import parser
from pytensor_bench.measure.question import Question
from pytensor_bench.stats.pairs import REPORT_ERROR_RATE, judge
from pytensor_bench.store import listing
from pytensor_bench.system import bundle
from pytensor_bench.system.units import change

PAGES = [
    bundle.ROOT / "README.md",
    bundle.ROOT / "CHANGELOG.md",
    bundle.ROOT / "workloads/README.md",
    *bundle.ROOT.glob("docs/*.md"),
]
COMMANDS = sorted(
    {
        " ".join(map(shlex.quote, shlex.split(line, comments=True)))
        for page in PAGES
        for line in re.findall(r"^(?:pytensor-bench|scripts/bench) (\w.*)$", page.read_text(), re.M)
    }
)
# The others need a clone, GitHub, or minutes.
RUNNABLE = [
    pytest.param(each, marks=[pytest.mark.slow] * each.startswith("compare"))
    for each in COMMANDS
    if re.match(r"cache$|list|compare 3.1.1 3.1.2 -b \S+$", each)
]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_in_the_docs_is_understood(command):
    assert parser().parse_args(shlex.split(command)).command


@pytest.mark.parametrize("command", RUNNABLE)
def test_the_quick_commands_in_the_docs_run(shell, command):
    done = shell.call(*shlex.split(command))
    assert done.returncode in (0, 1) and done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_in_the_docs_leads_somewhere(page):
    for target, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text())
    ):
        file = page.parent / target if target else page
        assert file.exists(), target
        headings = re.findall(r"^#+ (.*)$", file.read_text(), re.M) if anchor else []
        slugs = [re.sub(r"[^\w-]", "", each.lower().replace(" ", "-")) for each in headings]
        assert not anchor or anchor in slugs, f"{target}#{anchor}"


def test_the_example_of_a_verdict_is_what_the_rule_gives():
    page = (bundle.ROOT / "docs/method.md").read_text()
    rows = re.findall(r"^\| \d \| ([\d.]+) \| (.*) \| (.*) \|$", page, re.M)
    pairs = (
        Question(listing.described("a.B.time_c"), None, None).blank(REPORT_ERROR_RATE / 10).pairs
    )
    for ratio, estimate, word in rows:
        pairs.log_ratios.append(math.log(float(ratio)))
        verdict = judge(pairs)
        assert change(verdict.ratio, verdict.interval) == estimate
        assert word == f"`{verdict.verdict}`"
    assert len(rows) == 7


def test_each_commands_help_has_examples_that_are_understood(capsys):
    for name in sorted({command.split()[0] for command in COMMANDS}):
        with pytest.raises(SystemExit):
            parser().parse_args([name, "--help"])
        examples = re.findall(r"^  pytensor-bench (.*)$", capsys.readouterr().out, re.M)
        assert examples and all(parser().parse_args(shlex.split(each)) for each in examples)


def test_the_help_lists_the_everyday_commands_before_those_for_ci():
    everyday, for_ci = parser().format_help().split("commands for CI:")
    assert re.findall(r"^  (\w+)  ", everyday, re.M)[:2] == ["compare", "bisect"]
    assert "\n  merge " in for_ci and "\n  merge " not in everyday
