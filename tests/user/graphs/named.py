import numpy as np
import pytensor.xtensor as px


def build():
    rain = px.xtensor("rain", dims=("city", "month"), shape=(2, 3))
    return [rain], (rain - rain.mean("month")).sum("city"), [np.arange(6.0).reshape(2, 3) ** 2]
