"""Which edits give a test a new version."""

import runpy
from types import SimpleNamespace

import pytest

from benchmarks.harness.sources.pytest_tests.files import OwnFiles
from benchmarks.harness.sources.pytest_tests.versions import Versions

FILES = {
    "test_a.py": """
from math import sin
SIZES = {"small": 1}
UNUSED = 1
def _run(benchmark):
    from helpers import make
    benchmark(sin, make(SIZES["small"]))
def test_a(benchmark, model):
    "Says what it times."
    _run(benchmark)
""",
    "helpers.py": "SCALE = 2\ndef make(n): return n * SCALE\ndef other(): return 3\n",
    "conftest.py": "def model(): return 4\ndef unused(): return 5\n",
}


def version(folder, monkeypatch, old="", new=""):
    monkeypatch.setenv("PYTHONPATH", "/nowhere")
    for name, text in FILES.items():
        (folder / name).write_text(text.replace(old, new))
    path, fixture = folder / "test_a.py", runpy.run_path(str(folder / "conftest.py"))["model"]
    item = SimpleNamespace(
        path=path,
        nodeid="test_a.py::test_a[small]",
        function=runpy.run_path(str(path))["test_a"],
        _fixtureinfo=SimpleNamespace(name2fixturedefs={"model": [SimpleNamespace(func=fixture)]}),
    )
    return Versions().of(item, OwnFiles(folder, path))


@pytest.mark.parametrize(
    ("old", "new", "is_new"),
    [
        ("    _run(benchmark)", "    _run(benchmark); 1", True),
        ('"small": 1', '"small": 2', True),
        ("UNUSED = 1", "SIZES.update(small=2)", True),
        ("UNUSED = 1", "SIZES['small'] = 2", True),
        ("UNUSED = 1", "pytestmark = []", True),
        ("from math import sin", "from cmath import sin", True),
        ("SCALE = 2", "SCALE = 3", True),
        ("return 4", "return 6", True),
        ("Says what", "Tells what", False),
        ("UNUSED = 1", "UNUSED = 2  # A remark.", False),
        ("UNUSED = 1", "def test_b(benchmark): benchmark(sin, 0)", False),
        ("import sin", "import cos, sin", False),
        ("return 3", "return 6", False),
        ("return 5", "return 6", False),
    ],
)
def test_a_version_follows_what_the_test_uses(tmp_path, monkeypatch, old, new, is_new):
    assert old in "".join(FILES.values())
    assert (version(tmp_path, monkeypatch) != version(tmp_path, monkeypatch, old, new)) == is_new


def test_a_test_that_names_jax_has_the_revision_of_its_calls(tmp_path, monkeypatch):
    assert version(tmp_path, monkeypatch, "n * SCALE", "'JAX'").endswith("+jax2")
    assert "+" not in version(tmp_path, monkeypatch)
