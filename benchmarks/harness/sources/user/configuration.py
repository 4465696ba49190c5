"""What a user's file sets. It holds as in plain Python, unless a true reading depends on it."""

import contextlib
import os
import re
import sys
from collections.abc import Iterator
from typing import Any

from ...api import imports
from ...timing.settings import flags_in

_FLAGS = "PYTENSOR_FLAGS"
_OWN_CACHES = "each revision has caches and a compiler of its own"
# Of the variables that the host has set, those that stay as they are, and why.
_FIXED_VARIABLES = {
    r".*(THREADS|NPROC)|XLA_FLAGS": "every series runs on one thread",
    r"JAX_(PLATFORMS|ENABLE_X64)": "JAX runs on the series' device, in PyTensor's precision",
    r"PYTENSOR(RC|_BENCH_.*)|.*_CACHE_.*": _OWN_CACHES,
}
_FIXED_FLAGS = {
    r"(base_)?compiledir(_format)?|cxx": _OWN_CACHES,
    r"device": "each series names its device",
}
_OWN_BACKEND = "each series names its own backend"
# A process has one file. For each of its settings that does not hold, why not.
unused: dict[str, str] = {}


@contextlib.contextmanager
def watched() -> Iterator[None]:
    kind, ours = type(os.environ), dict(os.environ)

    class Environment(kind):  # type: ignore[misc, valid-type]
        def __setitem__(self, name: str, value: str) -> None:
            if name == _FLAGS:
                super().__setitem__(name, _with_own_flags(value, ours.get(name, "")))
            elif not (name in ours and (why := _why_fixed(name, _FIXED_VARIABLES))):
                super().__setitem__(name, value)
            elif value != ours[name]:
                unused[f"{name}={value}"] = why

    with contextlib.ExitStack() as stack:
        os.environ.__class__ = Environment
        stack.callback(setattr, os.environ, "__class__", kind)

        def add_our_flags() -> None:
            os.environ[_FLAGS] = os.environ.get(_FLAGS, "")

        # As for a user, there are none at first, or the file's `setdefault` would do nothing.
        if "pytensor" not in sys.modules and os.environ.pop(_FLAGS, ""):
            stack.callback(add_our_flags)
            stack.callback(imports.before("pytensor", add_our_flags))

        def watch(pytensor: Any) -> None:
            stack.callback(_review, pytensor.config, pytensor.config.cxx)

        stack.callback(imports.after("pytensor", watch))
        yield


def _with_own_flags(theirs: str, ours: str) -> str:
    own, kept = flags_in(ours), {}
    for name, value in flags_in(theirs).items():
        if not (why := _why_fixed(name, _FIXED_FLAGS)):
            kept[name] = value
        elif value != own.get(name) and (name, value) != ("device", "cpu"):
            unused[f"{name}={value}"] = why
    return ",".join(f"{name}={value}" for name, value in (kept | own).items())


def _review(config: Any, compiler: str) -> None:
    if config.cxx != compiler:
        unused[f"cxx={config.cxx}"] = _OWN_CACHES
        config.cxx = compiler
    for name in ("mode", "linker"):
        if (value := getattr(config, name)) != config._config_var_dict[name].default:
            unused[f"the backend of {name}={value}"] = _OWN_BACKEND


def _why_fixed(name: str, reasons: dict[str, str]) -> str | None:
    return next((why for pattern, why in reasons.items() if re.fullmatch(pattern, name)), None)
