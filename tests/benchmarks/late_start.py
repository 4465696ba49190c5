"""A workload with an Op that works only in its first call. test_profiling.py copies it."""

import time

import numpy as np

from .harness import Workload, pytensor


class LateStart(Workload):
    def values(self, rng):
        return {"x": rng.normal(size=8)}

    def graph(self, x):
        class Steady(pytensor.graph.Op):
            __props__ = ()
            itypes = otypes = [x.type]

            def perform(self, node, inputs, outputs):
                self.wait(node)
                outputs[0][0] = -inputs[0]

            def wait(self, node):
                time.sleep(0.01)

        class Lazy(Steady):
            def wait(self, node):
                time.sleep(0 if hasattr(node.tag, "has_run") else 1)
                node.tag.has_run = True

        return pytensor.tensor.exp(Steady()(Lazy()(x)))

    def expected(self, x):
        return np.exp(x)
