"""The page for any two revisions."""

import re

import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import expect

from pytensor_bench.store import listing, records
from tests.site.made_up import (
    BROKEN,
    COMPILE,
    CRASHING,
    FASTER,
    LATE,
    NEVER,
    ODD,
    SAME,
    SLOWER,
    UNDONE,
    configure,
    publish,
)

COUNT = "loops.Sum.track_instructions_c"


@pytest.fixture
def compare(visit, site):
    def open_page(base, head, **options):
        return visit(f"compare.html#base={site.commits[base]}&head={site.commits[head]}", **options)

    return open_page


def sections(page):
    expect(page.locator("#verdicts li").first).to_be_attached()
    return page.locator("#verdicts details").evaluate_all(
        """all => Object.fromEntries(all.map((each) =>
            [each.id, [...each.querySelectorAll(".name")].map((name) => name.textContent)]))"""
    )


def numbers(page, series):
    text = page.locator("li", has_text=series).locator(".size").first.text_content()
    return [float(each) for each in re.findall(r"[\d.]+", text)]


def test_every_series_is_ranked_with_an_interval_that_holds_its_true_ratio(compare):
    page = compare(0, 11)
    found = sections(page)
    assert sorted(found.pop("paired")) == [UNDONE, CRASHING, COUNT]
    assert list(found.items()) == [
        ("broken", [BROKEN]),
        ("slower", [SLOWER, ODD]),
        ("faster", [FASTER, COMPILE]),
        ("missing", [LATE]),
        ("failing", [NEVER]),
        ("identical", [SAME]),
    ]
    for series, truth in (SLOWER, 3), (FASTER, 0.25), (UNDONE, 1):
        _, low, high = numbers(page, series)
        assert 0.9 * truth < low <= truth <= high < 1.1 * truth
    expect(page.get_by_role("status").filter(has_text="dependencies differ")).to_be_visible()


def test_identical_code_and_missing_evidence_look_different(compare):
    page = compare(9, 10)
    assert (sections(page)["missing"], sections(page)["identical"]) == ([LATE], [SAME])
    expect(page.locator("#missing li")).to_contain_text("no pairs link")
    borders = page.locator("#missing ul, #identical ul").evaluate_all(
        "all => all.map((each) => getComputedStyle(each).borderLeft.split(' ').slice(1))"
    )
    assert borders[0][0] != borders[1][0] and borders[0][1:] != borders[1][1:]


def test_one_step_has_the_figures_of_its_card_and_the_other_way_round_their_inverse(
    compare, visit, site
):
    card = numbers(visit(f"commit/{site.commits[4][:12]}.html").locator("article"), SLOWER)
    page = compare(3, 4)
    assert sections(page)["slower"] == [SLOWER] and numbers(page, SLOWER) == card
    page.get_by_role("button", name="Swap").press("Enter")
    expect(page.locator("#slower")).to_contain_text(FASTER)
    assert numbers(page, SLOWER)[0] == pytest.approx(1 / card[0], abs=0.01)
    page.go_back()
    expect(page.locator("#slower")).to_contain_text(SLOWER)


def test_it_opens_on_the_newest_against_the_last_release_and_the_link_names_both(visit, site):
    page = visit("compare.html")
    expect(page).to_have_url(re.compile(f"#base=3.1.1&head={site.commits[11][:12]}$"))
    page.get_by_label("Base").select_option(site.commits[6][:12])
    expect(page.locator("#fixed")).to_contain_text(CRASHING)
    assert sections(visit(page.url.rpartition("commits/")[2])) == sections(page)
    page = visit("compare.html#base=9.9&head=3.1.1")
    expect(page.locator("#trouble")).to_have_text("9.9 has no results in this history.")


def test_the_markdown_has_the_changes_in_view_and_keeps_text_as_text(compare):
    page = compare(0, 11, permissions=["clipboard-read", "clipboard-write"])
    sections(page)

    def copied():
        page.get_by_role("button", name="Copy as Markdown").click()
        expect(page.get_by_text("Copied")).to_be_visible()
        text = page.evaluate("navigator.clipboard.readText()")
        tokens = MarkdownIt("commonmark").enable("table").parse(text)
        parts = [part for token in tokens for part in token.children or ()]
        assert {part.type for part in parts} == {"text"}
        return [part.content for part in parts]

    cells = copied()
    assert [c for c in cells if c in (BROKEN, SLOWER, ODD, FASTER, SAME)] == [
        BROKEN,
        SLOWER,
        ODD,
        FASTER,
    ]
    assert "No evidence: 1." in cells[1] and "dependencies differ" in cells[2]
    page.get_by_label("Backend").select_option("jax")
    cells = copied()
    assert SLOWER not in cells and ODD in cells and "These are 2 of 11 series." in cells


def test_a_command_for_tracked_tests_names_their_source_once(made, visit):
    tests = {f"pytest.test_a.test_{each}.track_time": lambda _: 1.0 for each in "bc"}
    made.describe([*tests, SLOWER])
    benchmarks = listing.read(made.results)
    for name in tests:
        benchmarks[name][records.KEY] = {"role": "test", "library": None}
    listing.save(made.results, benchmarks)
    for place in (0, 1):
        made.store(place, tests | {SLOWER: lambda _: 1.0}, [0] * place)
    configure(made, pytest={"revision": "main"})
    publish(made)
    page = visit("compare.html", made)
    command = page.locator("#command pre")
    expect(command).to_have_text(re.compile(r"compare \w+ \w+ --affected$"))
    page.get_by_role("searchbox").fill("test_a")
    source = "--pytest tests/benchmarks/? --tests-from main"
    expect(command).to_have_text(re.compile(rf"compare \w+ \w+ {source}( -b \S+){{2}}$"))
