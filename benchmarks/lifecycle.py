"""What a user waits for before the first call. Each sample is a process of its own."""

from .algorithms import cusum
from .attention import _Attention
from .harness.sources import lifecycle, stages
from .harness.sources.workload import Params, Workload
from .models import regressions, time_series
from .scaling import _Deep, _Wide

# A model without a loop, and a loop without a model.
_COMPILED: dict[str, tuple[type[Workload], Params]] = {
    "radon": (regressions.Radon, ()),
    "cusum": (cusum.Cusum, ()),
}
# The graphs that are hardest on autodiff and on the rewrites.
_REWRITTEN: dict[str, tuple[type[Workload], Params]] = {
    "radon": (regressions.Radon, ()),
    "state_space": (time_series.StateSpace, ()),
    "wide_additive": (regressions.WideAdditive, (40,)),
}
# A few Ops, so that a compile takes seconds.
_SMALL: dict[str, tuple[type[Workload], Params]] = {"deep_2": (_Deep, (2,))}
# Each size is twice the last, so a cost that is quadratic grows fourfold.
_SCALED: dict[str, tuple[type[Workload], Params]] = {
    f"{shape}_{size}": (kind, (size,))
    for shape, kind in (("wide", _Wide), ("deep", _Deep))
    for size in (10, 20, 40)
}


class Import(lifecycle.Stage):
    """`import pytensor.tensor` in a new interpreter, with its bytecode compiled."""

    probe = staticmethod(stages.import_pytensor)
    samples = 5

    def track_seconds(self) -> object:
        return self.measure(None, ())


class BuildGraph(lifecycle.Stage):
    """Building a model's graph and its gradient."""

    probe = staticmethod(stages.build_graph)
    subjects = _REWRITTEN

    def track_seconds(self, subject: str) -> object:
        return self.measure(None, (subject,))


class Rewrite(lifecycle.OnBackends):
    """The rewrites of a backend's mode, without the compiler that follows them."""

    probe = staticmethod(stages.rewrite)
    subjects = _REWRITTEN
    # JAX's and torch's modes have much the same rewrites, less fusion.
    backends = ["c", "numba"]
    samples = 1


class RewriteInnerGraphs(Rewrite):
    """The same rewrites, on a graph whose Ops hold graphs of their own."""

    subjects = {"attention": (_Attention, ())}


class Traverse(lifecycle.Stage):
    """Walking, cloning and sorting a graph of a thousand nodes, ten times."""

    probe = staticmethod(stages._traverse)
    subjects = {"wide_additive": _REWRITTEN["wide_additive"]}

    def track_seconds(self, subject: str) -> object:
        return self.measure(None, (subject,))


class GraphSize(Rewrite):
    """The nodes that are left after rewriting, those inside loops included."""

    probe = staticmethod(stages.count_nodes)
    unit = "nodes"
    needs_first_run = False


class ColdCompile(lifecycle.OnBackends):
    """From `pytensor.function` to the first result, with every cache empty."""

    probe = staticmethod(stages.compile_and_call)
    subjects = _COMPILED
    caches = "cold"
    needs_first_run = False
    samples = 1


class WarmCompile(ColdCompile):
    """The same, with the caches that earlier processes have left."""

    caches = "warm"
    needs_first_run = True


class SmallColdCompile(ColdCompile):
    """A cold compile that is short enough to be paired for every pull request."""

    subjects = _SMALL
    backends = ["c", "numba"]
    # A new install would compile bytecode in its first process, which takes as long.
    needs_first_run = True


class SmallWarmCompile(WarmCompile):
    """The same, with the caches that earlier processes have left."""

    subjects = _SMALL
    backends = ["c", "numba"]


class PeakMemory(lifecycle.OnBackends):
    """The most memory that a process holds while it imports, compiles and calls, caches warm."""

    probe = staticmethod(stages.peak_memory)
    subjects = {"radon": _COMPILED["radon"]}
    unit = "bytes"
    samples = 1


class CompileScaling(ColdCompile):
    """A cold compile of a wide and of a deep graph, each at three sizes."""

    subjects = _SCALED
    # JAX and torch leave fusing and compiling to their own libraries.
    backends = ["c", "numba"]


class MemoryScaling(CompileScaling):
    """The most memory that a process holds during the same."""

    probe = staticmethod(stages.peak_memory)
    unit = "bytes"
