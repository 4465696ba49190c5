"""The C that PyTensor writes. A module is compiled only if one of its thunks has to run."""

import ctypes
import importlib
import importlib.machinery
import importlib.util
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import traceback
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from ..reading.outline import Outline, digest, without_c_comments
from .graph import GraphDescriber
from .trace import PRODUCE, Trace

_THUNK = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p)
_CAPSULE = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)
_CALLS_PYTHON = re.compile(r"\b(PyImport_|PyObject_Call|PyRun_|PyEval_(Call|Eval))")
# PyTensor names a module and its parts by a hash of the source, comments and all.
_OWN_HASH = re.compile(r"m[0-9a-f]{64}")


class Modules:
    """Takes the place of PyTensor's cache of modules, whose keys have had bugs."""

    def __init__(self, outline: Outline, trace: Trace, store: Path, tidy: Callable[[str], str]):
        self._outline, self._trace, self._store, self._tidy = outline, trace, store, tidy
        self.sources: dict[str, set[str]] = defaultdict(set)
        # What has really been handed to the compiler, such as the virtual machine.
        self.commands: list[str] = []
        # By a thunk's identity, what it does in place of running.
        self.stand_ins: dict[int, Callable[[], None]] = {}
        self._kept: list[Any] = []
        self._linker: Any = None

    def watch_compiler(self) -> None:
        plain: Any = subprocess.Popen.__init__

        def start(process: Any, command: Any, *arguments: Any, **options: Any) -> None:
            if not self._linker:
                self._note(command if isinstance(command, str) else shlex.join(map(str, command)))
            plain(process, command, *arguments, **options)

        subprocess.Popen.__init__ = start  # type: ignore[assignment, method-assign]

    def install(self) -> None:
        self._commands = self._tidy("\n".join(self.commands))
        self._linker = importlib.import_module("pytensor.link.c.basic").CLinker
        self._compile = self._linker.compile_cmodule
        self._linker.compile_cmodule = lambda linker, location=None: self._deferred(linker)
        cache = importlib.import_module("pytensor.link.c.cmodule").ModuleCache
        cache.module_from_key = lambda _, key, lnk, **options: self._deferred(lnk)

    def trace_generators(self) -> None:
        linker = importlib.import_module("pytensor.link.c.basic").CLinker
        for method in ("cmodule_key", "get_dynamic_module", "compile_cmodule"):
            self._trace.wrap(linker, method, PRODUCE)

    @property
    def can_call_python(self) -> bool:
        return any(_CALLS_PYTHON.search(text) for own in self.sources.values() for text in own)

    def items(self) -> dict[str, str]:
        return {f"C of {op}": "\n\n".join(sorted(texts)) for op, texts in self.sources.items()}

    def _note(self, line: str) -> None:
        words = shlex.split(line)
        if files := [Path(w) for w in words if w.endswith(".cpp") and "-o" in words]:
            texts = [without_c_comments(file.read_text(encoding="utf-8")) for file in files]
            command = " ".join(words).replace(str(files[0].parent), "")
            self.commands += [_OWN_HASH.sub("", text) for text in (command, *texts)]
            self.commands += self._headers([w[2:] for w in words if w.startswith("-I")])

    def _headers(self, folders: list[Any]) -> list[str]:
        site = self._outline.site
        own = [Path(each).relative_to(site) for each in folders if Path(each).is_relative_to(site)]
        names = self._outline.under(tuple(f"{folder}/" for folder in own))
        return [f"{name} {digest(self._outline.texts[name])}" for name in sorted(names)]

    def _deferred(self, linker: Any) -> Any:
        is_part_of_function = self._trace.is_runtime
        with self._trace.phase(PRODUCE):
            source = linker.get_src_code()
            folders = linker.header_dirs()
            flags = [linker.compile_args(), linker.libraries(), linker.lib_dirs(), folders]
            lines = [*map(str, flags), *self._headers(folders), linker.c_compiler().__name__]
            if is_part_of_function:
                # An Op's parameters reach its C as constants.
                given = GraphDescriber()([getattr(each, "data", None) for each in linker.orphans])
                text = "\n".join([*lines, given, without_c_comments(_OWN_HASH.sub("", source))])
                self.sources[type(linker.node_order[-1].op).__name__].add(text)
        key = digest(self._tidy("\n".join([self._commands, *lines, source])))
        return SimpleNamespace(instantiate=lambda *storage: self._thunk(linker, key, storage))

    def _thunk(self, linker: Any, key: str, storage: tuple[Any, ...]) -> Any:
        """A capsule, as real thunks are, so that the virtual machine treats it as one."""
        real: list[Any] = []

        def run(context: object) -> int:
            try:
                if stand_in := self.stand_ins.get(id(capsule)):
                    stand_in()
                    return 0
                if not real:
                    with self._trace.phase(PRODUCE):
                        real.append(self._loaded(linker, key).instantiate(*storage))
                return sys.modules["pytensor.link.c.cutils"].run_cthunk(real[0])
            except BaseException:
                # ctypes would swallow it, and the call would go on as if the thunk had run.
                traceback.print_exc()
                os._exit(1)

        callback = _THUNK(run)
        new_capsule = _CAPSULE(("PyCapsule_New", ctypes.pythonapi))
        capsule = new_capsule(ctypes.cast(callback, ctypes.c_void_p), None, None)
        self._kept.append(callback)
        return capsule

    def _loaded(self, linker: Any, key: str) -> Any:
        stored = self._store / key
        mark = stored.with_suffix(".digest")
        if not (stored.exists() and mark.exists() and mark.read_bytes() == _digest_of(stored)):
            folder = tempfile.mkdtemp(dir=sys.modules["pytensor"].config.compiledir)
            self._store.mkdir(parents=True, exist_ok=True)
            draft = stored.with_suffix(f".{os.getpid()}")
            shutil.copy(self._compile(linker, folder).__file__, draft)
            mark.write_bytes(_digest_of(draft))
            draft.replace(stored)
        name = linker.get_dynamic_module().code_hash
        loader = importlib.machinery.ExtensionFileLoader(name, str(stored))
        return loader.create_module(
            importlib.machinery.ModuleSpec(name, loader, origin=str(stored))
        )


def _digest_of(module: Path) -> bytes:
    return digest(module.read_bytes()).encode()
