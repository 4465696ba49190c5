"""Draws that advance by default, beside draws that never advance and an output that is no draw."""

import numpy as np
import pytensor.tensor as pt
from pytensor.tensor.random.utils import RandomStream


def build():
    rate = pt.vector("rate")
    draws = [RandomStream(2).poisson(rate), pt.random.uniform(0, rate.sum())]
    return [rate], [*draws, pt.log(rate)], [np.arange(1.0, 6.0)]
