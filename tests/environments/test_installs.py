import json
import subprocess

import pytest

from pytensor_bench.environments import layers
from pytensor_bench.system.errors import UnavailableError

PROBE = """
import importlib.util, json, numba, numpy, os, pytensor, pytensor.scan.scan_perform_ext
print(json.dumps({
    "version": pytensor.__version__, "numpy": numpy.__version__, "floatX": pytensor.config.floatX,
    "jit_off": numba.config.DISABLE_JIT, "threads": os.environ["OMP_NUM_THREADS"],
    "jax": os.environ.get("JAX_DISABLE_JIT"), "torch": bool(importlib.util.find_spec("torch")),
}))
"""


def test_an_install_is_the_named_revision_on_its_lock_whatever_the_user_has_set(
    on_release, tmp_path, monkeypatch
):
    target = on_release("2.26.4")
    (tmp_path / ".pytensorrc").write_text("[global]\nfloatX = float16\n")
    (tmp_path / "numpy.py").write_text("raise SystemExit('leaked')")
    leaks = {
        "HOME": str(tmp_path),
        "PYTHONPATH": str(tmp_path),
        "PYTENSOR_FLAGS": "floatX=float32",
        "NUMBA_DISABLE_JIT": "1",
        "JAX_DISABLE_JIT": "1",
        "OMP_NUM_THREADS": "7",
    }
    monkeypatch.setenv("PYTENSOR_BENCH_CACHE", str(target.install.folder.parents[1]))
    for name, value in leaks.items():
        monkeypatch.setenv(name, value)
    printed = subprocess.check_output([target.python, "-c", PROBE], env=target.variables(None))
    assert json.loads(printed) == {
        "version": "2.26.4",
        "numpy": "1.26.4",
        "floatX": "float64",
        "jit_off": 0,
        "threads": "1",
        "jax": None,
        "torch": False,
    }


def test_no_two_revisions_share_a_compile_cache(on_release):
    one, other = (on_release(version).variables(None) for version in ("3.1.1", "3.1.2"))
    assert all(one[name] != other[name] for name in ("PYTENSORRC", "NUMBA_CACHE_DIR"))


def test_a_torch_that_cannot_load_from_the_cache_is_unavailable_and_not_failing(
    on_release, tmp_path, monkeypatch
):
    stack = on_release("3.1.2").install.stack
    monkeypatch.setenv("PYTENSOR_BENCH_CACHE", str(tmp_path / "my cache"))
    monkeypatch.setitem(layers._BUILDERS, "torch", lambda _, folder: (folder / "prefix").mkdir())
    monkeypatch.setattr(layers, "_attempt", layers._attempt.__wrapped__)
    with pytest.raises(UnavailableError, match="a path with a space"):
        layers.ensure_layer(stack, "torch")
