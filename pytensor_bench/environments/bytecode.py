"""Sparing a new install most of its first import, which would compile every module."""

import contextlib
import os
import shutil
from pathlib import Path


def borrow(site: Path, installs: Path, python: str) -> None:
    """Copy the bytecode of each file that is the same in the install that was imported last."""
    suffix = f".cpython-{python.replace('.', '')}.pyc"
    # Another process may remove the donor at any moment. Python then compiles what is missing.
    with contextlib.suppress(OSError, ValueError):
        marks = installs.glob(f"*/site/pytensor/tensor/__pycache__/basic{suffix}")
        donor = max(marks, key=lambda mark: mark.stat().st_mtime).parents[3]
        for compiled in donor.rglob(f"__pycache__/*{suffix}"):
            source = compiled.parent.with_name(compiled.name.replace(suffix, ".py"))
            own = site / source.relative_to(donor)
            if own.is_file() and own.read_bytes() == source.read_bytes():
                # The bytecode names its source's time, and Python mends the path as it loads.
                os.utime(own, ns=(source.stat().st_atime_ns, source.stat().st_mtime_ns))
                (own.parent / "__pycache__").mkdir(exist_ok=True)
                shutil.copyfile(compiled, own.parent / "__pycache__" / compiled.name)
