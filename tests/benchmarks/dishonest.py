"""Workloads that each break one rule. test_guards.py copies this module into a suite."""

import itertools
import os
import time

import numpy as np

from .algorithms import elementwise_scan
from .harness import Skip, WithUpdates, Workload, jax, jnp, pt, pytensor
from .kernels import draws
from .models import regressions


class Honest(Workload):
    def values(self, rng):
        return {"x": rng.normal(size=8)}

    def graph(self, x):
        return pt.exp(x)

    def expected(self, x):
        return np.exp(x)

    def direct_numpy(self):
        def exp(x):
            assert x.ctypes.data % 64 == 0
            return np.exp(x)

        return exp


class Unblocked(Honest):
    def direct_numpy(self):
        return jax.jit(jnp.exp)

    def direct_jax(self):
        return lambda x: jnp.exp(x)

    def direct_numba(self):
        return np.exp


class Awaited(Honest):
    """Honest, but its work ends long after the call returns. It must be timed to its end."""

    def direct_jax(self):
        # JAX reads the option as it first needs a device, so the guard does not see this.
        jax.config.update("jax_cpu_enable_async_dispatch", True)
        jax.devices()
        jax.config.update("jax_cpu_enable_async_dispatch", False)
        exp = jax.jit(lambda x: jnp.exp(x) + 0 * jnp.sort(jnp.sin(jnp.arange(1e5) * x[0]))[0])

        class Watched:
            last = None
            lower, trace = exp.lower, exp.trace

            def __call__(self, x):
                assert self.last is None or self.last.is_ready(), "the last call was not awaited"
                self.last = exp(x)
                return self.last

        return Watched()


class Folded(Honest):
    def graph(self, x):
        return pt.exp(pt.constant(self.values(np.random.default_rng(1632))["x"]))


class IgnoresItsInput(Honest):
    def expected(self, x):
        return np.ones(8)

    def direct_numpy(self):
        return lambda x: np.ones(8)


class Remembers(Honest):
    def direct_numpy(self):
        answers = []
        return lambda x: answers.append(np.exp(x)) or answers[0]


class ScanRewrittenAway(elementwise_scan.ElementwiseScan):
    excluding = ["scan_push_out_sequences"]


class WrongDtype(Honest):
    def graph(self, x):
        return pt.exp(x).astype("float32")


class WrongShape(Honest):
    def direct_numpy(self):
        return lambda x: np.exp(x)[None]


class LessWork(Honest):
    def expected(self, x):
        return [np.exp(x), x > 0]


class WrongAnswer(Honest):
    def graph(self, x):
        return pt.exp(x) * (1 + 1e-6)


class WrongLater(Honest):
    def direct_numpy(self):
        calls = itertools.count()
        return lambda x: np.exp(x) + (next(calls) > 3)


class OverwritesItsInput(Honest):
    def direct_numpy(self):
        return lambda x: np.exp(x, out=x)


class Unseeded(Honest):
    def values(self, rng):
        return {"x": np.random.default_rng().normal(size=8)}


class WrongGradient(regressions.EightSchools):
    def direct_jax(self):
        right = super().direct_jax()
        return jax.jit(lambda theta: (right(theta)[0], right(theta)[1].at[7].multiply(1.01)))


class SameDraws(draws.NormalDraws):
    params = [100]

    def graph(self, mu, sigma):
        return WithUpdates(super().graph(mu, sigma).outputs, {})

    def direct_numpy(self):
        rng = np.random.default_rng(0)
        return lambda mu, sigma: rng.normal(mu, 3 * sigma)


class UndeclaredGap(Honest):
    def graph(self, x):
        return pytensor.compile.ops.wrap_py([x.type], [x.type])(np.exp)(x)


class DeclaredGap(UndeclaredGap):
    skips = [Skip("jax", "it has no such Op"), Skip("c", "an old gap", before="2.0.0")]


class FallsBackToPython(Honest):
    def graph(self, x):
        pytensor.config.cxx = ""
        return pt.exp(x)


class Crashes(Honest):
    def direct_numpy(self):
        os.abort()


class Hangs(Honest):
    timeout = 3.0

    def direct_numpy(self):
        time.sleep(600)
