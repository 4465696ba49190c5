"""Large packages that lie beside a stack, and that only the benchmarks which need them can see."""

import functools
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement

from pytensor_bench.environments import interpreters
from pytensor_bench.environments.eras import common_settings, read_lock
from pytensor_bench.environments.stacks import INDEX_ADVICE, Stack, pip_install, resolve
from pytensor_bench.system import bundle, cache, console, platforms
from pytensor_bench.system.errors import UnavailableError

_TORCH_CPU_INDEX = "https://download.pytorch.org/whl/cpu"


@dataclass(frozen=True)
class Layer:
    name: str
    # Of torch, JAX or pytest. Other packages may lie before it on the path.
    folder: Path
    additions: tuple[Path, ...] = ()

    @property
    def sites(self) -> list[Path]:
        return [folder / "site" for folder in (*self.additions, self.folder)]

    @property
    def variables(self) -> dict[str, str]:
        if self.name in ("pytest", "packages"):
            return {}
        variables = {
            # torch keys this cache on the traced graph and on its own source.
            "TORCHINDUCTOR_CACHE_DIR": str(self.folder / "cache"),
            # It keeps its precompiled headers here, and they take ten seconds to make.
            "TMPDIR": str(self.folder),
            # Or each process starts more processes, to try what the processor says it can do.
            "TORCHINDUCTOR_VEC_ISA_OK": "1",
        }
        conda = self.folder / "prefix"
        if conda.exists():
            # conda's torch looks for its headers beside the interpreter, which is not conda's.
            variables["CPLUS_INCLUDE_PATH"] = str(conda / "include")
            # It needs a newer C++ library than the system's, which NumPy would load first, and
            # the vectorised kernels that it compiles are not linked to the SLEEF that they call.
            needed = (conda / "lib" / name for name in ("libstdc++.so.6", "libsleef.so"))
            variables["LD_PRELOAD"] = ":".join(str(path) for path in needed if path.exists())
        if self.name == "jax-cuda":
            variables |= {"JAX_PLATFORMS": "cuda", "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
        return variables


def ensure_layer(stack: Stack, name: str) -> Layer:
    """Install the layer on first use. A failure is remembered until the process ends."""
    layer = _attempt(stack, name)
    if isinstance(layer, UnavailableError):
        raise layer
    return layer


@functools.cache
def _attempt(stack: Stack, name: str) -> Layer | UnavailableError:
    try:
        if name == "onnx":
            return Layer(name, ensure_layer(stack, "torch").folder, _onnx_folders(stack))
        if name == "pytest":
            key = cache.digest(stack.era.python, *_locked(stack, name))
            build = functools.partial(_build_pytest, stack)
            return Layer(name, cache.entry("layers", f"{name}-{key}", build))
        # A CPU build of torch is the same on any stack, and the CUDA builds bring their own NumPy.
        home = stack.era.python if name == "torch" else stack.folder.name
        key = cache.digest(home, _torch_version(stack), *_locked(stack, "torch"))
        folder = cache.entry("layers", f"{name}-{key}", functools.partial(_BUILDERS[name], stack))
        # LD_PRELOAD ends a path there, and every series would seem to fail on both sides.
        if " " in str(folder) and (folder / "prefix").exists():
            raise UnavailableError(
                "conda-forge's torch can't be loaded from a path with a space. Choose another "
                "cache with PYTENSOR_BENCH_CACHE."
            )
    except UnavailableError as error:
        console.note(f"warning: The benchmarks that need {name} are left out. {error}")
        return error
    return Layer(name, folder)


def _torch_version(stack: Stack) -> str:
    chosen = [Requirement(text) for text in stack.layer_requirements]
    exact = [next(iter(each.specifier)).version for each in chosen if each.name == "torch"]
    return exact[-1] if exact else common_settings()["torch"]["version"]


def _locked(stack: Stack, layer: str) -> tuple[str, ...]:
    return read_lock(bundle.ENVS / stack.era.name.removesuffix("-adapted") / f"{layer}.lock")


def _onnx_folders(stack: Stack) -> tuple[Path, ...]:
    """The user's choice, with the dependencies that pip finds for it, and then the lock."""

    def build(requirements: Sequence[str], folder: Path) -> None:
        console.note(f"Installing {' '.join(requirements)} (once; up to 100 MB)")
        if requirements is chosen:
            resolved = resolve(stack.era.python, [*chosen, *stack.era.lock])
            requirements = sorted(set(resolved) - {*stack.era.lock, *locked})
        failure = f"pip could not install {' '.join(requirements)}. {INDEX_ADVICE}"
        if requirements:
            _install(stack, folder, ["--no-deps", *requirements], failure)

    chosen = [text for text in stack.layer_requirements if "onnx" in Requirement(text).name]
    locked = _locked(stack, "onnx")
    return tuple(
        cache.entry(
            "layers",
            f"onnx-{cache.digest(stack.era.python, *wanted, *locked)}",
            functools.partial(build, wanted),
        )
        for wanted in (chosen, locked)
        if wanted
    )


def _install(stack: Stack, folder: Path, arguments: list[str], failure: str) -> None:
    pip_install(stack.python, ["--target", folder / "site", *arguments], failure, UnavailableError)


def _build_pytest(stack: Stack, folder: Path) -> None:
    console.note(f"Installing pytest for {stack.era.name} (once; 10 MB)")
    failure = f"pip could not install pytest. {INDEX_ADVICE}"
    _install(stack, folder, ["--no-deps", *_locked(stack, "pytest")], failure)


def _build_torch(stack: Stack, folder: Path) -> None:
    version = _torch_version(stack)
    console.note(f"Installing a CPU build of torch {version} for {stack.era.name} (once; 300 MB)")
    wheel = platforms.cpu_torch(version)
    advice = "Put micromamba on PATH, or add a folder with its +cpu wheel to pip's find-links."
    failure = f"No CPU build of torch {version} could be had for Python {stack.era.python}. " + (
        advice if platforms.is_linux() else platforms.why_no_builds() or INDEX_ADVICE
    )
    try:
        _install(stack, folder, ["--no-deps", wheel], failure)
    except UnavailableError:
        # Only Linux has a CPU build that the usual index lacks.
        if not platforms.is_linux():
            raise
        if shutil.which("micromamba"):
            _borrow_conda_torch(stack, folder, failure)
        else:
            _install(stack, folder, ["--no-deps", "--index-url", _TORCH_CPU_INDEX, wheel], failure)
    _install(
        stack,
        folder,
        ["--no-deps", *_locked(stack, "torch")],
        f"pip could not install torch's dependencies. {INDEX_ADVICE}",
    )


def _borrow_conda_torch(stack: Stack, folder: Path, failure: str) -> None:
    """Link only torch itself, so that NumPy and the interpreter remain the era's."""
    console.note("pip has none, so it comes from conda-forge (1.7 GB on disk)")
    python = stack.era.python
    packages = [f"python={python}", f"pytorch-cpu={_torch_version(stack)}"]
    interpreters.create_conda_prefix(folder / "prefix", packages, failure)
    (folder / "site").mkdir(exist_ok=True)
    libraries = folder / "prefix" / "lib"
    for package in (libraries / f"python{python}" / "site-packages").glob("*torch*"):
        (folder / "site" / package.name).symlink_to(package)
    # Under any interpreter but conda's, torch looks for MKL and the rest in its own folder alone.
    for library in libraries.glob("*.so*"):
        link = folder / "site" / "torch" / "lib" / library.name
        if not link.is_symlink():
            link.symlink_to(library)


def _build_cuda(stack: Stack, folder: Path, requirement: str) -> None:
    console.note(f"Installing {requirement} with CUDA for the GPU benchmarks (once; about 3 GB)")
    constraints = folder / "constraints.txt"
    constraints.write_text("\n".join(stack.era.lock), encoding="utf-8")
    _install(
        stack,
        folder,
        ["--constraint", str(constraints), requirement],
        f"pip could not install {requirement}. {INDEX_ADVICE}",
    )


_BUILDERS: dict[str, Callable[[Stack, Path], None]] = {
    "torch": _build_torch,
    "torch-cuda": lambda stack, folder: _build_cuda(
        stack, folder, f"torch==={_torch_version(stack)}"
    ),
    "jax-cuda": lambda stack, folder: _build_cuda(
        stack, folder, f"jax[cuda12]=={stack.era.pinned('jax')}"
    ),
}
