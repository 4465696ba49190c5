"""Dispatch benchmarks that each break one rule. The tests copy this into benchmarks/."""

import contextlib

import numpy as np

from .dispatch import array_function, fuser
from .harness import torch
from .harness.sources.dispatch import Calls, private, require


class NeverFused(fuser.Fuser):
    def _scripted(self, fuse):
        return super()._scripted(False)


class AlwaysFused(fuser.Fuser):
    def _scripted(self, fuse):
        return super()._scripted(True)


class SwitchWatcher(fuser.Fuser):
    def calls(self):
        def switches():
            return [getattr(torch._C, getter, bool)() for getter, _, _ in fuser._SWITCHES]

        before, calls = switches(), super().calls()
        with contextlib.suppress(ZeroDivisionError), fuser._fusion(True):
            require(switches() != before, "the switches were never set")
            raise ZeroDivisionError
        require(switches() == before, "a switch has leaked")
        return calls


class NoOverride(array_function.ArrayOverride):
    def calls(self):
        calls = super().calls()
        return Calls(
            "plain(duck)", calls.bare, {**calls.variables, "plain": np.ndim._implementation}
        )


class Removed(array_function.ArrayOverride):
    def calls(self):
        private("numpy:ndim._long_gone", "NumPy has removed it")


class Misspelt(array_function.ArrayOverride):
    def calls(self):
        private("nunpy:ndim", "NumPy has removed it")
