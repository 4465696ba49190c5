"""The overview: its tiles, its trend, each kind of card and banner, and its search."""

import datetime
import math
import re

import pytest
from playwright.sync_api import expect

from pytensor_bench.model.finding import Finding
from pytensor_bench.revisions import git
from pytensor_bench.store.records import SearchNote
from pytensor_bench.store.result_store import ResultStore
from pytensor_bench.store.watch_state import WatchState
from scripts.generated import Generated
from tests.site.made_up import (
    BROKEN,
    CRASHING,
    FASTER,
    NEVER,
    ODD,
    SLOWER,
    TRUTHS,
    UNDONE,
    click,
    drawn,
    editing,
    publish,
)


def names(page, section):
    return page.locator(f"{section} li:visible .name")


def test_the_first_screen_has_the_trend_and_what_is_worst_on_a_desk_and_on_a_phone(visit, site):
    page = visit("overview.html", viewport={"width": 1280, "height": 720})
    drawn(page)
    for part in ("#trend", "article"):
        expect(page.locator(part).first).to_be_in_viewport(ratio=1)
    expect(page.locator(".tiles")).to_contain_text(
        re.compile(r"2 series slower.*2 giving no", re.S)
    )
    worst = visit("overview.html", viewport={"width": 375, "height": 560}).get_by_text("Worst:")
    expect(worst).to_be_in_viewport(ratio=1)
    expect(worst).to_have_text(re.compile(rf"{SLOWER}, (2\.0|1\.9)\dx at {site.commits[4][:8]}"))


def test_what_is_slower_now_is_apart_from_what_is_faster_and_what_has_recovered(visit):
    page = visit("changes.html")
    assert sorted(names(page, "#present").all_inner_texts()) == [BROKEN, SLOWER, SLOWER, ODD]
    expect(page.locator("#present")).to_contain_text(re.compile(r"(3\.0|2\.9)\dx in all since"))
    expect(names(page, "#failing")).to_have_text([NEVER])
    expect(page.locator("#faster li", has_text=FASTER)).to_contain_text("holds")
    recovered = page.locator("#recovered article", has_text=UNDONE)
    expect(recovered).to_contain_text(re.compile("dependencies changed.*was slower", re.S))
    expect(page.locator("#recovered .badge:is(.slower, .broken)")).to_have_count(0)
    expect(page.locator("#recovered li", has_text="was broken")).to_contain_text(CRASHING)


def test_each_row_has_the_command_for_its_own_series(visit, site):
    page = visit(f"commit/{site.commits[4][:12]}.html")
    for series in (SLOWER, FASTER):
        row = page.locator("article li", has_text=series)
        row.get_by_text("Repeat").press("Enter")
        ends = f"{site.commits[3][:12]} {site.commits[4][:12]}"
        expect(row.locator("pre")).to_have_text(
            " ".join(
                f"pytensor-bench {verb} {ends} -b '^{series}$'" for verb in ("compare", "explain")
            )
        )


def test_the_trend_is_the_geometric_mean_and_a_click_on_a_step_lists_what_moved(visit, site):
    page = visit("overview.html")
    lines = drawn(page)
    assert list(lines) == ["c", "numba", "jax", "compiling"]
    assert lines["c"][-1] == pytest.approx(math.sqrt(3 / 4), rel=0.03)
    assert lines["compiling"][-1] == pytest.approx(0.8, rel=0.03)
    expect(page.locator("#chart")).to_contain_text("3.1.1")
    click(page, "c", 4)
    expect(page.locator("#step h3")).to_contain_text("Change 4")
    expect(names(page, "#step")).to_have_text([SLOWER, FASTER])
    page.get_by_label("What moved").select_option(site.commits[6][:12])
    expect(page.locator("#step")).to_contain_text("it crashed")
    page.go_back()
    expect(page.locator("#step h3")).to_contain_text("Change 4")
    page.locator("#step h3 a").click()
    expect(page.locator("h1")).to_contain_text("Change 4")


def test_search_and_filters_work_from_the_keyboard_and_stay_in_the_link(visit, site):
    page = visit("changes.html")
    page.keyboard.press("/")
    page.keyboard.type("loops.max time_c")
    expect(names(page, "main")).to_have_text([FASTER])
    expect(page.get_by_text("None of them matches")).to_be_visible()
    page.reload()
    expect(names(page, "main")).to_have_text([FASTER])
    for commit in (site.commits[9], site.commits[9][:12]):
        page.get_by_role("searchbox").fill(commit)
        expect(page.locator("#present article:visible", has_text=ODD)).to_have_count(1)
        expect(page.locator("#faster")).to_be_hidden()
    page.get_by_role("searchbox").fill("")
    page.get_by_label("Kind of change").select_option("broken")
    expect(names(page, "main")).to_have_text([BROKEN, NEVER, CRASHING])


def test_search_finds_rows_beyond_the_overviews_limits(made, visit):
    truths = {f"a.W{n:02}.time_c": lambda at, n=n: 1 + at * (30 - n) for n in range(12)}
    made.describe(list(truths))
    made.store(0, truths), made.store(1, truths, [0])
    publish(made)
    page = visit("overview.html", made)
    expect(page.locator("article")).to_contain_text("4 more")
    expect(page.get_by_role("link", name="a.W11")).to_have_count(0)
    page.get_by_role("searchbox").fill("a.W11")
    expect(names(page, "#present")).to_have_text(["a.W11.time_c"])


def test_the_age_of_the_data_goes_on_in_a_tab_that_is_left_open(site, new_page):
    root = (site.folder / "html").as_uri()
    page = new_page(root)
    page.clock.install(time=datetime.datetime(2026, 1, 20, 0, 5, tzinfo=datetime.UTC))
    page.goto(f"{root}/commits/overview.html")
    expect(page.locator("#freshness")).to_have_text("just now last measured", use_inner_text=True)
    page.clock.fast_forward(4 * 86_400_000)
    expect(page.locator("#freshness.bad")).to_have_text(
        re.compile(r"4 days ago\s+last measured: this may be stale"), use_inner_text=True
    )


def test_each_kind_of_card_says_what_is_known_of_its_cause(made, visit):
    kinds = ("Found", "Between", "Drift", "Era")
    truths = {f"a.{kind}.time_c": lambda at: 2.0 if at else 1.0 for kind in kinds}
    made.describe(list(truths))
    made.store(0, truths)
    at, store = made.commits, ResultStore(made.results)
    causes = {
        "Found": Finding("step", "slower", *at[2:4], [at[3]], 2.0, leads=["A loop"], page="p.html"),
        "Drift": Finding("drift", "slower", at[1], at[5], ratio=2.0),
        "Era": Finding("era", "slower", at[6], at[6], ratio=2.0),
    }
    with editing(made, made.store(9, truths, [0])) as notes:
        for kind, cause in causes.items():
            notes.add_search(at[0], f"a.{kind}.time_c", SearchNote("1", "slower"), [cause])
    store.save_page("p.html", "<h1>Why</h1>")
    store.save_watch_state(WatchState("2026-01-02T00:00:00+00:00", at[9], "No index"))
    (made.folder / "accepted.toml").write_text(
        f'[[accepted]]\ncommit = "{at[3]}"\nreason = "Safer"'
    )
    publish(made)
    page = visit("overview.html", made)
    expect(page.get_by_role("alert")).to_have_text("The last watch failed (2026-01-02). No index")
    for kind, words in {
        "Found": f"^ ?{at[3][:8]} Change 3.*accepted: Safer.*explain.*A loop",
        "Between": f"^ ?Between {at[0][:8]} and {at[9][:8]}.*bisect",
        "Drift": f"^ ?Gradually, from {at[1][:8]} to {at[5][:8]}",
        "Era": f"^ ?The dependencies changed at {at[6][:8]}",
    }.items():
        text = page.locator("article", has_text=f"a.{kind}.").text_content()
        assert re.search(words, " ".join(text.split()))
    page = visit("workload.html#w=a.Found", made)
    click(page, "confirmed steps", 1)
    expect(page.locator("h1")).to_contain_text("Change 3")
    expect(page.locator(".banner")).to_contain_text("no results of its own")
    page.get_by_role("link", name="The explanation").click()
    expect(page.locator("h1")).to_have_text("Why")


def test_raw_results_alone_publish_as_unconfirmed_and_a_damaged_file_is_named(made, visit):
    made.describe([SLOWER, "loops.Sum.time_direct_numpy"])
    paths = [made.store(place, {SLOWER: TRUTHS[SLOWER]}, noise=0.01) for place in range(10)]
    paths[8].write_text("{")
    assert paths[8].name in publish(made).stderr
    page = visit("overview.html", made)
    expect(page.locator("[data-state=unconfirmed]")).to_contain_text(made.commits[4][:8])
    expect(page.locator(".tiles")).to_contain_text("0 series slower")
    expect(page.locator(".banner.mild")).to_contain_text("Nothing here has been paired")
    expect(page.get_by_role("alert")).to_contain_text(paths[8].name)
    assert paths[8].read_text() == "{"
    page = visit("workload.html#w=loops.Sum&show=gap", made)
    expect(page.get_by_role("status")).to_contain_text("no steady time beside direct code yet")
    expect(page.locator("#chart")).to_be_hidden()


def test_results_that_are_not_on_the_branch_are_counted_with_the_reason(tmp_path, visit):
    made = Generated(tmp_path / "bench", ["Change"] * 4)
    made.describe([SLOWER])
    paths = [made.store(place, {SLOWER: TRUTHS[SLOWER]}) for place in (1, 2, 3)]
    paths[2].write_text(paths[2].read_text().replace(made.commits[3], "f" * 40))
    git.output(made.repo, "update-ref", "refs/heads/main", made.commits[0])
    said = re.compile("3 commits are left out: 2 not on the first parents.*1 not in the repository")
    assert said.search(publish(made).stderr)
    page = visit("overview.html", made)
    expect(page.locator(".banner")).to_contain_text(said)
    expect(page.locator("main")).to_contain_text("Nothing is known")
    expect(visit("compare.html", made).locator("#trouble")).to_contain_text("fewer than two")
