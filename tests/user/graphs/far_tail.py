"""As written, it underflows to minus infinity, and only the rewrites keep it finite."""

import numpy as np
import pytensor.tensor as pt


def build():
    scores = pt.vector("scores")
    return [scores], pt.log(pt.exp(scores).sum()), [np.linspace(-1200, -1190, 7)]
