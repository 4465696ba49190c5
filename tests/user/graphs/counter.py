"""Updates as a fourth value, and no output."""

import numpy as np
import pytensor
import pytensor.tensor as pt


def build():
    total, step = pytensor.shared(np.zeros(3, "int64")), pt.lvector("step")
    return [step], [], [[1, 2, 3]], {total: total + step}
