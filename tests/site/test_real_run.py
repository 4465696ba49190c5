"""From a real `run` to its pages, and from their commands back to the terminal."""

import shlex

import pytest
from playwright.sync_api import expect

from scripts.signature_trial.editing import Edit, begin
from tests.site.made_up import click, drawn

pytestmark = pytest.mark.slow

SERIES, SLEEP = "overhead.Exp.time_c(False)", "__import__('time').sleep(0.003)"


@pytest.fixture(scope="module")
def shell(new_shell, edited_release):
    slow = Edit("Check the input twice", "", begin("tensor/type.py", "TensorType.filter", SLEEP))
    shell = new_shell(str(edited_release("3.1.2", [slow]).path))
    done = shell.bench("run", "main^", "main", "-b", r"\.Exp\.time_c\(False", "--threshold", "100%")
    assert done.returncode == 1
    return shell


@pytest.fixture
def page(shell, new_page):
    root = (shell.folder / "html").as_uri()
    page = new_page(root)
    page.goto(f"{root}/commits/overview.html")
    return page


def test_every_view_is_filled_and_leads_to_the_commit_and_its_code(page):
    assert drawn(page)["c"][-1] > 10
    page.get_by_role("link", name="Workloads").click()
    page.get_by_label("Op", exact=True).select_option("Elemwise")
    page.get_by_role("link", name="overhead.Exp(False)").click()
    drawn(page)
    page.get_by_label("Over direct code").check()
    assert drawn(page)["c"][-1] > 10
    click(page, "confirmed steps", 1)
    expect(page.locator("h1")).to_contain_text("Check the input twice")
    expect(page.locator(".diff .added")).to_contain_text([SLEEP])
    page.get_by_role("link", name="Every series").click()
    expect(page.locator("#slower")).to_contain_text(SERIES)
    page.get_by_role("searchbox").fill("overhead.Exp(False)")
    expect(page.locator("#slower li")).to_be_visible()
    page.get_by_role("link", name="Backends").click()
    expect(page.locator(".gaps h3")).to_contain_text("over direct numpy")


def test_the_commands_that_the_pages_print_measure_what_they_stand_beside(shell, page):
    printed = set()
    for link, shown in (
        (page.get_by_role("link", name=SERIES), "#chart .trace"),
        (page.get_by_role("link", name="Compare"), "#slower"),
        (page.get_by_role("link", name="Revisions"), "li"),
        (page.locator("li a"), ".diff"),
    ):
        link.first.click()
        expect(page.locator(shown).first).to_be_attached(timeout=30_000)
        # A click returns before the new page is whole, and reading its text does not wait.
        page.wait_for_load_state()
        printed.update(page.locator("pre:not(.diff)").all_text_contents())
    commands = sorted(shlex.split(line) for line in set("\n".join(printed).splitlines()))
    assert [words[:2] for words in commands] == [
        ["pytensor-bench", verb] for verb in ("affected", "compare", "explain")
    ]
    affected, compare, explain = (words[1:] for words in commands)
    # By itself it reads the whole suite, which takes minutes.
    assert SLEEP in shell.bench(*affected, *compare[-2:]).stdout
    assert {name: row["verdict"] for name, row in shell.report(*compare).rows.items()} == {
        SERIES: "slower"
    }
    assert SLEEP in shell.bench(*explain).stdout
