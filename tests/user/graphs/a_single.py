"""It is checked first, and its setting must reach no other file."""

import os

os.environ["PYTENSOR_FLAGS"] = "floatX=float32"

import numpy as np
import pytensor.tensor as pt


def build():
    x = pt.vector("x")
    assert x.dtype == "float32"
    # JAX then has no 64-bit types.
    wide, values = pt.dscalar("wide"), [np.linspace(0, 9, 999, dtype="f"), 0.1]
    return [x, wide], [(x - x.mean()).sum() + wide, x.argmax()], values
