"""What holds for every page, in Chromium with no network."""

import re
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from tests.site.made_up import CRASHING, MARKUP, SLOWER, configure, drawn, publish

PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}
LOADED = {
    "overview.html#step=STEP": "#step h3",
    "changes.html": "article",
    "workloads.html": ".chips",
    f"workload.html#w=odd.{MARKUP}": "#chart .trace",
    "compare.html#base=FIRST": "#verdicts li",
    "backends.html": ".gap",
    "revisions.html": "li",
    "commit/STEP.html": ".diff",
}


@pytest.mark.parametrize("name", LOADED)
def test_each_page_fits_a_phone_keeps_markup_as_text_and_has_no_dead_link(visit, site, name):
    address = name.replace("STEP", site.commits[4][:12]).replace("FIRST", site.commits[0])
    page = visit(address, **PHONE)
    expect(page.locator(LOADED[name]).first).to_be_attached(timeout=30_000)
    page.eval_on_selector_all("details", "all => all.forEach((each) => (each.open = true))")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    expect(page.locator("img")).to_have_count(0)
    for link in set(page.eval_on_selector_all("a", "links => links.map((link) => link.href)")):
        if not link.startswith("https://github.com/"):
            path, fragment = Path(unquote(urlsplit(link).path)), urlsplit(link).fragment
            assert path.is_file(), link
            for workload in parse_qs(fragment).get("w", []):
                assert workload in (path.parent / "data/workloads.js").read_text()
            if fragment and "=" not in fragment and path.name != "index.html":
                assert f'id="{fragment}"' in path.read_text(), link


def test_skipping_to_the_content_keeps_the_view(visit):
    page = visit("changes.html#q=Sum")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_be_focused()
    assert page.url.endswith("#q=Sum")


def test_the_theme_follows_the_system_and_the_button(visit):
    def background(page):
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    light, dark = visit("changes.html"), visit("changes.html", color_scheme="dark")
    assert background(light) != background(dark)
    light.get_by_role("button", name="Theme").press("Enter")
    assert background(light) == background(dark)


def test_workloads_are_found_by_group_op_backend_and_words(visit):
    page = visit("workloads.html")

    def found():
        links = page.locator("[data-row]:visible a")
        return links.evaluate_all("links => links.map((link) => link.ariaLabel)")

    page.get_by_label("Op", exact=True).select_option("Elemwise")
    assert found() == ["loops.Max", "loops.Sum"]
    page.get_by_label("Backend").select_option("jax")
    assert found() == ["loops.Max"]
    page.get_by_label("Group").select_option("more")
    expect(page.get_by_text("No workload matches")).to_be_visible()
    page.go_back()
    page.go_back()
    expect(page.get_by_label("Backend")).to_have_value("")
    page.get_by_role("searchbox").fill("scan")
    assert found() == ["loops.Sum"]
    page.get_by_role("link", name="loops.Sum").click()
    assert "c" in drawn(page)


def test_backends_are_in_the_order_of_the_worst_in_view_and_a_broken_one_has_no_ratio(visit):
    page = visit("backends.html")
    headings = page.locator("h3:visible a")
    expect(headings).to_have_text(["loops.Max", "loops.Sum"])
    expect(page.locator("[data-backend=jax]")).to_have_text(
        re.compile(r"jax\s+it crashed\s+broken")
    )
    page.get_by_label("Backend").select_option("c")
    expect(headings).to_have_text(["loops.Sum", "loops.Max"])
    page.get_by_label("Backend").select_option("numba")
    expect(headings).to_have_text(["loops.Max", "loops.Sum"])
    headings.first.click()
    assert drawn(page)["numba"][-1] == pytest.approx(4, rel=0.03)
    expect(page.get_by_label("Over direct code")).to_be_checked()


def test_revisions_are_searched_mark_an_era_and_answer_to_any_length_of_hash(visit, site):
    page = visit("revisions.html")
    expect(page.locator("li", has_text="era numpy2 starts")).to_contain_text(site.commits[2][:8])
    page.get_by_role("searchbox").fill(site.commits[7])
    expect(page.locator("li:visible")).to_have_text([re.compile("Change 7")])
    for length in (8, 12, 40):
        page = visit(f"revisions.html#{site.commits[3][:length]}")
        expect(page.locator("li:target")).to_contain_text("Change 3")


def test_a_commits_page_has_its_changes_of_speed_and_of_code_and_its_neighbours(visit, site):
    page = visit(f"commit/{site.commits[4][:12]}.html")
    expect(page.locator("article .badge")).to_have_text(["slower", "faster"])
    expect(page.locator("main")).to_contain_text(
        re.compile(r"1 series with other code than on \w+, 1 with identical code")
    )
    expect(page.locator(".diff .added")).to_have_text(f"+slow({MARKUP})")
    page.locator("[rel=next]").click()
    expect(page.locator("h1")).to_contain_text("3.1.1")
    expect(page.locator("main")).to_contain_text("No change is confirmed among the 9 series")
    page = visit(f"commit/{site.commits[9][:12]}.html")
    expect(page.locator(".warning")).to_contain_text("For 1 series there are raw times alone")
    page = visit(f"commit/{site.commits[2][:12]}.html")
    expect(page.locator(".banner")).to_contain_text("from the era numpy1 to numpy2")


def test_the_feed_has_reasons_warnings_whole_links_and_the_dates_of_the_findings(site):
    entries = ElementTree.parse(site.folder / "html/commits/feed.xml").findall("{*}entry")
    by_commit = {site.commits.index(each.findtext("{*}id")[-40:]): each for each in entries}
    titles = " ".join(entry.findtext("{*}title") for entry in entries)
    assert all(part in titles for part in (f"{SLOWER} is slower", f"{CRASHING} is broken", MARKUP))
    assert "it crashed" in by_commit[6].findtext("{*}summary")
    warned = [at for at, each in by_commit.items() if "dependencies" in each.findtext("{*}summary")]
    assert warned == [2]
    link = by_commit[4].find("{*}link").get("href")
    assert link == f"https://example.org/speed/commit/{site.commits[4][:12]}.html"
    # The older commits were measured last.
    assert list(by_commit) == sorted(by_commit)
    assert by_commit[4].findtext("{*}updated").startswith("2026-01-17")


def test_a_site_url_that_is_none_gets_one_clear_error(made):
    made.describe([SLOWER])
    made.store(0, {SLOWER: lambda _: 1.0})
    configure(made, site_url="example.org")
    done = publish(made)
    assert done.returncode and '"site_url" is not a web address' in done.stdout + done.stderr


def test_under_a_sub_path_the_index_leads_to_our_pages_and_they_to_asvs_and_back(
    site, new_page, serve
):
    root = f"{serve(site.folder.parent)}bench/html/"
    page = new_page(root)
    page.goto(root)
    expect(page.get_by_role("link")).to_have_text(["PyTensor's commits"])
    page.get_by_role("link").click()
    page.get_by_role("link", name="asv").click()
    grid = page.locator("#summarygrid-display")
    expect(grid).to_contain_text("Sum.time_c")
    expect(grid.locator("img")).to_have_count(0)
    for name, rows in ("Regressions", "#regressions-body"), ("Benchmark list", "#summarylist-body"):
        page.get_by_role("link", name=name).click()
        expect(page.locator(rows)).to_contain_text(SLOWER)
        page.go_back()
        expect(grid).to_be_visible()
    page.get_by_role("link", name="Overview").click()
    expect(page.locator(".tiles")).to_be_visible()
