"""A gradient that is zero but for rounding, beside one that depends on no value."""

import numpy as np
import pytensor.tensor as pt


def build():
    u, effects = pt.scalar("u"), pt.vector("effects", shape=(3,))
    height = 3 * u - pt.exp(u) / 7 + effects[[0, 0, 2]].sum()
    return [u, effects], pt.grad(height, [u, effects]), [np.log(21.0), np.ones(3)]
