import pytest

from pytensor_bench.system import cache


@pytest.mark.slow
def test_a_layer_counts_as_used_even_if_its_signatures_are_known(shell, on_release):
    warm = "warm", "3.4.1", "-b", r"^pymc_models\.Hierarchical\.time_jax"
    assert shell.bench(*warm).returncode == 0
    marks = [each.folder / ".complete" for each in on_release("3.4.1").install.layers("pymc")]
    before = [mark.stat().st_mtime_ns for mark in marks]
    assert "Reading the code" not in shell.bench(*warm).stderr
    assert all(mark.stat().st_mtime_ns > old for mark, old in zip(marks, before, strict=True))


@pytest.mark.slow
def test_after_warming_a_runner_compiles_nothing_of_the_bases(shell, tmp_path):
    """A runner gets the shared code, and no installs."""
    for kind in ("stacks", "archives", "extensions", "objects"):
        (tmp_path / kind).symlink_to(cache.root() / kind)
    chosen, own = (
        ("-b", r"CumulativeSum\.time_(numba|jax)\(16"),
        {"PYTENSOR_BENCH_CACHE": str(tmp_path)},
    )
    assert "code of 2, 2 of them new" in shell.bench("warm", "3.4.1", *chosen, **own).stdout
    assert "code of 2, 0 of them new" in shell.bench("warm", "3.4.1", *chosen, **own).stdout
    warmed = set(tmp_path.glob("jitted/*/timed/*"))
    assert shell.bench("cache", "--clear", "installs", **own).returncode == 0
    assert shell.bench("backends", "3.4.1", *chosen, **own).returncode == 0
    assert warmed and set(tmp_path.glob("jitted/*/timed/*")) == warmed
    assert shell.bench("cache", "--clear", "jitted", **own).returncode == 0
    assert not list(tmp_path.glob("jitted/*"))
