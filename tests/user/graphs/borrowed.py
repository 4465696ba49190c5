"""In and Out, an input that may be overwritten, and one that runs backwards."""

import numpy as np
import pytensor
import pytensor.tensor as pt


def build():
    x, y = pt.vector("x"), pt.matrix("y")
    inputs = [pytensor.In(x, mutable=True), pytensor.In(y, borrow=True)]
    outputs = [pt.exp(x), pytensor.Out(y.T, borrow=True)]
    return inputs, outputs, [np.arange(4.0), np.arange(12.0).reshape(3, 4)[::-1, ::2]]
