"""One series' signature, as named texts under each aspect, and the definitions that it rests on."""

import contextlib
import importlib
import os
import shlex
import sys
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import CodeType
from typing import Any, Literal

from ..api.case import Case
from ..api.graphs import Graph, all_nodes
from ..api.libraries import pt, pytensor
from ..backends.backend import Backend
from ..reading.outline import Outline
from ..reading.python_code import Generated
from ..reading.values import Describer, is_a
from ..sharing import compilers
from ..timing import guards
from . import graph, recorders, runtime
from .c_code import Modules
from .trace import FIRST_CALL, IMPORT, LATER_CALL, LINK, PRODUCE, Trace

Parts = dict[str, dict[str, str]]
Found = tuple[Parts, set[str]]
_SETTINGS = ("excluding", "trust_input", "by_keyword", "static_shapes", "calls_to_settle")


@dataclass(frozen=True)
class Recipe:
    """What a source says of a series, so that its signature can be found."""

    # A call; a whole process that compiles; its rewrites; a stage of its own; or a plain count.
    measures: Literal["call", "compile", "rewrite", "stage", "count"]
    backend: Backend | None
    case: Callable[[], Case | None]
    # Equal for recipes that one process can answer together.
    key: Hashable
    stage: Callable[[Any, Any], float] | None = None
    # In place of a case: runs someone's code up to its timed call, and returns that call. The
    # backend is then a guess at what to import first.
    program: Callable[[], Callable[[], object]] | None = None
    # Modules that its case would import. One process imports them for all such recipes.
    imports: tuple[str, ...] = ()
    # A user's file, which may set variables before it imports PyTensor.
    file: Path | None = None


class Probe:
    """It changes PyTensor and the libraries for good, so each step needs a process of its own."""

    def __init__(self, outline: Outline, scratch: Path, modules: Path) -> None:
        self.outline, self._scratch = outline, scratch
        self._inherited, self._folder = dict(os.environ), str(Path.cwd())
        self.trace, self.generated = Trace(str(outline.site)), Generated()
        self.modules = Modules(outline, self.trace, modules, self.tidy)
        self.functions: list[Any] = []
        self._seen: set[str] = set()
        # What had run when the case's function came to be linked.
        self._until_linked: set[str] | None = None
        self._rewriting: set[str] = set()
        self._nodes = 0

    def import_pytensor(self) -> None:
        # Empty caches, so that what runs does not depend on what has run before.
        flags = (
            os.environ.get("PYTENSOR_FLAGS"),
            f"base_compiledir={shlex.quote(str(self._scratch))}",
        )
        os.environ["PYTENSOR_FLAGS"] = ",".join(filter(None, flags))
        os.environ["NUMBA_CACHE_DIR"] = str(self._scratch / "numba")
        os.environ[compilers.FOLDER] = ""
        self.modules.watch_compiler()
        self.generated.watch()
        self.trace.start()
        importlib.import_module("pytensor.tensor")
        guards.revision_is_the_labelled_one()
        self._at_import = self.read()
        # PyTensor imports these on first use, which would be a third of each fork's time.
        for name in ("linalg", "sparse", "special"):
            importlib.import_module(f"scipy.{name}")

    def watch_functions(self) -> None:
        """The first one really compiles, which shows the compiler's flags and the C runtime."""
        mode = pytensor.compile.mode.Mode(linker="cvm", optimizer=None)
        function = pytensor.function([x := pt.vector()], x, mode=mode)
        self.function_class: Any = type(function)
        self.maker = maker = type(function.maker)
        self.modules.trace_generators()
        self.modules.install()
        create = maker.create

        def linked(*arguments: Any, **options: Any) -> Any:
            with self.trace.phase(LINK):
                self.functions.append(create(*arguments, **options))
            return self.functions[-1]

        maker.create = linked
        self.trace.wrap(maker, "__init__", PRODUCE)
        rewriter = importlib.import_module("pytensor.graph.rewriting.basic").GraphRewriter
        self.trace.wrap(rewriter, "rewrite", PRODUCE)

    def load(self, backend: Backend) -> None:
        """Import what each of the backend's series would."""
        self.recorder = self.installed(backend.recorder)
        x = pt.vector()
        backend.compile(Graph([x], x), _Plain)  # type: ignore[arg-type]
        self.recorder.after_warm_up()
        self.functions.clear()
        self.modules.sources.clear()
        # Once here, in place of once in each fork.
        self.read()
        runtime.sources(self.recorder, graph.GraphDescriber())

    def installed(self, kind: str) -> recorders.Recorder:
        recorder = getattr(recorders, kind)(self.outline, self.trace, self.generated, self.modules)
        recorder.install()
        return recorder

    def of_stage(self, recipe: Recipe) -> dict[str, Found]:
        assert recipe.stage
        if not (case := recipe.case()):
            return {"stage": ({"compiler": self._compiler(self._at_import)}, self._at_import)}
        recipe.stage(case, recipe.backend)
        self.trace.stop()
        read = self.read()
        return {"stage": ({"compiler": self._compiler(read), "workload": _work(case)}, read)}

    def of_function(
        self, recipe: Recipe, with_compiler: bool, with_rewriting: bool
    ) -> dict[str, Found]:
        """For a call of it, for compiling it, and for its rewrites."""
        case, recorder = recipe.case(), self.recorder
        assert case and recipe.backend
        # What a user's code has compiled on the way to its graph is not part of the call.
        self.functions.clear()
        with self._noting_the_link() if with_rewriting else contextlib.nullcontext():
            function = recipe.backend.compile(case.symbolic(), case.workload)
        recipe.backend.verify(function, case.workload)
        graphs = graph.items_of(self.functions)
        recorder.before_calls(function)
        self._call(function, case)
        self.trace.stop()
        parts, read = self.parts_of(recorder, graphs)
        parts["workload"] = _work(case)
        found = {"call": (parts, read)} | self.of_rewriting(recipe)
        if with_compiler:
            found["compile"] = self.with_compiler(recorder, parts, read)
        return found

    def of_rewriting(self, recipe: Recipe) -> dict[str, Found]:
        """For its time and its count, if `of_function` has come as far as the linker."""
        if not ((read := self._until_linked) and (case := recipe.case())):
            return {}
        work = {"workload": _work(case)}
        return {
            "rewrite": ({"compiler": self._compiler(self._rewriting)} | work, read),
            "count": ({"graph": {"its size": str(self._nodes)}} | work, read),
        }

    @contextlib.contextmanager
    def _noting_the_link(self) -> Iterator[None]:
        create = self.maker.create

        def noted(maker: Any, *arguments: Any, **options: Any) -> Any:
            # Linking makes inner functions. Those that rewrites make come before the last.
            if not self.trace.is_within(LINK):
                # Without what only the warm-up's linker has run, unless a rewrite has linked too.
                rewriting = self._definitions(self.trace.codes(IMPORT, PRODUCE))
                self._rewriting = self.read() if self._until_linked else rewriting
                self._until_linked = self.read()
                self._nodes = len(all_nodes(maker.fgraph))
            return create(maker, *arguments, **options)

        self.maker.create = noted
        try:
            yield
        finally:
            self.maker.create = create

    def parts_of(self, recorder: recorders.Recorder, graphs: dict[str, str]) -> Found:
        """Of the functions that have been linked and called."""
        parts = {"graph": graphs, "generated code": recorder.code()}
        parts["runtime"] = runtime.items_of(recorder, self.functions, self._inherited)
        if any(hasattr(each.vm, "thunks") and is_a(each.vm, "VM") for each in self.functions):
            parts["runtime"] |= self._native()
        read = self.read() | recorder.definitions()
        uses_numba = any(name.startswith(recorders.NUMBA_SOURCE) for name in parts["runtime"])
        if uses_numba and not recorder.follows_numba:
            # An inner graph fell back on Numba, and a trace does not see what is compiled.
            unseen = self.outline.under((recorders.NUMBA_SOURCE,))
            parts["runtime"] |= self._texts(unseen)
            read |= unseen
        return parts, read

    def with_compiler(self, recorder: recorders.Recorder, parts: Parts, read: set[str]) -> Found:
        widest = read | self.outline.under(recorder.compiler_files)
        return parts | {"compiler": self._compiler(widest)}, widest

    def tidy(self, text: str) -> str:
        """Without the folders of this era, this install and this process."""
        text = text.replace(str(self._scratch), "SCRATCH").replace(sys.prefix, "ERA")
        text = text.replace(str(self.outline.site.parent), "INSTALL")
        return text.replace(self._folder, "FOLDER")

    def _call(self, function: Any, case: Case) -> None:
        for phase in [FIRST_CALL] * case.workload.calls_to_settle + [LATER_CALL]:
            given = case.copied_inputs()
            named = dict(zip(case.names, given, strict=True)) if case.workload.by_keyword else {}
            with self.trace.phase(phase):
                function(*([] if named else given), **named)
        if hasattr(case.workload, "build_model"):
            # PyMC's own NUTS does not trust its input.
            function.trust_input = False
            with self.trace.phase(LATER_CALL):
                function(*case.copied_inputs())

    def _native(self) -> dict[str, str]:
        """The virtual machine, the compiler's flags, and PyTensor's Cython."""
        items = {
            "the virtual machine's C, and the compiler's flags": "\n".join(self.modules.commands)
        }
        own = [sys.modules[name] for name in list(sys.modules) if name.startswith("pytensor.")]
        files = (str(vars(each).get("__file__")) for each in own)
        if any(f.endswith(".so") and f.startswith(str(self.outline.site)) for f in files):
            items |= self._texts(
                {n for n in self.outline.texts if n.endswith((".pyx", ".pxd", ".pxi"))}
            )
        return items

    def read(self) -> set[str]:
        """The definitions that have run, and the files that have been imported."""
        self._seen |= self._definitions(self.trace.new_codes())
        return set(self._seen)

    def _definitions(self, codes: list[CodeType]) -> set[str]:
        found: set[str] = set()
        for code in codes:
            if file := self.outline.file_of(code):
                name = f"{file}::{code.co_qualname.partition('.<locals>')[0]}"
                found.update([file, name] if name in self.outline.texts else [file])
        return found

    def _compiler(self, read: set[str]) -> dict[str, str]:
        """No trace shows who reads a file that is not Python."""
        data = {name for name in self.outline.texts if not name.partition("::")[0].endswith(".py")}
        return self._texts(read | data)

    def _texts(self, names: set[str]) -> dict[str, str]:
        return {name: self.outline.texts[name] for name in names}


class _Plain:
    excluding, trust_input = (), False


def _work(case: Case) -> dict[str, str]:
    describe = Describer()
    settings = describe({name: getattr(case.workload, name) for name in _SETTINGS})
    return {"inputs": "\n".join(map(describe, case.inputs)), "settings": settings}
