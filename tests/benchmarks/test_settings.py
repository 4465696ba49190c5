"""Each setting is read back from its library, so the tests change it there."""

import os
import platform
import subprocess

import pytest

from pytensor_bench.measure.catalogue import Selection

START = "import sys; sys.path.append(sys.argv[1]); from benchmarks.harness import settings\n"
JAX = "import jax; jax.devices()"
on_glibc = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="it needs Linux and glibc")
on_several_cores = pytest.mark.skipif(os.cpu_count() < 2, reason="one core gives one thread")


def last_line(target, code, layer=None, **variables):
    done = subprocess.run(
        [target.python, "-c", START + code, target.sources.benchmarks.parent],
        env=target.variables(layer) | variables,
        capture_output=True,
        text=True,
    )
    return (done.stderr if done.returncode else done.stdout).splitlines()[-1]


@pytest.mark.parametrize("release", ["2.26.4", "3.1.2"])
def test_a_call_of_jaxs_has_ended_when_it_returns(on_release, release):
    code = "import jax\nx = jax.numpy.ones((900, 900)); f = jax.jit(lambda x: x @ x); f(x)\n"
    assert last_line(on_release(release), code + "print(f(x).is_ready())") == "True"


def test_the_calls_that_jax_makes_have_a_version_of_their_own(on_release):
    chosen = Selection(patterns=[r"\.Exp\.time.*True"]).of(on_release("3.1.2"))
    versions = {(each.library == "jax", each.version) for each in chosen}
    assert versions == {(True, "1.1+jax2"), (False, "1.1")}


@pytest.mark.parametrize(
    ("code", "variables", "complaint"),
    [
        (f"{JAX}; jax.config.update('jax_cpu_enable_async_dispatch', True)", {}, "asynchronous"),
        (JAX, {"JAX_ENABLE_X64": "0"}, "64 bits"),
        (f"{JAX}; import os; os.environ['JAX_COMPILATION_CACHE_DIR'] = 'x'", {}, "JAX's cache"),
        ("import numba; numba.config.NUMBA_NUM_THREADS = 2", {}, "Numba's number of threads"),
        ("import numba; numba.config.CACHE_DIR = ''", {}, "Numba's cache"),
        ("import pytensor, os; os.environ['PYTENSORRC'] = '/x/rc'", {}, "PyTensor's cache"),
        ("", {"PYTHONHASHSEED": "random"}, "hash"),
        pytest.param("", {"MALLOC_MMAP_THRESHOLD_": "99999"}, "malloc", marks=on_glibc),
        pytest.param("", {"MALLOC_TRIM_THRESHOLD_": "99999"}, "malloc", marks=on_glibc),
        pytest.param(
            "import os; os.environ['OPENBLAS_NUM_THREADS'] = '1'",
            {"OPENBLAS_NUM_THREADS": "2"},
            "numpy's BLAS is 2",
            marks=[on_glibc, on_several_cores],
        ),
        pytest.param(JAX, {"NPROC": "2", "PJRT_NPROC": "2"}, "XLA's number", marks=on_glibc),
    ],
)
def test_a_setting_that_its_library_does_not_obey_is_seen(on_release, code, variables, complaint):
    said = last_line(on_release("3.1.2"), f"{code}\nsettings.verify()", **variables)
    assert "Unfit: a setting does not hold" in said and complaint in said


@pytest.mark.slow
def test_torchs_threads_are_read_back(on_release):
    code = "import torch; settings.verify(); torch.set_num_threads(2); settings.verify()"
    assert "torch's number of threads is 2" in last_line(on_release("2.26.4"), code, "torch")
