"""The one way to make a revision runnable, for asv's commands and ours alike.

No wheel is built. The source is unpacked beside a stack, and the stack is never changed.
"""

import os
import re
import tempfile
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.version import Version

from pytensor_bench.environments import (
    bytecode,
    compiler,
    eras,
    isolation,
    packages,
    stale_tags,
    variations,
)
from pytensor_bench.environments.eras import Era
from pytensor_bench.environments.layers import Layer, ensure_layer
from pytensor_bench.environments.pymc import Choice
from pytensor_bench.environments.stacks import Stack, ensure_stack
from pytensor_bench.model.series import layers_in
from pytensor_bench.revisions.revision import Libraries, Revision, is_work_tree
from pytensor_bench.system import cache, housekeeping
from pytensor_bench.system.errors import UnbuildableError

# Raise this when what `_build` writes changes.
_LAYOUT = "3"


@dataclass(frozen=True)
class Install:
    revision: Revision
    stack: Stack
    folder: Path

    @property
    def site(self) -> Path:
        return self.folder / "site"

    def variables(self, layer_name: str | None = None) -> dict[str, str]:
        """The whole environment of a process that runs this revision."""
        return self._variables(self.layers(layer_name))

    def layers(self, layer_name: str | None) -> list[Layer]:
        names = layers_in(layer_name)
        named = [name.removeprefix("with ") for name in names if name.startswith("with ")]
        pymc = self.pymc().version() if "pymc" in names else None
        known = [name for name in names if name != "pymc" and not name.startswith("with ")]
        known += ["torch"] * any(re.match(r"torch\b(?!-)", text) for text in named)
        folders = [*packages.pymc_folders(self.stack, pymc)] if pymc else []
        folders += [packages.named_folder(self.stack, named, pymc)] if named else []
        layers = [ensure_layer(self.stack, name) for name in known]
        return [*layers, *(Layer("packages", folder) for folder in folders)]

    def pymc(self) -> Choice:
        def variables(version: str) -> dict[str, str]:
            folders = packages.pymc_folders(self.stack, version)
            return self._variables([Layer("packages", folder) for folder in folders])

        return Choice(self.revision, self.stack, self.folder, variables)

    def with_pymc(self, version: str) -> "Install":
        chosen = (*self.stack.layer_requirements, f"pymc=={version}")
        install = replace(self, stack=replace(self.stack, layer_requirements=chosen))
        cache.hold(self.folder, install)
        return install

    def _variables(self, layers: Sequence[Layer]) -> dict[str, str]:
        cache.mark_used(self.folder)
        variables = isolation.inherited() | isolation.FIXED
        paths = [self.site]
        for layer in layers:
            paths += layer.sites
            variables |= layer.variables
        python_path = os.pathsep.join(map(str, paths))
        return variables | {
            "PYTHONPATH": python_path,
            # asv's script drops PYTHONPATH from sys.path unless this is set too.
            "ASV_PYTHONPATH": python_path,
            "PYTENSORRC": str(self.folder / "pytensorrc"),
            "NUMBA_CACHE_DIR": str(self.folder / "numba"),
            "PYTENSOR_BENCH_JITTED": str(compiler.jitted_for(self.stack)),
            "PYTENSOR_BENCH_SITE": str(self.site),
            "PYTENSOR_BENCH_VERSION": str(self.revision.version),
        }


def ensure_install(
    revision: Revision, era: Era | None = None, requirements: Sequence[str] = ()
) -> Install:
    """Install the revision on the given era or its own, with other versions of some packages."""
    # The install's stand-in for g++ names it, and it has built the extensions.
    built_with = compiler.find(), compiler.identity()
    if isinstance(revision, Libraries):
        requirements = variations.overriding(revision.requirements, requirements)
    stack = variations.vary(ensure_stack(era or era_of(revision)), requirements)
    key = cache.digest(
        _LAYOUT, revision.identity, str(revision.version), stack.folder.name, *built_with
    )
    folder = cache.entry(
        "installs", f"{revision.version.public}-{key}", lambda new: _build(revision, stack, new)
    )
    install = Install(revision, stack, folder)
    cache.hold(folder, install)
    cache.prune("installs", keep=housekeeping.FOLDERS["installs"][1])
    return install


def era_of(revision: Revision) -> Era:
    if isinstance(revision, Libraries):
        return eras.of_libraries()
    era = eras.fitting(revision.version)[0]
    stale_tags.check(revision, era)
    if revision.version <= era.last:
        return era
    # Declared bounds are often wrong, but past the last known release they are all there is.
    with tempfile.TemporaryDirectory() as scratch:
        revision.unpack(Path(scratch))
        try:
            return eras.adapted(era, eras.read_toml(Path(scratch, "pyproject.toml"))["project"])
        except (OSError, KeyError, tomllib.TOMLDecodeError, ValueError) as cause:
            raise UnbuildableError(f"Its pyproject.toml can't be read: {cause!r}") from None


def common_era(one: Revision, other: Revision) -> Era | None:
    """An era that runs both, so that only their code differs."""
    own = era_of(one), era_of(other)
    if own[0] == own[1]:
        return own[0]
    if all(era.lock for era in own):
        return eras.shared_by(one.version, other.version)
    return None


def _build(revision: Revision, stack: Stack, folder: Path) -> None:
    site = folder / "site"
    site.mkdir()
    if isinstance(revision, Libraries):
        return
    revision.unpack(site)
    if not is_work_tree(site):
        raise UnbuildableError(f"{revision.label} has no pytensor/__init__.py.")
    _write_version(site, revision.version)
    bytecode.borrow(site, folder.parent, stack.era.python)
    compiler.add_extensions(site, stack)
    compiler.write_caching_wrapper(folder / "g++", site, stack)
    # An empty ldflags makes the C backend use NumPy's BLAS, not whichever the machine has.
    settings = (
        f"[global]\nbase_compiledir = {folder / 'compiled'}\ncxx = {folder / 'g++'}\n"
        "[blas]\nldflags =\n"
    )
    (folder / "pytensorrc").write_text(settings.replace("%", "%%"), encoding="utf-8")
    (folder / "compiled").mkdir()


def _write_version(site: Path, version: Version) -> None:
    """Do what versioneer does in a build, since the tags are not here."""
    fields = {"version": str(version), "dirty": False, "error": None}
    source = f"def get_versions():\n    return {fields!r}\n"
    (site / "pytensor" / "_version.py").write_text(source, encoding="utf-8")
