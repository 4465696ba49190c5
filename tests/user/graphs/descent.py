"""A step with no inputs, from zero, with its updates at the top level."""

import numpy as np
import pytensor

rng = np.random.default_rng(1)
design, slopes = pytensor.shared(rng.normal(size=(9, 2))), pytensor.shared(np.zeros(2), "slopes")
loss = ((design @ slopes - 2) ** 2).sum()
updates = [(slopes, slopes - 0.01 * pytensor.grad(loss, slopes))]


def build():
    return [], loss, []
