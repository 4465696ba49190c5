import ast

import pytest

from pytensor_bench import bundle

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
    "histories",
    "environments",
    "measuring",
    "explaining",
    "searching",
    "tracking",
    "reports",
    "site",
    "github",
    "asv_bridge",
    "commands",
]


@pytest.mark.parametrize("package", FLOW[:-1])
def test_imports_point_against_the_flow_of_data(package):
    later = {f"pytensor_bench.{name}" for name in FLOW[FLOW.index(package) + 1 :]}
    assert not offenders(f"pytensor_bench/{package}", later)


def test_verdicts_do_no_input_or_output():
    assert not offenders("pytensor_bench/verdicts", {"os", "pathlib", "subprocess", "time", "sys"})
