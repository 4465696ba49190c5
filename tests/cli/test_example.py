"""The recorded results that `init --example` shows."""

import re

import pytest
from playwright.sync_api import expect

from pytensor_bench.cli.example import ARCHIVE
from pytensor_bench.revisions import archives
from pytensor_bench.store import records

LABEL = re.compile(
    r"Example results, recorded on \d{4}-\d\d-\d\d on epyc-2core \(AMD .*, 2 cores\)"
)


@pytest.fixture(scope="module")
def shell(new_shell):
    shell = new_shell()
    assert "html/example/overview.html" in shell.bench("init", ".", "--example").stdout
    return shell


def stored(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.json")}


def test_it_is_small_and_names_no_folder_of_the_machine_that_recorded_it():
    files = archives.of_file(ARCHIVE)
    assert ARCHIVE.stat().st_size <= 3e6 and len(files) > 3
    assert not [name for name, text in files.items() if re.search(rb"/(root|home|tmp)/", text)]


def test_every_page_says_whose_results_they_are_and_a_real_regression_is_drawn(shell, new_page):
    root = (shell.folder / "html").as_uri()
    page = new_page(root)
    page.goto(f"{root}/index.html")
    page.get_by_role("link", name="An example").click()
    expect(page.locator("main")).to_contain_text("Fibonacci")
    for name in (
        "overview",
        "changes",
        "backends",
        "revisions",
        "compare",
        "workloads",
        "workload",
    ):
        page.goto(f"{root}/example/{name}.html")
        expect(page.locator(".banner").first).to_have_text(LABEL)
    expect(page.locator(".plot-container").first).to_be_attached(timeout=30_000)
    assert LABEL.search((shell.folder / "html/example/data/asv-notices.js").read_text())


def test_each_gap_to_direct_code_has_a_colour_the_blas_rows_too(shell, new_page):
    root = (shell.folder / "html").as_uri()
    page = new_page(root)
    page.goto(f"{root}/example/backends.html")
    expect(page.locator("[data-row]", has_text="blas c")).to_have_count(1)
    colours = page.locator("[data-row] .dot").evaluate_all(
        "dots => dots.map(dot => getComputedStyle(dot).backgroundColor)"
    )
    assert len(colours) > 10 and "rgba(0, 0, 0, 0)" not in colours


def test_it_never_mixes_with_the_users_own_results(shell):
    example = stored(shell.folder / "example-results")
    assert "has no results yet" in shell.bench("publish").stderr
    assert shell.bench("run", "3.1.2", "-b", r"Keywords\.time_direct_numpy").returncode == 0
    own = stored(shell.folder / "results")
    assert [each.machine for each in records.read_all(shell.folder / "results/releases")] == [
        "bench"
    ]
    assert "epyc-2core" not in (shell.folder / "html/releases/index.json").read_text()
    assert not LABEL.search((shell.folder / "html/releases/overview.html").read_text())

    assert shell.bench("init", ".", "--example").returncode == 0
    assert stored(shell.folder / "example-results") == example
    assert stored(shell.folder / "results") == own
    assert '"bench"' not in (shell.folder / "html/example/index.json").read_text()
