import ast
import graphlib
import re

import pytest

from pytensor_bench.system import bundle

HOST = bundle.ROOT / "pytensor_bench"
STORED_TYPES = (
    "store.records.Record",
    "store.records.Reading",
    "store.records.CodeChange",
    "store.versions.Versions",
    "store.records.SearchNote",
    "store.accepted.Accepted",
    "store.watch_state.WatchState",
)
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
    *["system", "model", "stats", "revisions", "environments", "measure", "signatures", "store"],
    *["analysis", "plans", "explain", "reports", "site", "github", "asv_bridge", "cli"],
]
HARNESS = ["api", "reading", "timing", "sharing", "backends", "signature", "sources", "worker"]


def test_every_part_of_the_host_has_its_place_in_the_flow():
    parts = {path.relative_to(HOST).parts[0] for path in HOST.rglob("*.py")}
    assert parts == {*FLOW, "__init__.py", "__main__.py"}


@pytest.mark.parametrize("package", FLOW)
def test_a_package_imports_only_those_before_it(package):
    names = {name for path in (HOST / package).rglob("*.py") for name in imports(path)}
    used = {name.split(".")[1] for name in names if name.startswith("pytensor_bench.")}
    assert used <= set(FLOW[: FLOW.index(package) + 1])


@pytest.mark.parametrize("package", ["model", "stats", "analysis"])
def test_what_is_pure_can_reach_no_file_clock_or_process(package):
    standard = ("collections", "copy", "dataclasses", "functools", "math", "statistics", "typing")
    standard += ("itertools", "enum")
    own = ("model", "stats", "analysis", "system.units", "system.errors", *STORED_TYPES)
    allowed = tuple(f"{name}." for name in (*standard, *(f"pytensor_bench.{each}" for each in own)))
    names = {name for path in (HOST / package).rglob("*.py") for name in imports(path)}
    assert [name for name in names if not f"{name}.".startswith(allowed)] == []


def test_no_plan_reads_a_clock_or_starts_a_process():
    own = ("measure.processes", "measure.worker", "measure.worker_pool", "signatures.signer")
    banned = {"time", "os", "subprocess", "threading", *(f"pytensor_bench.{each}" for each in own)}
    assert not offenders("pytensor_bench/plans", banned)


def test_no_module_of_the_host_has_a_variable_to_fill():
    empty = re.compile(r"^\w+(: .*)? = (\[\]|\{\}|set\(\)|defaultdict\(.*\))$|^ +global ", re.M)
    filled = [path for path in HOST.rglob("*.py") if empty.search(path.read_text("utf-8"))]
    assert filled == []


def test_the_harness_has_no_circle_of_imports_even_for_types():
    needs, harness = {}, bundle.BENCHMARKS / "harness"
    for path in harness.rglob("*.py"):
        parts = path.relative_to(harness).with_suffix("").parts
        nodes = [n for n in ast.walk(ast.parse(path.read_bytes())) if getattr(n, "level", 0)]
        needs[".".join(parts)] = {
            ".".join([*parts[: -node.level], node.module or alias.name])
            for node in nodes
            for alias in node.names
        }
    order = list(graphlib.TopologicalSorter(needs).static_order())
    assert order.index("api.case") < order.index("sources.trial") < order.index("sources.workload")
    del needs["__init__"]
    for module, used in needs.items():
        place = HARNESS.index(module.partition(".")[0])
        assert {name.partition(".")[0] for name in used} <= set(HARNESS[: place + 1]), module


def test_no_module_is_marked_as_private():
    assert not [*HOST.rglob("_[a-z]*.py"), *bundle.BENCHMARKS.rglob("_[a-z]*.py")]


def test_what_depends_on_the_platform_is_in_one_module_on_each_side():
    asks = re.compile(r"platform\.(system|machine|libc_ver)|sys\.platform|sched_.etaffinity|/proc")
    files = [*HOST.rglob("*.py"), *bundle.BENCHMARKS.rglob("*.py")]
    found = {path.name for path in files if asks.search(path.read_text("utf-8"))}
    # The clock is also loaded on its own, so it can import nothing.
    assert found == {"platforms.py", "clock.py"}
