"""The site that stock `asv publish` builds from made-up results, in Chromium with no network."""

import functools
import http.server
import re
import subprocess
import sys
import threading
from pathlib import Path
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from pytensor_bench._revisions import git
from scripts.generated import Generated

MARKUP = "<img src=x onerror=alert`1`>"
SLOWER, CRASHING, ODD = "loops.Sum.time_c", "loops.Sum.time_numba", f"odd.{MARKUP}.time_jax"
TRUTHS = {
    SLOWER: lambda at: 2e-5 if at >= 4 else 1e-5,
    CRASHING: lambda at: None if at in (6, 7) else 5e-6,
    "loops.Sum.time_direct_numpy": lambda _: 1e-6,
    "loops.Sum.track_instructions_c": lambda _: 5e4,
    ODD: lambda at: 3e-5 if at >= 9 else 2e-5,
}
PAGES = ["overview.html", "changes.html", "workload.html", "backends.html", "revisions.html"]


def publish(made):
    command = [sys.executable, "-m", "asv", "publish"]
    return subprocess.run(command, cwd=made.folder, capture_output=True, text=True)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    subjects = [f"Change {place} {MARKUP} </script> \x1b[31m" for place in range(12)]
    made = Generated(tmp_path_factory.mktemp("site é") / "bench", subjects)
    made.describe(list(TRUTHS))
    for place in range(12):
        links = {0: [], 8: [5, 7]}.get(place, [place - 1])
        era, machine = ("numpy1", "old") if place < 2 else ("numpy2", "new")
        made.store(place, TRUTHS, links, machine, era=era)
    assert publish(made).returncode == 0
    return made


@pytest.fixture
def visit(made, new_page):
    def open_page(name, **options):
        root = (made.folder / "html").as_uri()
        page = new_page(root, **options)
        page.goto(f"{root}/commits/{name}")
        return page

    return open_page


def drawn(page):
    expect(page.locator("#chart .scatterlayer .trace").first).to_be_attached()
    return page.evaluate("Object.fromEntries(chart.data.map((trace) => [trace.name, trace.y]))")


def test_the_first_screen_says_what_is_slower_since_when_by_how_much_and_how_fresh(visit, made):
    page = visit("overview.html", viewport={"width": 1280, "height": 720})
    worst = page.locator("article").first
    expect(worst).to_be_in_viewport(ratio=1)
    expect(worst).to_contain_text(
        re.compile(rf"{made.commits[4][:8]}.*{SLOWER}\s+(2\.0|1\.9).*still present", re.S)
    )
    expect(page.locator(".tiles")).to_contain_text("2 series slower")
    expect(page.locator("#freshness")).to_contain_text("may be stale")
    expect(page.locator("li", has_text="it crashed").first).to_contain_text("recovered by")


@pytest.mark.parametrize("name", PAGES)
def test_each_page_fits_a_phone_keeps_markup_as_text_and_has_no_dead_link(visit, made, name):
    page = visit(name, viewport={"width": 375, "height": 700})
    if name == "workload.html":
        page.get_by_label("Workload").select_option(f"odd.{MARKUP}")
        expect(page.locator("h1")).to_have_text(f"odd.{MARKUP}")
        drawn(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    expect(page.locator("img")).to_have_count(0)
    for link in page.eval_on_selector_all("a", "links => links.map((link) => link.href)"):
        path, fragment = Path(unquote(urlsplit(link).path)), urlsplit(link).fragment
        assert path.is_file(), link
        if fragment.startswith("w="):
            assert (
                unquote(fragment[2:].partition("&")[0])
                in (path.parent / "data/index.js").read_text()
            )
        elif fragment and path.name != "index.html":
            assert f'id="{fragment}"' in path.read_text(), link


def test_search_and_filters_work_from_the_keyboard_and_stay_in_the_link(visit):
    page = visit("overview.html")
    page.keyboard.press("/")
    page.keyboard.type("loops time_c")
    expect(page.locator("article:visible")).to_have_count(1)
    page.reload()
    expect(page.locator("article:visible")).to_contain_text(SLOWER)
    page.get_by_role("searchbox").fill("")
    page.get_by_label("Kind of change").select_option("broken")
    expect(page.locator("article:visible")).to_contain_text(CRASHING)


def test_the_chart_is_steady_where_raw_times_are_not_and_shows_its_gaps_and_marks(visit):
    page = visit("workload.html#w=loops.Sum")
    steady = drawn(page)
    flat = [value for value in steady["c"] if value][4:]
    assert max(flat) / min(flat) < 1.03
    assert steady["numba"][-6:-4] == [None, None]
    expect(page.locator("#failures")).to_contain_text("it crashed")
    expect(page.locator("#chart")).to_contain_text(re.compile("era numpy2.*new"))
    page.get_by_label("Raw").check()
    raw = drawn(page)
    assert max(raw["c"][4:]) / min(raw["c"][4:]) > 1.3
    assert "direct_numpy" in raw
    page.get_by_label("Instructions").check()
    assert min(drawn(page)["c"]) > 1000


def test_a_link_keeps_the_zoom_the_metric_and_the_hidden_lines(visit):
    page = visit("workload.html#w=loops.Sum&show=raw")
    drawn(page)
    page.get_by_label("numba", exact=True).uncheck()
    box = page.locator("#chart .nsewdrag").first.bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.3, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.7, box["y"] + 50, steps=5)
    page.mouse.up()
    expect(page).to_have_url(re.compile("from="))
    again = visit(page.url.rpartition("commits/")[2])
    assert set(drawn(again)) >= {"c", "direct_numpy"} and "numba" not in drawn(again)
    low, high = again.evaluate("chart.layout.xaxis.range")
    assert 2 < low < high < 9


def test_the_theme_follows_the_system_and_the_button(visit):
    def background(page):
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    light, dark = visit("overview.html"), visit("overview.html", color_scheme="dark")
    assert background(light) != background(dark)
    light.get_by_role("button", name="Theme").press("Enter")
    assert background(light) == background(dark)


def test_the_feed_has_each_confirmed_change_with_markup_as_text(made):
    entries = ElementTree.parse(made.folder / "html/commits/feed.xml").findall("{*}entry")
    titles = " ".join(entry.findtext("{*}title") for entry in entries)
    assert all(part in titles for part in (f"{SLOWER} is slower", f"{CRASHING} is broken", MARKUP))


def test_under_a_sub_path_the_index_leads_to_our_pages_and_they_to_asvs_and_back(made, new_page):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=made.folder.parent)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        root = f"http://127.0.0.1:{server.server_port}/bench/html/"
        page = new_page(root)
        page.goto(root)
        expect(page.get_by_role("link")).to_have_text(["PyTensor's commits"])
        page.get_by_role("link").click()
        page.get_by_role("link", name="asv").click()
        expect(page.locator("#summarygrid-display")).to_contain_text("Sum.time_c")
        expect(page.locator("#summarygrid-display img")).to_have_count(0)
        page.get_by_role("link", name="Overview").click()
        expect(page.locator(".tiles")).to_be_visible()
        server.shutdown()


def test_raw_results_alone_publish_as_unconfirmed_and_a_damaged_file_is_named(tmp_path, new_page):
    made = Generated(tmp_path / "bench", ["Change"] * 12)
    made.describe([SLOWER])
    paths = [made.store(place, {SLOWER: TRUTHS[SLOWER]}, noise=0.01) for place in range(12)]
    paths[9].write_text("{")
    assert paths[9].name in publish(made).stderr
    page = new_page(made.folder.as_uri())
    page.goto((made.folder / "html/commits/overview.html").as_uri())
    expect(page.locator("[data-state=unconfirmed]")).to_contain_text(made.commits[4][:8])
    expect(page.locator(".tiles")).to_contain_text("0 series slower")
    expect(page.get_by_role("alert")).to_contain_text(paths[9].name)
    assert paths[9].read_text() == "{"


def test_results_that_are_not_on_the_branch_are_counted_with_the_reason(tmp_path, new_page):
    made = Generated(tmp_path / "bench", ["Change"] * 4)
    made.describe([SLOWER])
    paths = [made.store(place, {SLOWER: TRUTHS[SLOWER]}) for place in (1, 2, 3)]
    paths[2].write_text(paths[2].read_text().replace(made.commits[3], "f" * 40))
    git.output(made.repo, "update-ref", "refs/heads/main", made.commits[0])
    said = re.compile("3 commits are left out: 2 not on the first parents.*1 not in the repository")
    assert said.search(publish(made).stderr)
    page = new_page(made.folder.as_uri())
    page.goto((made.folder / "html/commits/overview.html").as_uri())
    expect(page.locator(".banner")).to_contain_text(said)
    expect(page.locator("main")).to_contain_text("Nothing is known")
