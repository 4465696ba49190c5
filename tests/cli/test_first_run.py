"""The README's first command. What its times are is for the benchmarks to say."""

import pytest
from playwright.sync_api import expect

from pytensor_bench.cli.run import FIRST_RELEASES
from tests.site.made_up import drawn


@pytest.mark.slow
def test_the_first_run_gives_its_bound_and_fills_every_view(shell, new_page):
    done = shell.report("run")
    assert [each["label"] for each in done.data["revisions"]] == list(FIRST_RELEASES)
    values = [row["value"] for each in done.data["revisions"] for row in each["results"]]
    assert len(values) == 32 and all(values)
    assert "is slower by more than" in done.stdout.splitlines()[0]
    root = (shell.folder / "html/releases").as_uri()
    page = new_page(root)
    page.goto(f"{root}/overview.html")
    assert {name: len(line) for name, line in drawn(page).items()} == {"c": 4, "numba": 4, "jax": 4}
    page.goto(f"{root}/backends.html")
    expect(page.locator("[data-row] .dot")).to_have_count(6)
    page.locator("h3 a").first.click()
    assert set(drawn(page)) >= {"c", "numba", "jax"}
    expect(page.get_by_label("Over direct code")).to_be_checked()
    expect(page.locator("#lists")).to_contain_text("Its Ops")
