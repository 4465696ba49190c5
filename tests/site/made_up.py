"""A made-up history with one of everything that the pages show."""

import json
import subprocess
import sys

from playwright.sync_api import expect

from pytensor_bench.revisions import git
from pytensor_bench.store.records import CodeChange, Record
from pytensor_bench.store.result_store import ResultStore
from scripts.generated import Generated

MARKUP = "<img src=x onerror=alert`1`>"
SLOWER, CRASHING, ODD = "loops.Sum.time_c", "loops.Sum.time_numba", f"odd.{MARKUP}.time_jax"
FASTER, UNDONE, BROKEN = (f"loops.Max.time_{each}" for each in ("c", "numba", "jax"))
NEVER, SAME, LATE = "more.Min.time_c", "more.Min.time_numba", "more.Late.time_c"
COMPILE = "stage.Cold.track_c"
DIRECT = {
    "loops.Sum.time_direct_numpy": 1e-6,
    "loops.Sum.time_direct_numba": 2e-6,
    "loops.Sum.time_direct_ring_numba": 3e-6,
    "loops.Max.time_direct_numpy": 1e-6,
}
TRUTHS = {
    SLOWER: lambda at: 3e-5 if at >= 10 else 2e-5 if at >= 4 else 1e-5,
    CRASHING: lambda at: None if at in (6, 7) else 2e-6,
    "loops.Sum.track_instructions_c": lambda _: 5e4,
    ODD: lambda at: 3e-5 if at >= 9 else 2e-5,
    FASTER: lambda at: 2.5e-6 if at >= 4 else 1e-5,
    UNDONE: lambda at: 8e-6 if at == 2 else 4e-6,
    BROKEN: lambda at: None if at >= 11 else 9e-6,
    NEVER: lambda _: None,
    SAME: lambda _: 5e-3,
    COMPILE: lambda at: 0.8 if at >= 8 else 1.0,
    **{name: lambda _, seconds=seconds: seconds for name, seconds in DIRECT.items()},
}
DIFF = f"--- generated code: sum\n@@ -1 +1 @@\n-quick()\n+slow({MARKUP})"


def publish(made):
    command = [sys.executable, "-m", "asv", "publish"]
    return subprocess.run(command, cwd=made.folder, capture_output=True, text=True)


def editing(made, path):
    return ResultStore(made.results).editing(Record.read(path))


def configure(made, **settings):
    file = made.folder / "asv.conf.json"
    file.write_text(json.dumps(json.loads(file.read_bytes()) | settings))


def everything(folder):
    subjects = [f"Change {place} {MARKUP} </script> \x1b[31m" for place in range(12)]
    made = Generated(folder, subjects)
    git.output(made.repo, "tag", "rel-3.1.1", made.commits[5])
    made.describe([*TRUTHS, LATE])
    for place in range(12):
        links = {0: [], 8: [5, 7]}.get(place, [place - 1])
        era, machine = ("numpy1", "old") if place < 2 else ("numpy2", "new")
        truths = TRUTHS | ({LATE: lambda _: 1e-5} if place >= 8 else {})
        with editing(made, made.store(place, truths, links, machine, era=era)) as notes:
            notes.measured = f"2026-01-{20 - place:02}T00:00:00.000+00:00"
            notes.signatures = {SAME: "same", SLOWER: str(TRUTHS[SLOWER](place))}
            for by_series in notes.pairs.values():
                by_series.pop(LATE, None)
                for pairs in by_series.values():
                    pairs.across_eras = place == 2
            if place == 4:
                change = CodeChange("1", ("generated code",), DIFF)
                notes.code = {made.commits[3]: {SLOWER: change}}
            if place == 10:
                placed = (SLOWER, CRASHING, FASTER, UNDONE, BROKEN, *DIRECT)
                notes.standings = {name: TRUTHS[name](place) for name in placed}
                notes.standing_versions = dict.fromkeys(placed, "1")
                notes.ops = {"loops.Sum": ["Elemwise", "Scan"], "loops.Max": ["Elemwise", "Max"]}
    configure(made, site_url="https://example.org/speed/")
    done = publish(made)
    assert done.returncode == 0, done.stderr
    return made


def drawn(page):
    """The values of each line of the chart."""
    expect(page.locator("#chart .scatterlayer .trace").first).to_be_attached(timeout=30_000)
    return page.evaluate("Object.fromEntries(chart.data.map((trace) => [trace.name, trace.y]))")


def spot(page, name, place):
    """Where a line's point is on the screen."""
    drawn(page)
    page.locator("#chart").scroll_into_view_if_needed()
    return page.evaluate(
        """([name, x]) => {
            const { xaxis, yaxis } = chart._fullLayout, box = chart.getBoundingClientRect();
            const trace = chart.data.find((each) => each.name === name);
            const y = trace.y[trace.x.indexOf(x)];
            return [box.x + xaxis._offset + xaxis.d2p(x), box.y + yaxis._offset + yaxis.d2p(y)];
        }""",
        [name, place],
    )


def click(page, name, place):
    """Plotly takes a click for the point that it has seen the pointer over."""
    x, y = spot(page, name, place)
    page.mouse.move(x, y)
    expect(page.locator(".hoverlayer .hovertext")).to_be_visible()
    page.mouse.click(x, y)
