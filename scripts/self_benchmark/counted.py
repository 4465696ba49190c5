"""A workload file that adds a line to compiles.log, beside itself, whenever PyTensor compiles."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pytensor
import pytensor.tensor as pt

_compile = pytensor.function


def _counted(*arguments: Any, **options: Any) -> Any:
    # Only the guards' reference has a callback. It runs in Python, and compiles nothing.
    if not getattr(options["mode"].linker, "callback", None):
        with Path(__file__).with_name("compiles.log").open("a") as log:
            print(os.getpid(), file=log)
    return _compile(*arguments, **options)


pytensor.function = _counted
direct_numpy = np.exp


def build() -> Any:
    x = pt.vector("x")
    return [x], pt.exp(x), [np.zeros(1000)]
