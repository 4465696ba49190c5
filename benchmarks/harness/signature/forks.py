"""Finding many signatures at once. Each gets a fork of one process that has imported PyTensor.

So a series costs no import, and nothing that another series has left behind can bear on it.
"""

import contextlib
import gc
import importlib
import json
import os
import signal
import sys
import tempfile
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ..api.errors import Skipped, describe
from ..backends.backend import Backend
from ..reading.outline import Outline, digest
from .probe import Parts, Probe, Recipe
from .program import Program

_Job = tuple[list[str], Callable[[], None]]


@dataclass
class Forks:
    outline: Outline
    recipes: Mapping[str, Recipe]
    # Each series gets a file here, named by its position among the recipes.
    folder: Path
    # Where compiled C modules are kept.
    modules: Path
    cores: int
    # The limit for each series.
    seconds: int
    # Whether the files get the texts themselves, in place of their digests.
    keeps_texts: bool
    # Gives the variables that a user's file sets before it imports PyTensor.
    variables_set: Callable[[Path], dict[str, str]]

    def run(self) -> None:
        self._files = {name: self.folder / f"{n}.json" for n, name in enumerate(self.recipes)}
        files = {each.file for each in self.recipes.values() if each.file}
        notes = {file: self.folder / f"variables-{n}" for n, file in enumerate(files)}
        self._fork((([], partial(self._note_variables, *e)) for e in notes.items()), self.cores)
        by_variables = defaultdict(list)
        for name, recipe in self.recipes.items():
            note = notes[recipe.file] if recipe.file else None
            by_variables[note.read_bytes() if note and note.exists() else b"{}"].append(name)
        for variables, names in by_variables.items():
            with tempfile.TemporaryDirectory() as scratch:
                self._probe = Probe(self.outline, Path(scratch), self.modules)
                job = partial(self._with_pytensor, scratch, json.loads(variables), names)
                self._fork([(names, job)], 1)

    def _note_variables(self, file: Path, note: Path) -> None:
        with self._time_limit():
            note.write_text(json.dumps(self.variables_set(file), sort_keys=True), "ascii")

    def _with_pytensor(self, scratch: str, variables: dict[str, str], names: list[str]) -> None:
        os.environ.update(variables)
        # PyTensor leaves a file for each function that it generates.
        tempfile.tempdir = scratch
        with self._time_limit():
            self._probe.import_pytensor()
            self._probe.watch_functions()
        groups: dict[tuple[Backend | None, tuple[str, ...]], list[str]] = defaultdict(list)
        for name in names:
            recipe = self.recipes[name]
            groups[None if recipe.stage else recipe.backend, recipe.imports].append(name)
        jobs = [(own, partial(self._with_backend, *key, own)) for key, own in groups.items()]
        # The second loads its library while the first one's series keep the cores busy.
        self._fork(jobs, 2)

    def _with_backend(
        self, backend: Backend | None, imports: tuple[str, ...], names: list[str]
    ) -> None:
        with self._time_limit():
            for module in imports:
                importlib.import_module(module)
            if backend:
                self._probe.load(backend)
        alike = defaultdict(list)
        for name in names:
            alike[self.recipes[name].key].append(name)
        # The suite's slowest come last, and would leave a core idle at the end.
        jobs = ((each, partial(self._find, each)) for each in reversed(alike.values()))
        self._fork(jobs, self.cores)
        again = [name for name in names if self._may_need_true_results(name)]
        for name in again:
            self._files[name].unlink()
        self._fork((([name], partial(self._find, [name], False)) for name in again), self.cores)

    def _may_need_true_results(self, name: str) -> bool:
        if not self.recipes[name].program:
            return False
        failure = json.loads(self._files[name].read_bytes()).get("failure")
        return bool(failure) and not failure.startswith("timed out")

    def _find(self, names: list[str], has_stand_ins: bool = True) -> None:
        kinds = {name: self.recipes[name].measures for name in names}
        recipe = self.recipes[names[0]]
        needs_compiler = "compile" in kinds.values()
        needs_rewriting = bool({"rewrite", "count"}.intersection(kinds.values()))
        try:
            with self._time_limit():
                if recipe.program:
                    program, kind = Program(self._probe, has_stand_ins), recipe.measures
                    found = {str(kind): program.signature(recipe.program, kind == "compile")}
                elif recipe.stage:
                    found = self._probe.of_stage(recipe)
                else:
                    found = self._probe.of_function(recipe, needs_compiler, needs_rewriting)
        except Exception as error:
            end = "skip" if isinstance(error, Skipped) else "failure"
            # A graph that its backend can't link is rewritten all the same.
            found = self._probe.of_rewriting(recipe) if end == "skip" else {}
            for name in names:
                if kinds[name] in found:
                    self._save(name, *found[kinds[name]])
                else:
                    self._write(name, {end: describe(error), "read": sorted(self._probe.read())})
            raise
        for name in names:
            self._save(name, *found[kinds[name]])

    @contextlib.contextmanager
    def _time_limit(self) -> Iterator[None]:
        signal.alarm(self.seconds)
        yield
        signal.alarm(0)

    def _fork(self, jobs: Iterable[_Job], at_once: int) -> None:
        gc.freeze()
        running: dict[int, list[str]] = {}
        for names, job in jobs:
            if len(running) >= at_once:
                self._wait(running)
            if not (process := os.fork()):
                try:
                    job()
                except BaseException as error:
                    traceback.print_exc()
                    self._fail(names, describe(error))
                finally:
                    sys.stderr.flush()
                    os._exit(0)
            running[process] = names
        while running:
            self._wait(running)

    def _wait(self, running: dict[int, list[str]]) -> None:
        process, status = os.wait()
        code = os.waitstatus_to_exitcode(status)
        reason = (
            f"crashed: {signal.strsignal(-code)}" if code < 0 else f"ended with exit code {code}"
        )
        if code == -signal.SIGALRM:
            reason = f"timed out after {self.seconds} s"
        self._fail(running.pop(process, []), reason)

    def _fail(self, names: list[str], reason: str) -> None:
        for name in names:
            if not self._files[name].exists():
                self._write(name, {"failure": reason})

    def _save(self, name: str, parts: Parts, read: set[str]) -> None:
        def shown(text: str) -> str:
            return self._probe.tidy(text) if self.keeps_texts else digest(self._probe.tidy(text))

        found = {aspect: {n: shown(t) for n, t in own.items()} for aspect, own in parts.items()}
        self._write(name, {"parts": found, "read": sorted(read)})

    def _write(self, name: str, content: dict[str, Any]) -> None:
        draft = self._files[name].with_suffix(".draft")
        draft.write_text(json.dumps(content), encoding="utf-8")
        draft.replace(self._files[name])
