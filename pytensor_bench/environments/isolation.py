"""The environment variables of a measured process: a short list of the user's, and our own."""

import os

from pytensor_bench.system import guardian

_INHERITED = (
    guardian.MARK,
    "HOME",
    "LANG",
    "LC_ALL",
    "LOGNAME",
    "PATH",
    "USER",
    # Some interpreters, compilers and GPUs are not found without these.
    "CUDA_VISIBLE_DEVICES",
    "DEVELOPER_DIR",
    "LD_LIBRARY_PATH",
    "SDKROOT",
    # Administrators set these where OpenBLAS mistakes the processor and computes wrong answers.
    "OPENBLAS_CORETYPE",
    "OPENBLAS_L2_SIZE",
)

_ONE_THREAD = (
    "MKL_NUM_THREADS",
    "NPROC",
    "NUMBA_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "PJRT_NPROC",
    "TORCHINDUCTOR_COMPILE_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)

FIXED = dict.fromkeys(_ONE_THREAD, "1") | {
    "JAX_ENABLE_X64": "1",
    "JAX_PLATFORMS": "cpu",
    "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false",
    # glibc moves these limits as a process runs, so a call's page faults would depend on
    # whatever was allocated before it.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
    "PYTHONFAULTHANDLER": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONNOUSERSITE": "1",
    "PYTHONUTF8": "1",
}


def inherited() -> dict[str, str]:
    return {name: os.environ[name] for name in _INHERITED if name in os.environ}
