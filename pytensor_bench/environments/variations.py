"""A stack with other versions of some packages. The locked one under it is never changed."""

import datetime
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from pytensor_bench.environments import stacks
from pytensor_bench.environments.stacks import Stack
from pytensor_bench.system import cache, console
from pytensor_bench.system.errors import BenchError, UnavailableError

_OF_LAYERS = ("torch", "pymc", "onnx", "onnx-ir", "onnxscript", "onnxscript-preview")


def parse(text: str) -> str:
    """The requirement in one spelling."""
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        raise BenchError(
            f"{text} is not a requirement. Write it as pip does: jax==0.8.1."
        ) from None
    requirement.name = canonicalize_name(requirement.name)
    if requirement.name == "pytensor":
        raise BenchError(f"{text} would hide the revision. Name PyTensor's release as a revision.")
    if requirement.name in _OF_LAYERS and not _is_exact(requirement):
        raise BenchError(f"{text} needs one exact version, such as {requirement.name}==1.2.3.")
    return str(requirement)


def overriding(defaults: Sequence[str], chosen: Sequence[str]) -> list[str]:
    return list({Requirement(text).name: text for text in (*defaults, *chosen)}.values())


def vary(stack: Stack, requirements: Sequence[str]) -> Stack:
    of_layers = tuple(text for text in requirements if Requirement(text).name in _OF_LAYERS)
    own = sorted(set(requirements) - {*of_layers, *stack.era.lock})
    stack = replace(stack, layer_requirements=of_layers)
    if not own:
        return stack
    # What a loose requirement means changes as releases appear.
    is_fixed = all(_is_exact(Requirement(text)) for text in own)
    key = cache.digest(stack.folder.name, *own, "" if is_fixed else str(datetime.date.today()))
    folder = cache.entry(
        "stacks",
        f"{stack.era.name}-with-{key}",
        lambda new: _build(stack, own, new),
        lambda folder: (folder / "bin/python").exists(),
    )
    has_own_numpy = (_packages(folder) / "numpy").exists()
    return replace(
        stack,
        folder=folder,
        binary_interface=folder.name if has_own_numpy else stack.binary_interface,
    )


def _build(stack: Stack, requirements: list[str], folder: Path) -> None:
    """pip sees the locked packages through a .pth file, and installs only what must differ."""
    console.note(f"Installing {' '.join(requirements)} over {stack.era.name} (once)")
    stacks.create_virtualenv(stack.python.resolve(), folder)
    link = f"import sys; sys.path.append({str(_packages(stack.folder))!a})\n"
    (_packages(folder) / "locked.pth").write_text(link, encoding="ascii")
    stacks.pip_install(
        folder / "bin" / "python",
        ["--upgrade", "--only-binary", "numpy,scipy,llvmlite,jaxlib", "--", *requirements],
        f"pip could not install {' '.join(requirements)} on Python {stack.era.python}. "
        "Check the name and the version.",
        UnavailableError,
    )


def _packages(folder: Path) -> Path:
    return next(folder.glob("lib/python*/site-packages"))


def _is_exact(requirement: Requirement) -> bool:
    specifiers = list(requirement.specifier)
    return len(specifiers) == 1 and specifiers[0].operator == "==" and "*" not in str(specifiers[0])
