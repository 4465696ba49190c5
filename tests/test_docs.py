import re
import shlex

import pytest

from pytensor_bench._cli.main import parser
from pytensor_bench._system import bundle

PAGES = [
    bundle.ROOT / "README.md",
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
QUICK = [each for each in COMMANDS if re.match(r"cache$|list|compare 3.1.1 3.1.2 -b \S+$", each)]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_in_the_docs_is_understood(command):
    assert parser().parse_args(shlex.split(command)).command


@pytest.mark.parametrize("command", QUICK)
def test_the_quick_commands_in_the_docs_run(shell, command):
    done = shell.bench(*shlex.split(command))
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


def test_each_commands_help_has_examples_that_are_understood(capsys):
    for name in sorted({command.split()[0] for command in COMMANDS}):
        with pytest.raises(SystemExit):
            parser().parse_args([name, "--help"])
        examples = re.findall(r"^  pytensor-bench (.*)$", capsys.readouterr().out, re.M)
        assert examples and all(parser().parse_args(shlex.split(each)) for each in examples)
