import ast

import pytest

from pytensor_bench._system import bundle

HOST = bundle.ROOT / "pytensor_bench"
MEASURED = {"benchmarks", "pytensor", "numba", "jax", "torch", "numpy", "scipy"}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def offenders(folder, banned):
    files = list((bundle.ROOT / folder).rglob("*.py"))
    assert files
    return {
        str(path.relative_to(bundle.ROOT))
        for path in files
        for name in imports(path)
        if any(f"{name}.".startswith(f"{prefix}.") for prefix in banned)
    }


def test_the_host_imports_nothing_that_is_measured():
    assert not offenders("pytensor_bench", MEASURED)


def test_the_benchmarks_import_neither_the_host_nor_a_backend_directly():
    assert not offenders("benchmarks", {"pytensor_bench", "asv", *MEASURED - {"numpy"}})


def test_only_the_bridge_imports_asv():
    users = offenders("pytensor_bench", {"asv"})
    assert users
    assert all(path.startswith("pytensor_bench/asv_bridge/") for path in users)


FLOW = [
    "_system",
    "_model",
    "_stats",
    "_revisions",
    "environments",
    "_measure",
    "_explain",
    "_bisect",
    "_store",
    "_analysis",
    "_jobs",
    "reports",
    "site",
    "github",
    "asv_bridge",
    "_cli",
    "_released",
]


def test_every_part_of_the_host_has_its_place_in_the_flow():
    parts = {path.relative_to(HOST).parts[0] for path in HOST.rglob("*.py")}
    assert parts == {*FLOW, "__init__.py", "__main__.py"}


@pytest.mark.parametrize("package", FLOW)
def test_a_package_imports_only_those_before_it(package):
    """So none uses the old place of a released name either."""
    names = {name for path in (HOST / package).rglob("*.py") for name in imports(path)}
    used = {name.split(".")[1] for name in names if name.startswith("pytensor_bench.")}
    assert used <= set(FLOW[: FLOW.index(package) + 1])


def test_verdicts_do_no_input_or_output():
    assert not offenders("pytensor_bench/_stats", {"os", "pathlib", "subprocess", "time", "sys"})
