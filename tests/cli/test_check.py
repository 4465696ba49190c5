import json


def test_a_crash_in_a_real_release_is_reported_and_the_rest_goes_on(shell):
    selection = r"Fibonacci\.time_(numba|direct_numba|torch)\(1000"
    done = shell.bench("check", "3.0.7", "-b", selection, "--json", "c.json", "--markdown", "c.md")
    report = json.loads((shell.folder / "c.json").read_bytes())
    results = {row["benchmark"].split(".")[2]: row for row in report["results"]}
    assert (done.returncode, report["format"], report["versions"]["numba"]) == (1, 1, "0.65.1")
    assert {name: row["status"] for name, row in results.items()} == {
        "time_numba(1000)": "broken",
        "time_direct_numba(1000)": "ok",
        "time_torch(1000)": "skipped",
    }
    assert "Segmentation fault" in results["time_numba(1000)"]["reason"]
    assert "the torch backend has no Scan" in (shell.folder / "c.md").read_text()
