"""Graphs of the kinds that users bring. A test copies this beside files that each name a seed."""

import numpy as np
import pytensor
import pytensor.sparse
import pytensor.tensor as pt
import pytensor.xtensor as px
import scipy.sparse
from pytensor.tensor.random.type import random_generator_type
from pytensor.tensor.random.utils import RandomStream

SIZE = 6
STEPS = [
    lambda a, b: pt.tanh(a) * b,
    lambda a, b: a - a.mean() + b - b,
    lambda a, b: pt.log(1 + pt.exp(a)),
    lambda a, b: pt.log(pt.exp(a).sum()) - b,
    lambda a, b: pt.exp(a) / pt.exp(a).sum(),
    lambda a, b: pt.maximum(a, b)[::-1],
    lambda a, b: pt.switch(a > 0, a, b / 3),
    lambda a, b: pt.outer(a, b).sum(0) / (1 + (a**2).sum()),
    lambda a, b: a[[0, 0, 1, 5, 3, 3]] + b.cumsum(),
    lambda a, b: (a + b) ** 2 - a**2 - 2 * a * b - b**2 + a,
]
DRAWS = [
    lambda draw, a: draw("normal", a, 2),
    lambda draw, a: draw("bernoulli", pt.sigmoid(a)) * a,
    lambda draw, a: draw("exponential", 3) + a,
    lambda draw, a: pt.maximum(draw("cauchy", a, 1), a),
]


def build(seed, backend):
    rng = np.random.default_rng(seed)
    dtype = str(rng.choice(["float32", "float64"]))
    inputs, values, shared, updates = [], [], [], {}

    def given(variable, value):
        inputs.append(pytensor.In(variable, borrow=True) if rng.random() < 0.3 else variable)
        values.append(value)
        return variable

    def source():
        value = (rng.normal(size=SIZE) * rng.choice([0, 1e-9, 1, 1, 30, 400])).astype(dtype)
        kind = rng.choice(["input", "shared", "named", "sparse"])
        if kind == "shared":
            shared.append(pytensor.shared(value, shape=(SIZE,)))
            return shared[-1]
        if kind == "named":
            named = given(
                px.xtensor(f"n{len(inputs)}", dims=("d",), shape=(SIZE,), dtype=dtype), value
            )
            return (named + named.sum("d")).values
        if kind == "sparse" and backend != "jax":
            matrix = scipy.sparse.csr_matrix(np.diag(rng.uniform(1, 2, SIZE).astype(dtype)))
            links = given(pytensor.sparse.csr_matrix(dtype=dtype), matrix)
            return pytensor.sparse.structured_dot(links, pt.ones((SIZE, 1), dtype))[:, 0]
        return given(pt.tensor(dtype=dtype, shape=(SIZE,)), value)

    def draw(name, *parameters):
        if backend != "jax" and rng.random() < 0.4:
            generator = given(random_generator_type(), np.random.default_rng(seed))
            return getattr(pt.random, name)(*parameters, rng=generator)
        return getattr(RandomStream(seed), name)(*parameters)

    first, second = source(), source()
    made = [first, second]
    for step in rng.choice(STEPS, rng.integers(1, 4)):
        made.append(pt.specify_shape(step(made[-1], made[rng.integers(len(made))]), SIZE))
    outputs = [made[-1], pytensor.Out(first * 2, borrow=True)]
    if rng.random() < 0.5:
        outputs.append(pytensor.grad(made[-1].sum(), second, disconnected_inputs="ignore"))
    if rng.random() < 0.4:
        outputs.append(rng.choice(DRAWS)(draw, pt.tanh(first)))
    if shared and rng.random() < 0.7:
        updates[shared[0]] = (shared[0] / 2 + pt.tanh(made[-1])).astype(dtype)
    return inputs, outputs, values, updates
