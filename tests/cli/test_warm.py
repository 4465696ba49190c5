import pytest


@pytest.mark.slow
def test_a_layer_counts_as_used_even_if_its_signatures_are_known(shell, on_release):
    warm = "warm", "3.4.1", "-b", r"^pymc_models\.Hierarchical\.time_jax"
    assert shell.bench(*warm).returncode == 0
    marks = [each.folder / ".complete" for each in on_release("3.4.1").install._layers("pymc")]
    before = [mark.stat().st_mtime_ns for mark in marks]
    assert "Reading the code" not in shell.bench(*warm).stderr
    assert all(mark.stat().st_mtime_ns > old for mark, old in zip(marks, before, strict=True))
