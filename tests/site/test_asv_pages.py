"""asv's own graphs and Regressions page, where raw times say the opposite of the pairs."""

import functools
import http.server
import json
import subprocess
import sys
import threading

import pytest
from playwright.sync_api import expect

from pytensor_bench.stats.pairs import Pairs
from pytensor_bench.store.records import Record
from pytensor_bench.store.result_store import ResultStore
from scripts.generated import Generated
from tests.site.made_up import drawn

SLOWER, FASTER, UNDONE, UNPAIRED = (f"loops.{name}.time_c" for name in ("A", "B", "C", "D"))
COUNTED = "loops.D.track_instructions_c"
NEW_MACHINES_SLOWNESS = 5
PAIRED = {
    SLOWER: lambda at: 1.92e-5 if at >= 6 else 1e-5,
    FASTER: lambda at: 0.7e-5 if at >= 3 else 1e-5,
    UNDONE: lambda at: 2e-5 if at in (2, 3) else 1e-5,
}
RAW = {
    SLOWER: lambda at: 1e-5,
    FASTER: lambda at: 3e-5 if at >= 3 else 1e-5,
    UNDONE: lambda at: 1e-5,
    UNPAIRED: lambda at: 8e-5 if at >= 6 else 4e-5,
    COUNTED: lambda at: 6e4 if at >= 3 else 5e4,
}


def published(folder, second_machine_from=99, paired=PAIRED, **config):
    made = Generated(folder / "bench", [f"Change {place}" for place in range(10)])
    made.describe(list(RAW))
    for place in range(10):
        machine = "new" if place >= second_machine_from else "old"
        path = made.store(place, paired, [place - 1] if place else [], machine)
        pace = NEW_MACHINES_SLOWNESS if machine == "new" else 1
        document = json.loads(path.read_bytes())
        document["results"] = {
            name: [[pace * raw(place)], [], "1", place] for name, raw in RAW.items()
        }
        path.write_text(json.dumps(document))
    file = made.folder / "asv.conf.json"
    file.write_text(json.dumps(json.loads(file.read_bytes()) | config))
    subprocess.run([sys.executable, "-m", "asv", "publish"], cwd=made.folder, check=True)
    made.site = made.folder / "html/commits"
    return made


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    return published(tmp_path_factory.mktemp("site"))


def regressions(made):
    commit_at = json.loads((made.site / "index.json").read_bytes())["revision_to_hash"]
    return {
        entry[0]: [(made.commits.index(commit_at[str(at)]), b / a) for _, at, a, b in entry[6]]
        for entry in json.loads((made.site / "regressions.json").read_bytes())["regressions"]
    }


def graph(made, name, machine="old"):
    [path] = made.site.glob(f"graphs/**/machine-{machine}/**/{name}.json")
    return [value for _, value in json.loads(path.read_bytes())]


def test_only_confirmed_slowdowns_that_stand_and_steps_in_counts_are_regressions(made):
    assert regressions(made) == {
        SLOWER: [(6, pytest.approx(1.92, rel=0.02))],
        COUNTED: [(3, pytest.approx(1.2))],
    }
    feed = (made.site / "regressions.xml").read_text()
    assert (SLOWER in feed, FASTER in feed, UNPAIRED in feed) == (True, False, False)


def test_a_slowdown_across_machines_is_listed_once_and_each_keeps_its_own_times(tmp_path):
    made = published(tmp_path, second_machine_from=6)
    assert regressions(made)[SLOWER] == [(6, pytest.approx(1.92, rel=0.02))]
    assert graph(made, SLOWER) == pytest.approx([1e-5] * 6, rel=0.03)
    assert graph(made, SLOWER, "new") == pytest.approx([NEW_MACHINES_SLOWNESS * 1e-5] * 4, rel=0.03)


def test_pairs_elsewhere_on_a_line_of_counts_do_not_hide_a_step_in_it(tmp_path):
    paired_from_six = {COUNTED: lambda at: 6e4 if at >= 6 else None}
    made = published(tmp_path, paired=paired_from_six)
    assert regressions(made) == {COUNTED: [(3, pytest.approx(1.2))]}


@pytest.mark.parametrize(
    "config", [{"regressions_thresholds": {".*": 1.5}}, {"regressions_first_commits": {".*": None}}]
)
def test_the_configs_own_limits_on_regressions_still_hold(tmp_path, config):
    assert regressions(published(tmp_path, **config)) == {}


def test_graphs_follow_the_pairs_where_there_are_any_and_are_raw_elsewhere(made):
    for name, truth in PAIRED.items():
        values = graph(made, name)
        wanted = [truth(at) / truth(0) for at in range(10)]
        assert [each / values[0] for each in values] == pytest.approx(wanted, rel=0.03)
    assert graph(made, UNPAIRED) == [RAW[UNPAIRED](at) for at in range(10)]


def test_the_list_calls_only_a_confirmed_change_recent(made):
    [path] = made.site.glob("graphs/**/summary.json")
    rows = {row["name"]: row for row in json.loads(path.read_bytes())}
    assert rows[FASTER]["last_value"] / rows[FASTER]["prev_value"] == pytest.approx(0.7, rel=0.03)
    assert (rows[UNPAIRED]["prev_value"], rows[UNPAIRED]["last_value"]) == (None, 8e-5)


def test_each_page_says_what_is_raw_and_leads_to_the_raw_times(made, new_page):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=made.site)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        root = f"http://127.0.0.1:{server.server_port}/"
        page = new_page(root)
        notice = page.locator("#notice")
        page.goto(f"{root}index.html")
        expect(notice).to_contain_text("Of 40 points, 30 are steady")
        page.get_by_role("link", name="Regressions").click()
        expect(page.locator("#regressions-body tr", has_text=SLOWER)).to_contain_text("1.9")
        expect(notice).to_contain_text("1 unconfirmed step. Not looked at: 9 points")
        page.goto(f"{root}index.html#{UNPAIRED}")
        expect(notice).to_contain_text("These are raw times")
        page.goto(f"{root}index.html#{FASTER}")
        expect(notice).to_contain_text("These are steady times")
        notice.get_by_role("link", name="Raw times").click()
        # A click does not wait for the scripts of the next page, and Plotly is slow to load.
        page.wait_for_url(lambda url: "workload.html" in url)
        expect(page.locator("#caption")).to_contain_text("As asv measured it")
        drawn(page)
        assert page.evaluate("chart.data[0].y") == [RAW[FASTER](at) for at in range(10)]
        server.shutdown()


def test_pairs_from_a_machine_that_has_no_result_of_the_commit_are_published(tmp_path):
    made = published(tmp_path, paired={SLOWER: lambda at: 1e-5 if at < 6 else None})
    path = made.store(6, {SLOWER: lambda _: 1e-5}, machine="old")
    store, machine = ResultStore(made.results), {"machine": "pairing", "cpu": "an abacus"}
    with store.editing(store.record_on(machine, Record.read(path))) as notes:
        notes.pairs[made.commits[5]] = {SLOWER: Pairs("1", 0.005, False, [0.69, 0.7] * 5)}
    subprocess.run([sys.executable, "-m", "asv", "publish"], cwd=made.folder, check=True)
    assert regressions(made)[SLOWER] == [(6, pytest.approx(2, rel=0.01))]
    assert "Pairs on pairing" in (made.site / f"commit/{made.commits[6][:12]}.html").read_text()
