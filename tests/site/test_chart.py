"""A workload's chart."""

import re
import shutil

from playwright.sync_api import expect

from pytensor_bench.site.charts import Workload
from tests.site.made_up import CRASHING, SLOWER, click, drawn, spot

SUM = "workload.html#w=loops.Sum"


def test_it_is_steady_where_raw_times_are_not_and_shows_its_gaps_and_marks(visit):
    page = visit(SUM)
    steady = drawn(page)
    flat = [value for value in steady["c"] if value][4:10]
    assert max(flat) / min(flat) < 1.03
    assert steady["numba"][-6:-4] == [None, None]
    expect(page.locator("#failures")).to_contain_text("it crashed")
    for words in ("era numpy2", "new", "3.1.1", "2023-11-15"):
        expect(page.locator("#chart")).to_contain_text(words)
    styles = page.evaluate("chart.data.flatMap(({ line }) => line ? line.color + line.dash : [])")
    assert len(styles) == len(set(styles)) == 5
    page.get_by_label("Raw").check()
    raw = drawn(page)
    assert max(raw["c"][4:10]) / min(raw["c"][4:10]) > 1.3
    assert "direct_numpy" in raw
    page.get_by_label("Instructions").check()
    assert min(drawn(page)["c"]) > 1000


def test_the_axis_has_units(visit):
    page = visit("workload.html#w=more.Min")
    drawn(page)
    ticks = page.locator(".ytick").all_text_contents()
    assert len(ticks) > 2 and all(re.fullmatch(r"[\d.]+ ms", each) for each in ticks)


def test_a_confirmed_step_is_marked_and_any_point_leads_to_its_commit(visit, site):
    page = visit(SUM)
    drawn(page)
    assert page.evaluate("chart.data.find((each) => each.name == 'confirmed steps').x") == [4, 10]
    for line, place in ("confirmed steps", 4), ("c", 7):
        click(page, line, place)
        expect(page.locator("h1")).to_contain_text(f"Change {place}")
        page.go_back()
    expect(page.locator("#changes article", has_text=SLOWER).last).to_contain_text("Change 4")
    page = visit("workload.html#w=loops.Max")
    expect(page.locator("#changes .warning")).to_contain_text("dependencies changed")


def test_a_link_keeps_the_zoom_the_metric_and_the_hidden_lines_and_the_command_follows(visit, site):
    page = visit(f"{SUM}&show=raw")
    drawn(page)
    expect(page.locator("#command pre")).to_contain_text(CRASHING)
    page.get_by_label("numba", exact=True).uncheck()
    (left, y), (right, _) = spot(page, "c", 3), spot(page, "c", 8)
    page.mouse.move(left, y)
    page.mouse.down()
    page.mouse.move(right, y, steps=5)
    page.mouse.up()
    expect(page).to_have_url(re.compile("from="))
    again = visit(page.url.rpartition("commits/")[2])
    assert set(drawn(again)) >= {"c", "direct_numpy"} and "numba" not in drawn(again)
    assert again.evaluate("chart.layout.xaxis.range") == [2.6, 8.4]
    expect(again.locator("#command pre")).to_have_text(
        f"pytensor-bench compare {site.commits[3][:12]} {site.commits[8][:12]} -b '^{SLOWER}$'"
    )
    again.get_by_role("button", name="Show all").click()
    expect(again).not_to_have_url(re.compile("from="))


def test_back_and_forward_go_through_the_charts(visit):
    page = visit(SUM)
    drawn(page)
    page.get_by_label("Raw").check()
    page.get_by_label("Workload").select_option("loops.Max")
    expect(page.get_by_label("jax")).to_be_visible()
    page.go_back()
    expect(page.locator("h1")).to_have_text("loops.Sum")
    expect(page.get_by_label("Raw")).to_be_checked()
    page.go_back()
    expect(page.get_by_label("Steady")).to_be_checked()
    page.go_forward(), page.go_forward()
    expect(page.get_by_label("jax")).to_be_visible()


def test_on_a_phone_a_drag_scrolls_and_a_tooltip_goes_with_its_chart(visit):
    page = visit(SUM, viewport={"width": 375, "height": 667}, has_touch=True, is_mobile=True)
    x, y = spot(page, "c", 7)
    page.touchscreen.tap(x, y)
    expect(page.locator(".hovertext")).to_contain_text("Change 7")
    expect(page.get_by_role("link", name="Open this point")).to_be_visible()
    before, device = page.evaluate("scrollY"), page.context.new_cdp_session(page)
    for kind, rise in ("touchStart", 0), ("touchMove", 40), ("touchMove", 90), ("touchEnd", None):
        points = [] if rise is None else [{"x": x, "y": y - rise}]
        device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    page.wait_for_function(f"scrollY > {before}")
    page.get_by_label("Workload").select_option("loops.Max")
    expect(page.get_by_label("jax")).to_be_visible()
    expect(page.locator(".hovertext")).to_have_count(0)


def test_a_workload_whose_data_does_not_load_shows_no_other_chart(site, new_page, tmp_path):
    copy = shutil.copytree(site.folder / "html/commits", tmp_path / "site")
    (copy / Workload("loops.Max").file).write_text("")
    page = new_page(copy.as_uri())
    page.goto(f"{copy.as_uri()}/{SUM}")
    drawn(page)
    page.get_by_label("Workload").select_option("loops.Max")
    expect(page.get_by_role("status")).to_contain_text("could not be loaded")
    expect(page.locator("#chart")).to_be_hidden()
    expect(page.locator("article")).to_have_count(0)
    page.go_back()
    expect(page.locator("#chart")).to_be_visible()
