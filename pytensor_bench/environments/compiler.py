"""The C++ compiler, and the one Cython module in PyTensor."""

import functools
import shlex
import shutil
import tempfile
from pathlib import Path

from pytensor_bench.environments import isolation
from pytensor_bench.environments.stacks import Stack
from pytensor_bench.system import cache, console, hardware, platforms, programs
from pytensor_bench.system.errors import BenchError, UnbuildableError

_SETUP = """
import sys, numpy, setuptools
name, source = sys.argv[1:]
# Debug information takes a third of the time, and changes no code.
options = {"include_dirs": [numpy.get_include()], "extra_compile_args": ["-g0"]}
extension = setuptools.Extension(name, [source], **options)
setuptools.setup(packages=[], ext_modules=[extension], script_args=["build_ext", "-b", "built"])
"""
# On macOS 15 and later PyTensor asks for Apple's old linker, and current Xcode takes that option
# for a library named d64. A series that times a cold compile sets the variable.
_WRAPPER = """#!/bin/sh
for word do shift; [ "$word" = -ld64 ] || set -- "$@" "$word"; done
case "$PYTENSOR_BENCH_COLD$1" in -shared|-dynamiclib) exec {cached} "$@" ;; esac
exec {plain} "$@"
"""


def find() -> str:
    compiler = shutil.which("g++")
    if compiler is None:
        raise BenchError(
            "g++ is not on PATH, and without it PyTensor's C backend would run in Python. "
            f"Install it ({platforms.install_command('g++')})."
        )
    return compiler


def identity() -> str:
    """A digest of the compiler's version and of the processor that it compiles for."""
    return _identity(find())


def objects_for(stack: Stack) -> Path:
    """Where C modules that have been compiled for the stack are kept."""
    return cache.root() / "objects" / cache.digest(stack.binary_interface, identity())


def jitted_for(stack: Stack) -> Path:
    """Likewise, the code that Numba and JAX have compiled."""
    return cache.root() / "jitted" / cache.digest(stack.folder.name, hardware.describe().cpu)


@functools.cache
def _identity(compiler: str) -> str:
    version = programs.run([compiler, "--version"], f"{compiler} does not run. Reinstall g++.")
    return cache.digest(version, hardware.describe().cpu)


def require_fit_machine(stack: Stack) -> None:
    """For after a failure, which a full disk or a broken g++ must not pass off as PyTensor's."""
    cache.require_space()
    _require_headers(stack.python)


@functools.cache
def _require_headers(python: Path) -> None:
    ask = "import sysconfig; print(sysconfig.get_path('include'))"
    headers = programs.run([python, "-I", "-c", ask], f"{python} does not run. Reinstall it.")
    failure = (
        "g++ can't build a module for Python on this machine. "
        f"Reinstall it ({platforms.install_command('g++')}), and Python's headers."
    )
    try_building("#include <Python.h>\n#include <vector>", failure, f"-I{headers.strip()}")


def try_building(source: str, failure: str, *options: str | Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "a.cpp").write_text(source, encoding="utf-8")
        programs.run([find(), "-shared", "-fPIC", *options, "a.cpp"], failure, cwd=Path(scratch))


def add_extensions(site: Path, stack: Stack) -> None:
    """Copy in a build of each Cython file. It is built once for each content and stack."""
    package = site / "pytensor"
    includes = [path.read_bytes() for path in sorted(package.rglob("*.px[di]"))]
    for source in sorted(package.rglob("*.pyx")):
        relative = source.relative_to(site)
        setting = _SETUP, stack.binary_interface, identity()
        key = cache.digest(str(relative), source.read_bytes(), *includes, *setting)
        build = functools.partial(_build_extension, site, relative, stack)
        built = cache.entry("extensions", key, build) / "built"
        shutil.copytree(built, site, dirs_exist_ok=True)


def _build_extension(site: Path, source: Path, stack: Stack, folder: Path) -> None:
    console.note(f"Compiling {source} for {stack.era.name} (once for each change to it)")
    for path in (site / "pytensor").rglob("*.p[xy][dix]"):
        copy = folder / path.relative_to(site)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    try:
        programs.run(
            [stack.python, "-I", "-c", _SETUP, ".".join(source.with_suffix("").parts), source],
            f"{source} does not compile.",
            error=UnbuildableError,
            env=isolation.inherited(),
            cwd=folder,
        )
    except UnbuildableError:
        require_fit_machine(stack)
        raise


def write_caching_wrapper(path: Path, site: Path, stack: Stack) -> None:
    """Write a stand-in for g++ that reuses modules which another revision has compiled."""
    compiler, objects = find(), objects_for(stack)
    script = path.with_name("object_cache.py")
    shutil.copyfile(Path(__file__).with_name(script.name), script)
    cached = shlex.join(map(str, [stack.python, "-I", "-S", script, objects, site, compiler]))
    path.write_text(_WRAPPER.format(cached=cached, plain=shlex.quote(compiler)), encoding="utf-8")
    path.chmod(0o755)
